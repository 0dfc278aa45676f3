from django.urls import path

from apps.scanlibrary import views

app_name = "scanlibrary"
urlpatterns = [
    path("", views.PredictionListView.as_view(), name="predictions"),
    path("choose/", views.ChooseSetView.as_view(), name="choose"),
    path("predict/", views.PredictView.as_view(), name="predict"),
    path("<int:pk>/w2cad/", views.CurvesView.as_view(), {"extension": "asc"}, name="w2cad"),
    path("<int:pk>/csv/", views.CurvesView.as_view(), {"extension": "csv"}, name="csv"),
    path("library/", views.LibraryView.as_view(), name="library"),
    path("library/import/", views.ImportView.as_view(), name="import"),
    path("library/export/", views.ExportView.as_view(), name="export"),
    path("library/<int:pk>/exclude/", views.ExcludeView.as_view(), name="exclude"),
    path("library/<int:pk>/include/", views.ExcludeView.as_view(excluded=False), name="include"),
    path("library/<int:pk>/remove/", views.RemoveView.as_view(), name="remove"),
    path("training/", views.TrainingListView.as_view(), name="trainings"),
    path("training/new/", views.TrainView.as_view(), name="train"),
    path("training/<int:pk>/folder/", views.FolderView.as_view(), name="folder"),
]
