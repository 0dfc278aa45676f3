"""What the API says of any dose of a prediction."""

from typing import Any

from rest_framework import serializers

from apps.reports.verdicts import VERDICT_CHOICES


def numbers(**options: Any) -> serializers.DictField:
    return serializers.DictField(child=serializers.FloatField(allow_null=True), **options)


class JudgedGoalSerializer(serializers.Serializer):
    role, goal, unit = (serializers.CharField() for _ in range(3))
    structure, reason = (serializers.CharField(allow_null=True) for _ in range(2))
    value = serializers.FloatField(allow_null=True)
    verdict = serializers.ChoiceField(VERDICT_CHOICES)


class DoseFiguresSerializer(serializers.Serializer):
    objectives = numbers(help_text="A target's D2 − D98 and an organ's D25, in percent.")
    structures = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each has `role`, `prescription_gy`, a `curve`, and the figures of a case's DVH.",
    )
    goals = JudgedGoalSerializer(many=True, help_text="The protocol's.")


class CalculatedFiguresSerializer(DoseFiguresSerializer):
    rmse_pct = serializers.FloatField(
        allow_null=True,
        help_text="From the prediction, inside the body on the slices that hold a structure.",
    )
    covered_pct = serializers.FloatField(help_text="Of that volume, by this dose's grid.")
