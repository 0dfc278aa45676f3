from django.urls import path

from apps.patients.views import cases, patients, protocols, uploads

app_name = "patients"
urlpatterns = [
    path("", patients.CaseListView.as_view(), name="list"),
    path("search/", patients.SearchView.as_view(), name="search"),
    path("<int:pk>/", patients.PatientView.as_view(), name="patient"),
    path("<int:pk>/delete/", patients.PatientDeleteView.as_view(), name="patient-delete"),
    path("import/", uploads.ImportView.as_view(), name="import"),
    path("uploads/<int:pk>/", uploads.UploadView.as_view(), name="upload"),
    path("uploads/<int:pk>/cancel/", uploads.UploadCancelView.as_view(), name="upload-cancel"),
    path("cases/<int:pk>/", cases.CaseView.as_view(), name="case"),
    path("cases/<int:pk>/progress/", cases.CaseProgressView.as_view(), name="progress"),
    path("cases/<int:pk>/figures/", cases.FiguresView.as_view(), name="figures"),
    path("cases/<int:pk>/originals/", cases.OriginalsView.as_view(), name="originals"),
    path("cases/<int:pk>/curves/", cases.CurvesView.as_view(), name="curves"),
    path("cases/<int:pk>/analyse/", cases.AnalyseView.as_view(), name="analyse"),
    path("cases/<int:pk>/prescription/", cases.PrescriptionView.as_view(), name="prescription"),
    path("cases/<int:pk>/one-fraction/", cases.OneFractionView.as_view(), name="one-fraction"),
    path("cases/<int:pk>/protocol/", cases.ChooseProtocolView.as_view(), name="choose-protocol"),
    path("cases/<int:pk>/roles/", cases.RolesView.as_view(), name="roles"),
    path("cases/<int:pk>/report/", cases.ReportView.as_view(), name="report"),
    path("cases/<int:pk>/delete/", cases.CaseDeleteView.as_view(), name="case-delete"),
    path("links/", cases.LinkView.as_view(), name="link"),
    path("links/<int:pk>/delete/", cases.UnlinkView.as_view(), name="unlink"),
    path("protocols/", protocols.ProtocolListView.as_view(), name="protocols"),
    path("protocols/add/", protocols.ProtocolAddView.as_view(), name="protocol-add"),
    path("protocols/<int:pk>/", protocols.ProtocolView.as_view(), name="protocol"),
    path("protocols/<int:pk>/edit/", protocols.ProtocolEditView.as_view(), name="protocol-edit"),
    path(
        "protocols/<int:pk>/delete/", protocols.ProtocolDeleteView.as_view(), name="protocol-delete"
    ),
    path("aliases/", protocols.AliasListView.as_view(), name="aliases"),
    path("aliases/add/", protocols.AliasView.as_view(), name="alias-add"),
    path("aliases/<int:pk>/", protocols.AliasView.as_view(), name="alias-edit"),
    path("aliases/<int:pk>/delete/", protocols.AliasDeleteView.as_view(), name="alias-delete"),
]
