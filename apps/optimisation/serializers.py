from rest_framework import serializers

from apps.beammodels.models import BeamModelVersion
from apps.common.validation import FiniteField
from apps.optimisation import selectors
from apps.optimisation.models import Optimisation, Result, Start
from apps.optimisation.services import DEFAULT_PROTOCOL
from apps.patients.api.case_serializers import GoalResultSerializer
from apps.patients.models import Case
from apps.reports.verdicts import VERDICT_CHOICES
from rtqa.planning.protocols import PROTOCOLS

_REAL = "A real patient needs it."


class NewSyntheticPatientSerializer(serializers.Serializer):
    seed = serializers.IntegerField(
        required=False, help_text="By default, a new one. One that is here gives its case again."
    )


class OptimisationPrioritiesSerializer(serializers.Serializer):
    """Above zero. Only their ratios count."""

    ptv = FiniteField(default=1.0)
    bladder = FiniteField(default=1.0)
    rectum = FiniteField(default=1.0)


class OptimisationStructuresSerializer(serializers.Serializer):
    """Structures' numbers. A real patient needs each whose role has not been confirmed."""

    ptv = serializers.IntegerField(required=False)
    bladder = serializers.IntegerField(required=False)
    rectum = serializers.IntegerField(required=False)
    femur_l = serializers.IntegerField(required=False)
    femur_r = serializers.IntegerField(required=False)


class NewOptimisationSerializer(serializers.Serializer):
    case = serializers.PrimaryKeyRelatedField(queryset=Case.objects.all())
    protocol = serializers.ChoiceField(list(PROTOCOLS), default=DEFAULT_PROTOCOL)
    priorities = OptimisationPrioritiesSerializer(required=False)
    structures = OptimisationStructuresSerializer(required=False)
    prescription_gy = FiniteField(required=False, help_text=f"The whole course's D95. {_REAL}")
    fractions = serializers.IntegerField(required=False, help_text=_REAL)
    beam_model = serializers.PrimaryKeyRelatedField(
        queryset=BeamModelVersion.objects.all(),
        required=False,
        allow_null=True,
        help_text=f"An approved one. {_REAL}",
    )
    outer_contour = serializers.IntegerField(
        required=False, allow_null=True, help_text="By default, the one of type EXTERNAL."
    )
    start = serializers.ChoiceField(Start.choices, default=Start.CONFORMAL)


class OptimisedPlanSerializer(serializers.ModelSerializer):
    verdict = serializers.ChoiceField(
        VERDICT_CHOICES,
        source="report.verdict",
        help_text="On the fixed constraints, the MLC's limits and the cautions.",
    )
    summary = serializers.CharField(source="report.summary")
    objectives = serializers.DictField(
        child=serializers.FloatField(),
        source="objectives_pct",
        help_text="The PTV's D2 − D98 and each organ's D25, in percent of the prescription.",
    )
    checksums = serializers.DictField(child=serializers.CharField(), help_text="SHA-256.")

    class Meta:
        model = Result
        fields = ["report", "verdict", "summary", "objective", "converged", "objectives", "mu"]
        fields += ["ct_calibration", "checksums", "software_version"]


class OptimisedPlanDetailSerializer(OptimisedPlanSerializer):
    notices = serializers.ListField(child=serializers.CharField(), source="report.document.notices")
    notes = serializers.ListField(child=serializers.CharField(), source="report.results.notes")
    constraints = GoalResultSerializer(many=True, source="report.results.constraints")
    complexity = serializers.DictField(source="report.results.complexity")
    structures = serializers.ListField(
        child=serializers.DictField(),
        source="report.results.structures",
        help_text="As `rtqa dvh --json` prints them, with `role` and `curve`.",
    )

    class Meta:
        model = Result
        fields = [*OptimisedPlanSerializer.Meta.fields, "notices", "notes", "constraints"]
        fields += ["complexity", "structures"]


class OptimisationSerializer(serializers.ModelSerializer):
    priorities = OptimisationPrioritiesSerializer()
    structures = OptimisationStructuresSerializer()
    result = OptimisedPlanSerializer(allow_null=True, help_text="Null until its job succeeds.")

    class Meta:
        model = Optimisation
        fields = ["id", "case", "job", "protocol", "priorities", "structures", "outer_contour"]
        fields += ["prescription_gy", "fractions", "beam_model", "start", "refusal", "result"]
        fields += ["created_by", "created_at"]


class OptimisationDetailSerializer(OptimisationSerializer):
    result = OptimisedPlanDetailSerializer(allow_null=True)
    history = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        help_text="Pairs of seconds and objective, so far.",
    )
    changes = serializers.SerializerMethodField(help_text="Why it is outdated. Empty if it holds.")

    class Meta:
        model = Optimisation
        fields = [*OptimisationSerializer.Meta.fields, "history", "changes"]

    def get_changes(self, optimisation: Optimisation) -> list[str]:
        return selectors.changes_since(optimisation)
