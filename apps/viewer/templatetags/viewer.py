"""The viewer on any page: `{% load viewer %}`."""

import json
from collections.abc import Iterable
from typing import Any

from django import template
from django.urls import reverse

from apps.patients.models import Case
from apps.viewer.models import DoseMap

register = template.Library()

# The patient's direction at the top, right, bottom and left of each view.
VIEWS = (("axial", "ALPR"), ("coronal", "SLIR"), ("sagittal", "SPIA"))


@register.inclusion_tag("viewer/dose_viewer.html")
def dose_viewer(
    case: Case,
    maps: Iterable[DoseMap] | None = None,
    *,
    together: bool = False,
    profiles: bool = False,
) -> dict[str, Any]:
    """The case's anatomy with `maps`, or else with its own doses."""
    settings = {
        "scene_url": reverse("viewer:case", args=[case.pk]),
        "layers": None if maps is None else [each.layer() for each in maps],
        "together": together,
    }
    return {
        "settings": json.dumps(settings),
        "views": VIEWS,
        "together": together,
        "profiles": profiles,
        "directions": ("R to L", "A to P", "I to S"),
    }


@register.inclusion_tag("viewer/beam_view.html")
def beam_view(case: Case) -> dict[str, Any]:
    return {"case": case, "dials": ("gantry", "collimator", "couch")}
