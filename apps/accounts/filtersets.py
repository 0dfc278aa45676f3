from django_filters import CharFilter, FilterSet

from apps.accounts.models import User


class UserFilter(FilterSet):
    username = CharFilter(lookup_expr="icontains", label="Username")

    class Meta:
        model = User
        fields = ["username", "role"]
