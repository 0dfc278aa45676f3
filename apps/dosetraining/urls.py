from django.urls import path

from apps.dosetraining.models import StudyKind
from apps.dosetraining.views import cohorts, studies

start = studies.StartView.as_view

app_name = "dosetraining"
urlpatterns = [
    path("", cohorts.CohortListView.as_view(), name="cohorts"),
    path("add/", cohorts.AddView.as_view(), name="add"),
    path("generate/", cohorts.GenerateView.as_view(), name="generate"),
    path("<int:pk>/", cohorts.CohortView.as_view(), name="cohort"),
    path("<int:pk>/rename/", cohorts.RenameView.as_view(), name="rename"),
    path("<int:pk>/delete/", cohorts.DeleteView.as_view(), name="delete"),
    path("<int:pk>/roles/", cohorts.RolesView.as_view(), name="roles"),
    path("<int:pk>/names/", cohorts.NamesView.as_view(), name="names"),
    path("<int:pk>/analyse/", cohorts.AnalyseView.as_view(), name="analyse"),
    path("<int:pk>/cases/", cohorts.CasesView.as_view(), name="cases"),
    path("<int:pk>/cases/<int:case_id>/", cohorts.MemberView.as_view(), name="member"),
    path("<int:pk>/cases/<int:case_id>/remove/", cohorts.RemoveView.as_view(), name="remove"),
    path("<int:pk>/train/", start(), name="train"),
    path("<int:pk>/cross-validate/", start(kind=StudyKind.CROSS_VALIDATION), name="validate"),
    path("<int:pk>/sweep/", start(kind=StudyKind.SIZE_SWEEP), name="sweep"),
    path("studies/<int:pk>/", studies.StudyView.as_view(), name="study"),
    path("studies/<int:pk>/cancel/", studies.ControlView.as_view(), name="cancel"),
    path("studies/<int:pk>/resume/", studies.ControlView.as_view(resume=True), name="resume"),
]
