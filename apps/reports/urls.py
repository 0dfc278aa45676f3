from django.urls import path

from apps.reports import views

app_name = "reports"
urlpatterns = [
    path("", views.ReportListView.as_view(), name="list"),
    path("<int:pk>/", views.ReportView.as_view(), name="detail"),
    path("<int:pk>/charts/<int:number>/", views.ChartView.as_view(), name="chart"),
    path("<int:pk>/pdf/", views.ExportView.as_view(), {"extension": "pdf"}, name="pdf"),
    path("<int:pk>/csv/", views.ExportView.as_view(), {"extension": "csv"}, name="csv"),
]
