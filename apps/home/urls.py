from django.urls import path

from apps.home import views

app_name = "demo"
urlpatterns = [
    path("demo/", views.DemoCreateView.as_view(), name="create"),
    path("demo/remove/", views.DemoRemoveView.as_view(), name="remove"),
]
