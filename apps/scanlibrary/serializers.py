from typing import Any

from django.utils.functional import cached_property
from rest_framework import serializers

from apps.beamdata.models import ScanSet
from apps.scanlibrary import selectors
from apps.scanlibrary.forms import AXES
from apps.scanlibrary.members import Member
from apps.scanlibrary.models import LibrarySet, Method, Prediction, Training


class PredictionSerializer(serializers.ModelSerializer):
    machine = serializers.IntegerField(source="report.machine_id", read_only=True)
    model_version = serializers.IntegerField(source="report.model_version_id", read_only=True)
    created_at = serializers.DateTimeField(source="report.created_at", read_only=True)
    demo = serializers.BooleanField(read_only=True)

    class Meta:
        model = Prediction
        exclude = ["stem"]


class NewPredictionSerializer(serializers.Serializer):
    scan_set = serializers.PrimaryKeyRelatedField(
        queryset=ScanSet.objects.all(), pk_field=serializers.IntegerField(max_value=2**62)
    )
    energy = serializers.CharField(help_text="Such as `6` or `6FFF`.")
    fields_mm = serializers.ListField(
        child=serializers.CharField(), help_text="Such as `300`, or `100x200`, crossline first."
    )
    depths_mm = serializers.ListField(
        child=serializers.FloatField(), default=list, help_text="By default, those measured."
    )
    ssd_mm = serializers.FloatField(
        allow_null=True, default=None, help_text="By default, that measured."
    )
    method = serializers.ChoiceField(Method.choices, default=Method.DEFAULT.value)
    from_reference_only = serializers.BooleanField(
        default=False, help_text="Predict from the 10×10 cm scans only."
    )


class LibrarySetSerializer(serializers.ModelSerializer):
    energies = serializers.ListField(child=serializers.CharField(), read_only=True)
    imported = serializers.BooleanField(read_only=True)
    machine_key = serializers.SerializerMethodField(help_text="Shared by one machine's sets.")
    repeat_of = serializers.SerializerMethodField(help_text="The set that counts in its place.")

    class Meta:
        model = LibrarySet
        exclude = ["revision", "place", "scans", "sibling_marks"]

    @cached_property
    def members(self) -> dict[int, Member]:
        return selectors.members_by_id()

    def get_machine_key(self, row: LibrarySet) -> str | None:
        member = self.members.get(row.pk)
        return member.machine.machine_key if member else None

    def get_repeat_of(self, row: LibrarySet) -> int | None:
        member = self.members.get(row.pk)
        return member.repeat_of.pk if member and member.repeat_of else None


class LibraryChoiceSerializer(serializers.Serializer):
    institution = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="May repeat. By default, all."
    )
    linac_model = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="May repeat. By default, all."
    )

    def chosen(self) -> dict[str, Any]:
        self.is_valid(raise_exception=True)
        return {f"{name}s": names for name, names in self.validated_data.items()}


class CoverageSerializer(serializers.Serializer):
    energy = serializers.CharField()
    machines = serializers.IntegerField()
    sets = serializers.IntegerField()
    ridge_sets = serializers.IntegerField(help_text="With two or more fields at SSD 100 cm.")
    ridge_sets_lacking = serializers.IntegerField()


class BundleSerializer(serializers.Serializer):
    bundle = serializers.FileField()
    institution = serializers.CharField(
        max_length=200, allow_blank=True, default="", help_text="For sets that name none."
    )


class ImportedSerializer(serializers.Serializer):
    added = LibrarySetSerializer(many=True)
    repeated = serializers.ListField(child=serializers.CharField())
    unusable = serializers.ListField(child=serializers.CharField())


class TrainingSerializer(serializers.ModelSerializer):
    summary = serializers.CharField(source="report.summary", read_only=True)
    created_at = serializers.DateTimeField(source="report.created_at", read_only=True)

    class Meta:
        model = Training
        fields = "__all__"


class NewTrainingSerializer(LibraryChoiceSerializer):
    """The `vendor_` values fill in what the vendor average's files leave out."""

    method = serializers.ChoiceField(Method.choices, default=Method.DEFAULT.value)
    vendor_files = serializers.ListField(child=serializers.FileField(), required=False)
    vendor_energy = serializers.CharField(required=False)
    vendor_ssd_mm = serializers.FloatField(required=False)
    vendor_field_mm = serializers.CharField(required=False)
    vendor_depth_mm = serializers.FloatField(required=False)
    vendor_axis = serializers.ChoiceField(AXES, required=False)
