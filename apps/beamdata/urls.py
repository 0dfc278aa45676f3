from django.urls import URLPattern

app_name = "beamdata"
urlpatterns: list[URLPattern] = []
