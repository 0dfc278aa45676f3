from math import prod
from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse

from apps.common.immutable import Immutable
from apps.patients.models import Case
from apps.viewer import folders


class Scene(models.Model):
    """One version of a case, as a worker laid it out for the browser. It can be made again."""

    case = models.OneToOneField(Case, models.CASCADE, related_name="scene")
    version = models.CharField(max_length=120)
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    folder = models.CharField(max_length=100, blank=True)  # in storage; blank until it is ready

    def __str__(self) -> str:
        return f"Scene of case {self.case_id}"


class Kind(models.TextChoices):
    DOSE = "dose"
    DIFFERENCE = "difference"
    GAMMA = "gamma"


class DoseMap(Immutable):
    """Values to show on a case's anatomy. They are deleted with the case or the report."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="dose_maps")
    report = models.ForeignKey("reports.Report", models.CASCADE, null=True, related_name="maps")
    case_version = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=Kind)
    described = models.JSONField()  # see `maps.Map.describe`
    folder = models.CharField(max_length=100)  # in storage

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Dose map {self.pk}"

    @property
    def voxels(self) -> int:
        return prod(map(len, self.described["axes_mm"]))

    def layer(self) -> dict[str, Any]:
        return self.described | {"url": reverse("viewer:map", args=[self.pk])}


class Comparison(Immutable):
    reference_case = models.ForeignKey(Case, models.CASCADE, related_name="comparisons")
    reference_dose = models.CharField(max_length=100)
    evaluated_case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    evaluated_dose = models.CharField(max_length=100)
    criteria = models.TextField(help_text="In words.")
    pass_pct = models.FloatField()
    report = models.OneToOneField("reports.Report", models.CASCADE, related_name="comparison")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Comparison {self.pk}"


@receiver(post_delete, sender=Scene)
@receiver(post_delete, sender=DoseMap)
def _delete_files(instance: Scene | DoseMap, **signal: Any) -> None:
    if instance.folder:
        folders.delete_on_commit(instance.folder)


@receiver(post_delete, sender=Case)
def _delete_what_a_killed_worker_left(instance: Case, **signal: Any) -> None:
    folders.delete_on_commit(folders.of_case(instance.pk))
