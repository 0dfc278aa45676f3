from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.decorators import method_decorator
from django.utils.functional import cached_property
from knox.models import AuthToken

from apps.accounts import forms, services
from apps.accounts.filtersets import UserFilter
from apps.accounts.models import Role, User
from apps.accounts.tables import UserTable
from apps.common.extensions import Link
from apps.common.views import ActionView, ServiceFormView, TableView


class LoginView(auth_views.LoginView):
    template_name = "accounts/login.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(awaits_setup=not User.objects.exists(), **context)


@method_decorator(login_not_required, name="dispatch")
class SetupView(ServiceFormView):
    role = None
    form_class = forms.FirstAccountForm
    template_name = "accounts/setup.html"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not services.setup_key_is_valid(kwargs["key"]):
            raise Http404
        return super().dispatch(request, *args, **kwargs)

    def submit(self, form: forms.FirstAccountForm) -> str:
        account = services.first_account_create(**form.details())
        login(self.request, account, backend="django.contrib.auth.backends.ModelBackend")
        return "home"


class UserListView(TableView):
    role = Role.ADMINISTRATOR
    title = "Users"
    queryset = User.objects.all()
    table_class = UserTable
    filterset_class = UserFilter
    actions = (Link(label="Add user", url_name="accounts:user-add"),)


class UserAddView(ServiceFormView):
    role = Role.ADMINISTRATOR
    title = "Add a user"
    submit_label = "Add user"
    form_class = forms.NewUserForm

    def submit(self, form: forms.NewUserForm) -> str:
        account = services.user_create(user=self.user, **form.details())
        messages.success(self.request, f"{account} can now log in.")
        return "accounts:users"


class AccountFormView(ServiceFormView):
    role = Role.ADMINISTRATOR

    @cached_property
    def account(self) -> User:
        return get_object_or_404(User, pk=self.kwargs["pk"])


class UserEditView(AccountFormView):
    title = "Edit user"
    form_class = forms.UserForm
    template_name = "accounts/user_edit.html"

    def get_form_kwargs(self) -> dict[str, Any]:
        return {**super().get_form_kwargs(), "instance": self.account}

    def submit(self, form: forms.UserForm) -> str:
        account = services.user_update(user=self.user, account=self.account, **form.cleaned_data)
        messages.success(self.request, f"{account} was saved.")
        return "accounts:users" if account != self.user or account.is_administrator else "home"


class PasswordResetView(AccountFormView):
    title = "Set a new password"
    lead = "This also lifts a lock-out."
    form_class: Any = SetPasswordForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return {**super().get_form_kwargs(), "user": self.account}

    def submit(self, form: SetPasswordForm) -> str:
        password = form.cleaned_data["new_password1"]
        services.password_set(user=self.user, account=self.account, password=password)
        if self.account == self.user:
            update_session_auth_hash(self.request, self.account)
        messages.success(self.request, f"The password of {self.account} was changed.")
        return "home"


class PasswordChangeView(PasswordResetView):
    role = Role.VIEWER
    title = "Change your password"
    lead = ""
    form_class = PasswordChangeForm

    @cached_property
    def account(self) -> User:
        return self.user


class TokensView(ServiceFormView):
    role = Role.VIEWER
    title = "API tokens"
    lead = "A token lets a script do what you may do. Keep it as secret as your password."
    form_class = forms.TokenForm
    template_name = "accounts/tokens.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        tokens = AuthToken.objects.filter(user=self.user).order_by("-created")
        return super().get_context_data(tokens=tokens, **context)

    def form_valid(self, form: Any) -> HttpResponse:
        # No redirect: the token must not pass through a session or a cookie.
        token = services.token_create(user=self.user, days=form.cleaned_data["days"])
        return self.render_to_response(self.get_context_data(new_token=token))


class TokenRevokeView(ActionView):
    role = Role.VIEWER

    def act(self, **url_arguments: Any) -> str:
        services.token_revoke(user=self.user, token_key=url_arguments["key"])
        messages.success(self.request, "The token was revoked.")
        return "accounts:tokens"
