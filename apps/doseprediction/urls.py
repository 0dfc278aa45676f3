from django.urls import path

from apps.doseprediction.services.plans import dose_download, goals_download
from apps.doseprediction.views import data, pages

app_name = "doseprediction"
urlpatterns = [
    path("", pages.ListView.as_view(), name="list"),
    path("synthetic-patient/", pages.SyntheticPatientView.as_view(), name="synthetic"),
    path("start/", pages.StartView.as_view(), name="start"),
    path("<int:pk>/", pages.PredictionView.as_view(), name="prediction"),
    path("<int:pk>/delete/", pages.DeleteView.as_view(), name="delete"),
    path("<int:pk>/data/", data.WholeView.as_view(), name="data"),
    path("<int:pk>/exact/", data.ExactView.as_view(), name="exact"),
    path("<int:pk>/pin/", data.PinView.as_view(), name="pin"),
    path("<int:pk>/optimise/", data.OptimiseView.as_view(), name="optimise"),
    path("plans/<int:pk>/", data.PlanView.as_view(), name="plan"),
    path("plans/<int:pk>/values/", data.ValuesView.as_view(), name="values"),
    path("plans/<int:pk>/unpin/", data.UnpinView.as_view(), name="unpin"),
    path("plans/<int:pk>/dose/", pages.FileView.as_view(), {"make": dose_download}, name="dose"),
    path("plans/<int:pk>/goals/", pages.FileView.as_view(), {"make": goals_download}, name="goals"),
    path("trials/<int:pk>/", data.TrialView.as_view(), name="trial"),
]
