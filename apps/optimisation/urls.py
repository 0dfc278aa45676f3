from django.urls import path

from apps.optimisation import views
from apps.optimisation.selectors import RT_DOSE, RT_PLAN

app_name = "optimisation"
urlpatterns = [
    path("synthetic-patient/", views.PatientView.as_view(), name="patient"),
    path("start/", views.StartView.as_view(), name="start"),
    path("<int:pk>/", views.ProgressView.as_view(), name="detail"),
    path("<int:pk>/plan/", views.FileView.as_view(), {"name": RT_PLAN}, name="plan"),
    path("<int:pk>/dose/", views.FileView.as_view(), {"name": RT_DOSE}, name="dose"),
]
