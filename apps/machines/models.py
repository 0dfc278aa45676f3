from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from rtqa.scans.scan import Energy


class Machine(models.Model):
    name = models.CharField(max_length=100, help_text="As the clinic calls it, such as Linac 1.")
    institution = models.CharField(max_length=200, blank=True)
    linac_model = models.CharField(
        max_length=100, blank=True, help_text="Such as TrueBeam or Versa HD."
    )
    matched_machine = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="A machine whose beams this one is meant to match.",
    )
    retired = models.BooleanField(
        default=False, help_text="A retired machine leaves the home page and keeps its results."
    )
    demo = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["demo", "name", "id"]
        constraints = [
            models.UniqueConstraint(fields=["name", "institution"], name="machine_name_is_unique")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("machines:detail", args=[self.pk])

    def clean(self) -> None:
        match = self.matched_machine
        if match == self:
            raise ValidationError({"matched_machine": "A machine cannot be matched to itself."})
        if match and match.demo != self.demo:
            raise ValidationError({"matched_machine": "Demo and clinical machines cannot match."})


class Beam(models.Model):
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="beams")
    energy_mv = models.FloatField(
        "energy (MV)", validators=[MinValueValidator(1), MaxValueValidator(50)]
    )
    fff = models.BooleanField("flattening-filter-free (FFF)", default=False)

    class Meta:
        ordering = ["machine_id", "fff", "energy_mv"]
        constraints = [
            models.UniqueConstraint(fields=["machine", "energy_mv", "fff"], name="beam_is_unique")
        ]

    def __str__(self) -> str:
        return f"{self.machine} {self.energy}"

    @property
    def energy(self) -> Energy:
        return Energy(self.energy_mv, self.fff)
