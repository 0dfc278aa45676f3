"""A result is not made a case: as one, it would pass for the patient's plan."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.common.immutable import Immutable
from apps.patients.models import Case


class Start(models.TextChoices):
    CONFORMAL = "conformal", "Conformal arcs"
    CASE_PLAN = "case_plan", "The case's own plan"


class Optimisation(models.Model):
    """What was asked for. Only `history` changes, while its job runs."""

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
