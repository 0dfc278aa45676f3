"""`str` of a row never holds a patient's details, as it goes into the audit trail and job titles.

Cases are regrouped as files arrive, and one may be absorbed by another. Point at a case with
CASCADE, and make reports on it with `services.reports.case_report_create`.
"""

from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.common.immutable import Immutable
from rtqa import __version__
from rtqa.errors import InputError

if TYPE_CHECKING:
    from apps.reports.models import Report

STAGING = "cases/staging"
PELVIS_ID = "SYNTHETIC-PELVIS-"  # and the seed: the patient ID that `rtqa phantom` writes
EVALUATION = "Plan evaluation"  # a kind of report


class SiteKey(models.Model):
    """The one row. Its secret makes the pseudonyms, and locking it orders changes to cases."""

    secret = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "Pseudonymisation key"


class Patient(models.Model):
    identifier = models.TextField(blank=True, help_text="The DICOM Patient ID.")
    name = models.TextField(blank=True, help_text="As in DICOM: Family^Given.")
    birth_date = models.TextField(blank=True, help_text="As in DICOM: YYYYMMDD.")
    pseudonymised = models.BooleanField(default=False)
    demo = models.BooleanField(default=False)
    notes = models.JSONField(default=list)
    created_at = models.DateTimeField("added", auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Patient {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("patients:patient", args=[self.pk])

    @property
    def display_name(self) -> str:
        written = next(filter(None, self.name.split("=")), "")
        family, *given = (part.strip() for part in written.split("^"))
        return ", ".join(filter(None, [family, " ".join(filter(None, given))])) or "Unnamed"

    @property
    def is_synthetic_pelvis(self) -> bool:
        return self.identifier.startswith(PELVIS_ID)

    @property
    def born(self) -> str:
        """Blank for a pseudonym, whose date is made up."""
        date = "" if self.pseudonymised else self.birth_date
        return f"{date[:4]}-{date[4:6]}-{date[6:]}" if len(date) == 8 else date


class Original(models.Model):
    """A DICOM file, byte for byte as it came or as it was pseudonymised."""

    uid = models.TextField(unique=True)
    kind = models.CharField(max_length=20, help_text="ct, structures, plan or dose.")
    header = models.JSONField()  # a `rtqa.dicom.headers.Header`
    file = models.CharField(max_length=200)  # in storage
    size = models.BigIntegerField(help_text="In bytes.")
    checksum = models.CharField(max_length=64, help_text="SHA-256.")
    pseudonymised = models.BooleanField(default=False, help_text="By this site.")
    demo = models.BooleanField(default=False)
    # What may tie it to other files
    identifier = models.TextField(db_index=True)
    link_uid = models.TextField(db_index=True, help_text="Its UID, or its CT series'.")
    refers_to = models.TextField(db_index=True)
    study_uid = models.TextField(db_index=True)
    frame_uid = models.TextField(db_index=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind}-{self.pk}.dcm"


class CaseLink(models.Model):
    """A user's word that two objects belong together."""

    source_uid = models.TextField(db_index=True)
    target_uid = models.TextField(db_index=True)
    across_patients = models.BooleanField(default=False)
    across_frames = models.BooleanField(default=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Link {self.pk}"


class Protocol(Immutable):
    """One version of a named set of clinical goals."""

    name = models.CharField(max_length=100)
    version = models.PositiveIntegerField()
    description = models.TextField(blank=True)
    fractions = models.PositiveIntegerField(null=True, blank=True)
    goals = models.JSONField()
    demo = models.BooleanField(default=False)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    created_at = models.DateTimeField("saved", auto_now_add=True)

    class Meta:
        ordering = ["name", "-version"]
        constraints = [models.UniqueConstraint("name", "version", name="one_protocol_version")]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("patients:protocol", args=[self.pk])

    @classmethod
    def newest(cls) -> models.QuerySet["Protocol"]:
        by_name = cls.objects.order_by().values("name").annotate(last=models.Max("id"))
        return cls.objects.filter(pk__in=by_name.values("last"))


class StructureAlias(models.Model):
    """A structure name whose role someone has confirmed for the whole site."""

    key = models.TextField(unique=True)
    name = models.TextField()
    role = models.CharField(max_length=100, blank=True, help_text="Blank if it has none.")
    confirmed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    confirmed_at = models.DateTimeField("confirmed", auto_now=True)

    class Meta:
        ordering = ["role", "key"]

    def __str__(self) -> str:
        return f"Alias {self.pk}"


class Case(models.Model):
    """A plan with its doses, structure set and CT, or as much of one as has arrived."""

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="cases")
    key = models.TextField(unique=True)
    label = models.TextField()  # the plan's, which may name the patient
    demo = models.BooleanField(default=False)
    files = models.ManyToManyField(Original, related_name="cases")
    links = models.ManyToManyField(CaseLink, related_name="cases")
    outline = models.JSONField(default=dict)  # what it holds and lacks: see `regrouping`
    incomplete = models.BooleanField(default=True, help_text="It lacks structures or a dose.")
    contents = models.CharField(max_length=64)  # a digest of its files and links

    given_prescription_gy = models.FloatField(null=True)
    holds_one_fraction = models.BooleanField(default=False)
    protocol = models.ForeignKey(Protocol, models.PROTECT, null=True, related_name="cases")
    roles = models.JSONField(default=dict)  # structure numbers by role, for this case alone
    reports = models.ManyToManyField("reports.Report", related_name="cases")

    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    analysed = models.CharField(max_length=100, blank=True)  # the `analysis_key` of its analysis
    created_at = models.DateTimeField("added", auto_now_add=True)
    updated_at = models.DateTimeField("updated", auto_now=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("patients:case", args=[self.pk])

    @property
    def is_synthetic(self) -> bool:
        """Made here, or by `rtqa phantom` and then imported."""
        return self.demo or self.patient.is_synthetic_pelvis

    @property
    def is_unplanned_pelvis(self) -> bool:
        """A synthetic patient as he is made, for whom no more files are to come."""
        lacks = {lack["part"] for lack in self.lacking}
        return lacks == {"plan", "dose"} and self.patient.is_synthetic_pelvis

    @property
    def version(self) -> str:
        prescription = self.given_prescription_gy or 0
        return f"{self.contents[:20]}-{self.holds_one_fraction:d}-{prescription!r}"

    @property
    def analysis_key(self) -> str:
        """Another release may compute other figures."""
        return f"{self.version}-{__version__}"

    @property
    def is_analysed(self) -> bool:
        return self.analysed == self.analysis_key

    def has_changed_since(self, report: "Report") -> bool:
        """In its files, links, dose scaling or prescription. Known of plan evaluations only."""
        if report.kind != EVALUATION:
            return False
        return bool(report.results.get("case_version", self.version) != self.version)

    @property
    def lacking(self) -> list[dict[str, Any]]:
        return self.outline["lacking"]

    def has(self, part: str) -> bool:
        """`part` is ct, slices, structures, plan or dose."""
        return all(lack["part"] != part for lack in self.lacking)

    @property
    def parts(self) -> list[tuple[str, str]]:
        """Each part's name, and whether it is present, partial or absent."""
        partial = {"ct": not self.has("slices"), "dose": not self.has("dose")}
        states = []
        for name in ("CT", "structures", "plan", "dose"):
            state = "partial" if partial.get(name.lower()) else "present"
            states.append((name, state if self.outline["parts"][name.lower()] else "absent"))
        return states

    def summary(self) -> dict[str, Any]:
        """Its analysis, never one of earlier contents."""
        if not self.is_analysed:
            raise InputError("The case has not been analysed yet. Wait for its job, or start it.")
        return self.analysis.summary

    def dosed_summary(self) -> dict[str, Any]:
        """The same, for a case with DVHs. Any other is refused with what it needs."""
        summary = self.summary()
        if not summary["dvhs"]:
            needs = [e["sentence"] for e in self.lacking if e["part"] in ("structures", "dose")]
            causes = [summary["problems"].get(part) for part in ("structures", "dose")]
            raise InputError(" ".join(["The case has no DVHs.", *needs, *filter(None, causes)]))
        return summary


class Analysis(models.Model):
    """What a worker read and computed, so that the case's page needs no DICOM."""

    case = models.OneToOneField(Case, models.CASCADE, related_name="analysis")
    summary = models.JSONField()  # see `analysing`
    curves = models.BinaryField()  # every DVH at full resolution

    def __str__(self) -> str:
        return f"Analysis of case {self.case_id}"


class Upload(models.Model):
    """File names may name the patient, so messages about files stay here and out of the job."""

    token = models.CharField(max_length=32, unique=True)  # names its folders in storage
    names = models.JSONField(default=list)  # of the staged files, until they are read
    pseudonymised = models.BooleanField(default=False)
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    refusal = models.TextField(blank=True, help_text="The file and the cause.")
    skipped = models.JSONField(default=list)
    stored = models.PositiveIntegerField(default=0, help_text="New files.")
    repeated = models.PositiveIntegerField(default=0, help_text="Files that were here already.")
    cases = models.ManyToManyField(Case, related_name="uploads")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Upload {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("patients:upload", args=[self.pk])

    @property
    def staging_folder(self) -> str:
        return f"{STAGING}/{self.token}"

    @property
    def originals_folder(self) -> str:
        return f"cases/originals/{self.token}"
