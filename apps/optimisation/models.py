"""A result is not made a case: as one, it would pass for the patient's plan."""

from django.conf import settings
from django.db import models
from django.template.defaultfilters import pluralize
from django.urls import reverse

from apps.common.immutable import Immutable
from apps.patients.models import Case

REPORT_KIND = "Optimised plan"
PRIORITY_LABELS = {"ptv": "PTV", "bladder": "bladder", "rectum": "rectum"}


class Start(models.TextChoices):
    CONFORMAL = "conformal", "Conformal arcs"
    CASE_PLAN = "case_plan", "The case's own plan"


class Optimisation(models.Model):
    """What was asked for. Only `history` and `refusal` change, while its job runs."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="optimisations")
    case_key = models.CharField(max_length=64)  # see `selectors.case_key`
    protocol = models.CharField(max_length=50)
    priorities = models.JSONField()  # of ptv, bladder and rectum
    structures = models.JSONField()  # numbers by role
    outer_contour = models.IntegerField(null=True, help_text="Null: the one of type EXTERNAL.")
    prescription_gy = models.FloatField(help_text="The PTV's D95, for the whole course.")
    fractions = models.PositiveIntegerField()
    beam_model = models.ForeignKey(
        "beammodels.BeamModelVersion",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Null: the demo beam model.",
    )
    start = models.CharField(max_length=20, choices=Start)
    history = models.JSONField(default=list)  # pairs of seconds and objective
    refusal = models.TextField(blank=True, default="", help_text="Why its job made no plan.")
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField("requested", auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Optimisation {self.pk}"

    def get_absolute_url(self) -> str:
        """Its progress, which moves on to the result's report."""
        return reverse("optimisation:detail", args=[self.pk])

    @property
    def demo(self) -> bool:
        return self.case.demo

    @property
    def is_finished(self) -> bool:
        return hasattr(self, "result")

    @property
    def course(self) -> str:
        return (
            f"{self.prescription_gy:g} Gy in {self.fractions} fraction{pluralize(self.fractions)}"
        )

    @property
    def priorities_in_words(self) -> str:
        labelled = PRIORITY_LABELS.items()
        return ", ".join(f"{label} {self.priorities[name]:.3g}" for name, label in labelled)

    @property
    def curve_name(self) -> str:
        return f"From {self.get_start_display().lower()}"

    @property
    def again_url(self) -> str:
        """The form, filled in as this was."""
        names = ("protocol", "prescription_gy", "fractions", "start", "outer_contour")
        values = {"case": self.case_id, "beam_model": self.beam_model_id, **self.priorities}
        values |= {name: getattr(self, name) for name in names}
        values |= {f"structure_{role}": number for role, number in self.structures.items()}
        query = {name: value for name, value in values.items() if value is not None}
        return reverse("optimisation:start", query=query)


class Result(Immutable):
    optimisation = models.OneToOneField(Optimisation, models.CASCADE, related_name="result")
    report = models.OneToOneField("reports.Report", models.CASCADE, related_name="optimised")
    objective = models.FloatField(help_text="Of the recalculated dose.")
    converged = models.BooleanField(help_text="Whether it met the stopping rule.")
    objectives_pct = models.JSONField()  # the PTV's D2 - D98, and each organ's D25
    mu = models.FloatField(help_text="In one fraction.")
    curves = models.BinaryField()  # see `apps.patients.curves`
    ct_calibration = models.ForeignKey(
        "beammodels.CtCalibrationVersion",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Null: the generic one.",
    )
    folder = models.CharField(max_length=100)  # in storage, under the case's
    checksums = models.JSONField()  # each file's SHA-256, by name
    software_version = models.CharField(max_length=50)

    def __str__(self) -> str:
        return f"Result of optimisation {self.optimisation_id}"
