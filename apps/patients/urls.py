from django.urls import path
from django.views.generic import DetailView

from apps.patients.models import Case, Upload

app_name = "patients"
urlpatterns = [
    path("cases/<int:pk>/", DetailView.as_view(model=Case, http_method_names=["get"]), name="case"),
    path(
        "uploads/<int:pk>/",
        DetailView.as_view(model=Upload, http_method_names=["get"]),
        name="upload",
    ),
]
