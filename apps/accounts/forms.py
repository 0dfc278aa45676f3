from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm

from apps.accounts.models import User
from apps.accounts.services import TOKEN_DAYS


class FirstAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "first_name", "last_name"]
        help_texts = {"username": ""}

    def details(self) -> dict[str, Any]:
        named = {name: self.cleaned_data[name] for name in self.Meta.fields}
        return {**named, "password": self.cleaned_data["password1"]}


class NewUserForm(FirstAccountForm):
    class Meta(FirstAccountForm.Meta):
        fields = [*FirstAccountForm.Meta.fields, "email", "role"]


class UserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["first_name", "last_name", "email", "role", "is_active"]
        help_texts = {"is_active": "Clear this to end the user's access. Their work is kept."}


class TokenForm(forms.Form):
    days = forms.IntegerField(
        label="Valid for (days)", initial=TOKEN_DAYS, min_value=1, max_value=3650
    )
