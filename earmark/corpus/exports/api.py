from django.urls import URLPattern

app_name = "exports-api"
urlpatterns: list[URLPattern] = []
