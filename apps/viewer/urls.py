from django.urls import path

from apps.viewer import folders, views

app_name = "viewer"
# The scripts build the addresses of slices, beams and shapes from that of their scene.
urlpatterns = [
    path("compare/", views.CompareView.as_view(), name="compare"),
    path("cases/<int:pk>/", views.CaseSceneView.as_view(), name="case"),
    path("scenes/<int:pk>/slices/<view>/<int:index>/", views.SliceView.as_view(), name="slice"),
    path(
        "scenes/<int:pk>/beams/<int:index>/",
        views.RecordView.as_view(records=folders.BEAMS),
        name="beam",
    ),
    path(
        "scenes/<int:pk>/shapes/<int:index>/",
        views.RecordView.as_view(records=folders.SHAPES),
        name="shape",
    ),
    path("scenes/<int:pk>/doses/<int:index>/", views.DoseView.as_view(), name="dose"),
    path("maps/<int:pk>/", views.MapView.as_view(), name="map"),
]
