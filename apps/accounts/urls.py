from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.accounts import views

app_name = "accounts"
urlpatterns = [
    path("login/", views.LoginView.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("setup/<str:key>/", views.SetupView.as_view(), name="setup"),
    path("password/", views.PasswordChangeView.as_view(), name="password"),
    path("tokens/", views.TokensView.as_view(), name="tokens"),
    path("tokens/<str:key>/revoke/", views.TokenRevokeView.as_view(), name="token-revoke"),
    path("users/", views.UserListView.as_view(), name="users"),
    path("users/add/", views.UserAddView.as_view(), name="user-add"),
    path("users/<int:pk>/", views.UserEditView.as_view(), name="user-edit"),
    path("users/<int:pk>/password/", views.PasswordResetView.as_view(), name="user-password"),
]
