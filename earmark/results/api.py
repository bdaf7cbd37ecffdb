from django.urls import URLPattern

app_name = "results-api"
urlpatterns: list[URLPattern] = []
