from django_tables2 import BooleanColumn, Column, Table

from apps.accounts.models import User


class UserTable(Table):
    username = Column(linkify=True)
    is_active = BooleanColumn(yesno="Yes,No")

    class Meta:
        model = User
        fields = ["username", "first_name", "last_name", "role", "is_active", "last_login"]
