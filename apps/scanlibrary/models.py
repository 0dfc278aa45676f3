import uuid

from django.conf import settings
from django.db import models

from apps.common.immutable import Immutable
from rtqa.scans.scan import Energy


class Method(models.TextChoices):
    DEFAULT = "default", "Default model"
    RIDGE = "ridge", "Ridge regression"


class Bundle(Immutable):
    """An imported bundle, kept byte for byte."""

    name = models.TextField()
    checksum = models.CharField(max_length=64, unique=True)
    imported_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    imported_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def file(self) -> str:
        return f"bundles/{self.checksum}.zip"


class LibrarySet(models.Model):
    """The index entry of one set, whose points are in a scan set of this site or in a bundle."""

    scan_set = models.OneToOneField("beamdata.ScanSet", models.CASCADE, null=True, related_name="+")
    revision = models.PositiveIntegerField(default=0)  # of the scan set, when it was indexed
    bundle = models.ForeignKey(Bundle, models.PROTECT, null=True, related_name="sets")
    place = models.PositiveIntegerField(default=0)  # in the bundle, from 0
    machine = models.TextField()
    institution = models.TextField(blank=True)
    linac_model = models.TextField(blank=True)
    name = models.TextField(blank=True)
    measured_on = models.DateField(null=True)
    # By each scan's mark: its energy, and its field if ridge can learn from it. See index.py.
    scans = models.JSONField(default=dict)
    scan_count = models.PositiveIntegerField(default=0)
    # Marks of repeats that the bundle gave under the same machine: they show which machine it is.
    sibling_marks = models.JSONField(default=list)
    excluded = models.BooleanField(default=False)

    class Meta:
        ordering = ["institution", "machine", "measured_on", "id"]
        constraints = [
            models.UniqueConstraint(fields=["bundle", "place"], name="library_set_is_unique"),
            models.CheckConstraint(
                condition=models.Q(scan_set__isnull=True) ^ models.Q(bundle__isnull=True),
                name="library_set_has_one_source",
            ),
        ]

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.machine, self.institution, self.name)))

    @property
    def imported(self) -> bool:
        return self.scan_set_id is None

    @property
    def energies(self) -> list[Energy]:
        return sorted(map(Energy.parse, {energy for energy, _ in self.scans.values()}))


class Prediction(Immutable):
    """A prediction's report, and its curves as they were exported when it was made."""

    report = models.OneToOneField("reports.Report", models.PROTECT, related_name="prediction")
    scan_set = models.ForeignKey("beamdata.ScanSet", models.SET_NULL, null=True, related_name="+")
    energy = models.CharField(max_length=20)
    method = models.CharField(max_length=20, choices=Method)
    curves = models.PositiveIntegerField()
    stem = models.UUIDField(default=uuid.uuid4, editable=False)  # of its files

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return str(self.report)

    def get_absolute_url(self) -> str:
        return self.report.get_absolute_url()

    @property
    def demo(self) -> bool:
        return self.report.demo

    @property
    def files(self) -> dict[str, str]:
        """Names in storage, by extension."""
        return {ending: f"predictions/{self.stem}.{ending}" for ending in ("asc", "csv")}


class Training(Immutable):
    """A trained version and its evaluation."""

    report = models.OneToOneField("reports.Report", models.PROTECT, related_name="training")
    version = models.ForeignKey("registry.ModelVersion", models.PROTECT, related_name="trainings")
    compared_with = models.ForeignKey("registry.ModelVersion", models.PROTECT, related_name="+")
    method = models.CharField(max_length=20, choices=Method)
    machines = models.PositiveIntegerField()
    sets = models.PositiveIntegerField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return str(self.report)

    def get_absolute_url(self) -> str:
        return self.report.get_absolute_url()
