from django.urls import path

from apps.registry import views

app_name = "registry"
urlpatterns = [
    path("", views.VersionListView.as_view(), name="list"),
    path("<int:pk>/", views.VersionView.as_view(), name="detail"),
    path("<int:pk>/activate/", views.ActivateView.as_view(), name="activate"),
]
