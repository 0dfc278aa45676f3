from rest_framework import serializers

from apps.common.validation import FiniteField
from apps.dosetraining.effort import Length
from apps.dosetraining.models import MOST_CASES, Cohort, Study

_LARGEST_ID = 2**31 - 1


class CohortTargetSerializer(serializers.Serializer):
    role = serializers.CharField()
    prescription_gy = FiniteField(allow_null=True, help_text="Null: each case's own.")


class CohortSerializer(serializers.ModelSerializer):
    targets = serializers.ListField(child=CohortTargetSerializer(), required=False)
    organs = serializers.ListField(child=serializers.CharField(), required=False)
    gantry_deg = serializers.ListField(child=FiniteField(), required=False)
    names = serializers.DictField(child=serializers.CharField(), read_only=True)
    voxel_mm = FiniteField(required=False, help_text="Within a slice: from 2 to 10.")

    class Meta:
        model = Cohort
        exclude = ["token"]
        read_only_fields = ["job", "created_by"]

    def validate_targets(self, targets: list[dict]) -> list[dict]:
        """Whole, also in a PATCH."""
        return CohortTargetSerializer(many=True).run_validation(targets)


class CohortFiltersSerializer(serializers.Serializer):
    label = serializers.CharField(required=False)  # type: ignore[assignment]
    structure = serializers.CharField(required=False)
    least_gy = FiniteField(required=False)
    most_gy = FiniteField(required=False)
    technique = serializers.RegexField("^(arcs|fixed)$", required=False)
    protocol = serializers.CharField(required=False)
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)


class CohortCasesSerializer(serializers.Serializer):
    cases = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=_LARGEST_ID), max_length=MOST_CASES
    )


class CohortNamesSerializer(serializers.Serializer):
    names = serializers.DictField(
        child=serializers.CharField(allow_blank=True, allow_null=True),
        help_text='A role for each structure name; "" if it is not used; null to unsay it.',
    )


class CohortMemberSerializer(serializers.Serializer):
    case = serializers.IntegerField(min_value=1, max_value=_LARGEST_ID)
    structures = serializers.DictField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False),
        default=dict,
        help_text='Names by role; "" if the case has none.',
    )
    prescriptions_gy = serializers.DictField(child=FiniteField(), default=dict)


class CohortProblemSerializer(serializers.Serializer):
    reason = serializers.CharField(source="label")
    detail = serializers.CharField()


class CohortRowSerializer(serializers.Serializer):
    case = serializers.IntegerField(source="member.case_id")
    structures = serializers.DictField(child=serializers.CharField())
    prescriptions_gy = serializers.DictField(child=FiniteField())
    problems = CohortProblemSerializer(many=True, help_text="With any, the case is left out.")
    notes = serializers.ListField(child=serializers.CharField())


class CohortNameSerializer(serializers.Serializer):
    name = serializers.CharField()
    cases = serializers.IntegerField()
    answer = serializers.CharField(allow_null=True)
    plays = serializers.ListField(child=serializers.CharField())
    could_be = serializers.ListField(child=serializers.CharField())


class CohortSurveySerializer(serializers.Serializer):
    lacks = serializers.CharField(help_text="What must be said before training. Blank if nothing.")
    caution = serializers.CharField(help_text="Of mixed prescriptions. Blank if there is none.")
    rows = CohortRowSerializer(many=True)
    names = CohortNameSerializer(many=True)
    suggested_targets = CohortTargetSerializer(many=True)
    suggested_organs = serializers.ListField(child=serializers.CharField())


class DoseStudySerializer(serializers.ModelSerializer):
    class Meta:
        model = Study
        fields = "__all__"


class NewDoseStudySerializer(serializers.ModelSerializer):
    cohort = serializers.PrimaryKeyRelatedField(queryset=Cohort.objects.all())
    length = serializers.ChoiceField(Length.choices, required=False)

    class Meta:
        model = Study
        exclude = ["id", "job", "history", "seconds_per_step", "version", "report", "created_at"]
        extra_kwargs = {"steps": {"required": False, "help_text": "Overrules `length`."}}


class DoseStudyEffortSerializer(serializers.Serializer):
    trainings = serializers.IntegerField()
    steps = serializers.IntegerField(help_text="Of each training.")
    seconds = FiniteField(help_text="A rough estimate.")
    timed_here = serializers.BooleanField(help_text="Whether it rests on this site's own speed.")
