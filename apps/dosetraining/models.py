import uuid

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse

MOST_CASES = 1000


def between(least: float, most: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Source(models.TextChoices):
    CLINIC = "clinic", "The clinic's cases"
    SYNTHETIC = "synthetic", "Synthetic and demo cases"
    GENERATED = "generated", "Synthetic prostate patients, planned here"


class Arrangement(models.TextChoices):
    PLANS = "plans", "As in the plans"
    ARCS = "arcs", "Arcs, full or partial"
    FIXED = "fixed", "Fixed beams at the angles below"
    VARIED = "varied", "Any: the beams differ from plan to plan"


class StudyKind(models.TextChoices):
    TRAINING = "training", "Training"
    CROSS_VALIDATION = "cross_validation", "Cross-validation"
    SIZE_SWEEP = "size_sweep", "Training-size sweep"


class DoseMethod(models.TextChoices):
    DEFAULT = "default", "Default model"
    PAPER = "paper", "Jensen et al. (2021)"


class PaperSize(models.TextChoices):
    COMPACT = "compact", "Compact, for a CPU"
    PUBLISHED = "published", "As published, for a GPU"


class Cohort(models.Model):
    """The plans of one body site that a model learns from, and what their structures are."""

    name = models.CharField(max_length=100)
    site = models.CharField(
        "body site",
        max_length=60,
        validators=[RegexValidator(r"^[a-z0-9]+(-[a-z0-9]+)*\Z", "Write it as in head-and-neck.")],
        help_text="Such as prostate or head-and-neck. Each body site has one active model.",
    )
    source = models.CharField("patients", max_length=20, choices=Source, default=Source.CLINIC)
    targets = models.JSONField(default=list, blank=True)  # each a role and its prescription_gy
    organs = models.JSONField(default=list, blank=True)
    names = models.JSONField(default=dict, blank=True)  # roles by alias key; "" if not used
    beams = models.CharField(max_length=20, choices=Arrangement, default=Arrangement.PLANS)
    gantry_deg = models.JSONField(default=list, blank=True)
    symmetric = models.BooleanField(
        "left and right are planned alike",
        default=False,
        help_text="A mirrored patient would get the mirrored plan. It doubles what is learnt from.",
    )
    voxel_mm = models.FloatField(
        "voxel (mm)",
        default=4.0,
        validators=between(2, 10),
        help_text="Within a slice. Finer suits small targets, and is slower.",
    )
    # Only of a generated cohort
    patients = models.PositiveIntegerField(default=20, validators=between(2, 200))
    plans = models.PositiveIntegerField(
        "plans for each",
        default=4,
        validators=between(3, 25),
        help_text="Patients take the 25 sets of priorities in turn. More patients teach the most.",
    )
    # Above those that the starter learnt from, and below those that planners are offered.
    first_seed = models.PositiveIntegerField(default=1000, validators=between(1000, 9800))
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, blank=True, related_name="+")

    token = models.UUIDField(default=uuid.uuid4, editable=False)  # names its folder in storage
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField("added", auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Cohort {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("dosetraining:cohort", args=[self.pk])

    @property
    def synthetic(self) -> bool:
        return self.source != Source.CLINIC

    @property
    def generated(self) -> bool:
        return self.source == Source.GENERATED

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.patients)

    @property
    def prescriptions_gy(self) -> dict[str, float | None]:
        """By target. None stands for each case's own."""
        return {each["role"]: each["prescription_gy"] for each in self.targets}

    @property
    def roles(self) -> list[str]:
        return [*self.prescriptions_gy, *self.organs]


class Member(models.Model):
    """A case in a cohort, with what was said of it alone."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="members")
    case = models.ForeignKey("patients.Case", models.CASCADE, related_name="memberships")
    structures = models.JSONField(default=dict)  # names by role; "" if the case has none
    prescriptions_gy = models.JSONField(default=dict)
    # What a worker found in its files, which holds while the case and its mapping are `read_as`.
    read_as = models.CharField(max_length=64, blank=True)
    refusal = models.TextField(blank=True)
    notes = models.JSONField(default=list)

    class Meta:
        ordering = ["case_id"]
        constraints = [models.UniqueConstraint("cohort", "case", name="case_is_in_cohort_once")]

    def __str__(self) -> str:
        return f"Case {self.case_id} in cohort {self.cohort_id}"


class Study(models.Model):
    """One training, cross-validation or size sweep."""

    cohort = models.ForeignKey(Cohort, models.SET_NULL, null=True, related_name="studies")
    kind = models.CharField(max_length=20, choices=StudyKind, default=StudyKind.TRAINING)
    method = models.CharField(max_length=20, choices=DoseMethod, default=DoseMethod.DEFAULT)
    paper_size = models.CharField(max_length=20, choices=PaperSize, default=PaperSize.COMPACT)
    steps = models.PositiveIntegerField(validators=between(1, 200_000))
    held_out_pct = models.PositiveIntegerField(
        "patients held out (%)",
        default=20,
        validators=between(0, 50),
        help_text="The model never sees them, and is scored on them.",
    )
    folds = models.PositiveIntegerField(default=10, validators=between(2, 20))
    repeats = models.PositiveIntegerField(
        default=1, validators=between(1, 50), help_text="Each deals the patients anew."
    )
    cycles = models.PositiveIntegerField(
        "trainings at each size", default=10, validators=between(1, 10)
    )
    seed = models.PositiveIntegerField(
        default=0, validators=between(0, 1_000_000), help_text="The same seed splits alike."
    )

    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, blank=True, related_name="+")
    history = models.JSONField(default=list, blank=True)  # of the training that is running, or last
    seconds_per_step = models.FloatField(null=True, blank=True)
    version = models.ForeignKey(
        "registry.ModelVersion", models.PROTECT, null=True, blank=True, related_name="dose_studies"
    )
    report = models.OneToOneField(
        "reports.Report", models.PROTECT, null=True, blank=True, related_name="dose_study"
    )
    created_at = models.DateTimeField("started", auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("dosetraining:study", args=[self.pk])

    @property
    def is_paper(self) -> bool:
        return self.method == DoseMethod.PAPER


class Participant(models.Model):
    """A patient whom a version learnt from, or was scored on."""

    version = models.ForeignKey("registry.ModelVersion", models.CASCADE, related_name="+")
    patient = models.ForeignKey("patients.Patient", models.CASCADE, related_name="+")
    held_out = models.BooleanField()

    def __str__(self) -> str:
        return f"Patient {self.patient_id} in model {self.version_id}"
