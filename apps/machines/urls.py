from django.urls import path

from apps.machines import views

app_name = "machines"
urlpatterns = [
    path("", views.MachineListView.as_view(), name="list"),
    path("add/", views.MachineAddView.as_view(), name="add"),
    path("<int:pk>/", views.MachineView.as_view(), name="detail"),
    path("<int:pk>/edit/", views.MachineEditView.as_view(), name="edit"),
    path("<int:pk>/delete/", views.MachineDeleteView.as_view(), name="delete"),
    path("<int:pk>/beams/add/", views.BeamAddView.as_view(), name="beam-add"),
    path("beams/<int:pk>/delete/", views.BeamDeleteView.as_view(), name="beam-delete"),
]
