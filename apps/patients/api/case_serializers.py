from rest_framework import serializers

from apps.patients.models import Case, CaseLink, Original, Protocol
from apps.patients.selectors import case_notices
from apps.reports.verdicts import VERDICT_CHOICES


def _sentences(**options: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)  # type: ignore[arg-type]


class CaseLackSerializer(serializers.Serializer):
    part = serializers.CharField(help_text="ct, slices, structures, plan or dose.")
    sentence = serializers.CharField()


class LinkEndsSerializer(serializers.Serializer):
    source_uid = serializers.CharField(help_text="A dose, plan or structure set.")
    target_uid = serializers.CharField(help_text="A plan, structure set or CT series.")
    across_patients = serializers.BooleanField(
        default=False, help_text="Your word that they are one patient's, though details differ."
    )
    across_frames = serializers.BooleanField(
        default=False, help_text="Your word that their frames of reference coincide."
    )


class LinkSuggestionSerializer(LinkEndsSerializer):
    question = serializers.CharField()
    cautions = _sentences()


class CaseLinkSerializer(serializers.ModelSerializer):
    cases: serializers.Field = serializers.PrimaryKeyRelatedField(many=True, read_only=True)

    class Meta:
        model = CaseLink
        fields = "__all__"


class CaseSerializer(serializers.ModelSerializer):
    version = serializers.CharField(help_text="Changes whenever the case's contents do.")
    analysed = serializers.BooleanField(source="is_analysed", help_text="If not, poll `job`.")
    lacking = CaseLackSerializer(many=True)

    class Meta:
        model = Case
        fields = ["id", "patient", "label", "demo", "version", "analysed", "job", "incomplete"]
        fields += ["lacking", "protocol", "created_at", "updated_at"]


class CaseDetailSerializer(CaseSerializer):
    suggestions = LinkSuggestionSerializer(source="outline.suggestions", many=True)
    roles = serializers.DictField(child=serializers.IntegerField(allow_null=True))
    notices = serializers.SerializerMethodField(help_text="What every report on it carries.")
    problems = serializers.SerializerMethodField(help_text="Why parts of it could not be read.")

    class Meta:
        model = Case
        fields = [*CaseSerializer.Meta.fields, "notices", "problems", "suggestions", "links"]
        fields += ["given_prescription_gy", "holds_one_fraction", "roles", "reports"]

    def get_notices(self, case: Case) -> list[str]:
        return case_notices(case)

    def get_problems(self, case: Case) -> list[str]:
        return list(case.summary()["problems"].values()) if case.is_analysed else []


class CaseChangeSerializer(serializers.Serializer):
    given_prescription_gy = serializers.FloatField(
        required=False, allow_null=True, help_text="For the whole course. Null for the plan's."
    )
    holds_one_fraction = serializers.BooleanField(
        required=False, help_text="Your word that the dose is one fraction, whatever its label."
    )
    protocol = serializers.PrimaryKeyRelatedField(
        queryset=Protocol.objects.all(), required=False, allow_null=True
    )


class CaseRolesSerializer(serializers.Serializer):
    roles = serializers.DictField(
        child=serializers.IntegerField(allow_null=True), help_text="Structure numbers by role."
    )
    remember = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Roles to keep as site aliases."
    )


class CaseFileSerializer(serializers.ModelSerializer):
    class Meta:
        model = Original
        fields = ["id", "kind", "uid", "link_uid", "size", "checksum", "pseudonymised"]


class CasePlanSerializer(serializers.Serializer):
    """As `rtqa plan show --json` prints it."""

    supported = serializers.BooleanField()
    reason = serializers.CharField(allow_null=True)
    beams = serializers.ListField(child=serializers.DictField())
    prescriptions = serializers.ListField(child=serializers.DictField())
    fraction_groups = serializers.ListField(child=serializers.DictField())


class CaseDvhsSerializer(serializers.Serializer):
    dose_basis = serializers.CharField()
    prescription_gy = serializers.FloatField(allow_null=True)
    notices = _sentences()
    notes = _sentences()
    structures = serializers.ListField(
        child=serializers.DictField(), help_text="As `rtqa dvh --json` prints them, with `curve`."
    )


class DvhFigureSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    name = serializers.CharField()
    value = serializers.FloatField(allow_null=True)
    value_pct = serializers.FloatField(allow_null=True, help_text="Of prescription or structure.")
    reason = serializers.CharField(allow_null=True, help_text="Why there is no value.")


class DvhFiguresSerializer(serializers.Serializer):
    metric = serializers.CharField()
    unit = serializers.CharField(help_text="Gy or cc.")
    structures = DvhFigureSerializer(many=True)
    notices = _sentences()


class GoalResultSerializer(serializers.Serializer):
    role = serializers.CharField()
    goal = serializers.CharField()
    structure = serializers.CharField(allow_null=True)
    value = serializers.FloatField(allow_null=True)
    unit = serializers.CharField()
    verdict = serializers.ChoiceField(VERDICT_CHOICES)
    reason = serializers.CharField(allow_null=True)


class CaseGoalsSerializer(serializers.Serializer):
    protocol = serializers.IntegerField(source="protocol.pk")
    verdict = serializers.ChoiceField(VERDICT_CHOICES)
    summary = serializers.CharField()
    goals = GoalResultSerializer(many=True)
    suggested = serializers.DictField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="For each role that is not confirmed, the numbers of likely structures.",
    )


class GoalsQuerySerializer(serializers.Serializer):
    protocol = serializers.PrimaryKeyRelatedField(
        queryset=Protocol.objects.all(), required=False, help_text="By default, the case's."
    )
