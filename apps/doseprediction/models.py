from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from apps.common.immutable import Immutable
from apps.jobs.models import Job
from apps.patients import storage
from apps.patients.models import Case
from apps.viewer import folders

if TYPE_CHECKING:
    from rtqa.networks.dose.export import Basis

REPORT_KIND = "Plan against prediction"
LONGEST_NAME = 60
LOST_AFTER = timedelta(minutes=2)
LOST = "No worker has predicted this plan. Check that the workers are running, and ask again."


class Prediction(Immutable):
    """One case under one model. If it has a `refusal`, it has no plans."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="predictions")
    case_version = models.CharField(max_length=100)
    anatomy_key = models.CharField(max_length=64)  # see `selectors.anatomy_key`
    version = models.ForeignKey("registry.ModelVersion", models.PROTECT, related_name="+")
    options = models.JSONField()  # see `options.Options`
    refusal = models.TextField(blank=True, help_text="Why the model is not for this patient.")
    outside_range = models.BooleanField(default=False, help_text="Whether that is the reason.")

    stated: Any = models.JSONField(null=True)  # see `basis`
    structures = models.JSONField(default=list)  # those with a DVH: role, number, name and so on
    protocol = models.JSONField(null=True)  # its goals as they were, and its roles' structures
    axes_mm = models.JSONField(default=list)  # x, y and z of every predicted dose
    folder = models.CharField(max_length=100, blank=True)  # in storage, under the case's

    # Of the case's own dose, if it had one
    planned = models.JSONField(null=True)  # see `figures`
    planned_map = models.ForeignKey("viewer.DoseMap", models.CASCADE, null=True, related_name="+")
    review = models.JSONField(null=True)
    report = models.OneToOneField(
        "reports.Report", models.CASCADE, null=True, related_name="dose_prediction"
    )

    software_version = models.CharField(max_length=50)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField("predicted", auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Prediction {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("doseprediction:prediction", args=[self.pk])

    @property
    def demo(self) -> bool:
        return self.case.demo

    @cached_property
    def basis(self) -> "Basis":
        from rtqa.networks.dose.export import Basis

        return Basis(**self.stated)


class Plan(models.Model):
    """The network's own prediction for one set of priorities. Its dose is written once."""

    prediction = models.ForeignKey(Prediction, models.CASCADE, related_name="plans")
    key = models.TextField()  # its priorities, to four figures
    priorities = models.JSONField(help_text="Ratios to the first, by name.")
    is_anchor = models.BooleanField(default=False, help_text="It is on the Pareto surface.")
    name = models.CharField(max_length=LONGEST_NAME, blank=True, help_text="Blank unless pinned.")
    asked_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)

    figures: Any = models.JSONField(null=True)  # see `figures`
    file = models.CharField(max_length=200, blank=True)  # in storage; blank until it is ready
    checksum = models.CharField(max_length=64, blank=True)
    gy_per_step = models.FloatField(default=0)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("prediction", "key", name="one_plan_for_priorities")]

    def __str__(self) -> str:
        return f"Predicted plan {self.pk}"

    @property
    def is_ready(self) -> bool:
        return bool(self.file)

    @property
    def problem(self) -> str:
        """Why it will not become ready."""
        if self.is_ready:
            return ""
        return self.error or LOST * (timezone.now() - self.asked_at > LOST_AFTER)


class Trial(models.Model):
    """The optimiser's run at a predicted plan's priorities."""

    plan = models.OneToOneField(Plan, models.CASCADE, related_name="trial")
    optimisation = models.OneToOneField(
        "optimisation.Optimisation", models.CASCADE, related_name="trial"
    )
    comparing = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    figures = models.JSONField(null=True)  # of the optimiser's dose; written once

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Trial {self.pk}"

    @property
    def job(self) -> Job | None:
        """The optimiser's, and then the one that compares its dose with the prediction."""
        return self.comparing or self.optimisation.job


@receiver(post_delete, sender=Prediction)
def _delete_folder(instance: Prediction, **signal: Any) -> None:
    if instance.folder:
        folders.delete_on_commit(instance.folder)


@receiver(post_delete, sender=Plan)
def _delete_dose(instance: Plan, **signal: Any) -> None:
    if instance.file:
        storage.delete_on_commit([instance.file])
