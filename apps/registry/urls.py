from django.urls import path

from apps.registry import views

app_name = "registry"
urlpatterns = [
    path("", views.VersionListView.as_view(), name="list"),
    path("<int:pk>/", views.VersionView.as_view(), name="detail"),
    path("<int:pk>/activate/", views.ActivateView.as_view(), name="activate"),
    path("<int:pk>/folder/", views.FolderView.as_view(), name="folder"),
    path("<int:pk>/enable/", views.EnableView.as_view(), name="enable"),
    path("<int:pk>/disable/", views.EnableView.as_view(enabled=False), name="disable"),
]
