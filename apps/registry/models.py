from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.common.immutable import Immutable


class ModelVersion(Immutable):
    task = models.CharField(max_length=100)
    number = models.PositiveIntegerField("version")
    method = models.TextField()
    trained_on = models.TextField()
    starter = models.BooleanField()
    checksum = models.CharField(max_length=64, unique=True)  # of the card, which has the weights'
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    created_at = models.DateTimeField("added", auto_now_add=True)

    class Meta:
        ordering = ["task", "-number"]
        constraints = [
            models.UniqueConstraint(fields=["task", "number"], name="model_number_is_unique")
        ]

    def __str__(self) -> str:
        return f"{self.task} v{self.number}{' (starter)' if self.starter else ''}"

    def get_absolute_url(self) -> str:
        return reverse("registry:detail", args=[self.pk])


class Activation(Immutable):
    """A physicist's choice of version. The latest one for a task holds."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="activations")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    time = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.version} activated by {self.user}"


class Enabling(Immutable):
    """A physicist's word on using a synthetic-trained version for real patients. The last holds."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="enablings")
    enabled = models.BooleanField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    time = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.version} {'enabled' if self.enabled else 'disabled'} by {self.user}"
