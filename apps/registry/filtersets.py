from django_filters import CharFilter, FilterSet

from apps.registry.models import ModelVersion


class ModelVersionFilter(FilterSet):
    task = CharFilter(label="Task")

    class Meta:
        model = ModelVersion
        fields = ["task"]
