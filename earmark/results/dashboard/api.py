from django.urls import URLPattern

app_name = "dashboard-api"
urlpatterns: list[URLPattern] = []
