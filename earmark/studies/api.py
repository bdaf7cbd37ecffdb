from django.urls import URLPattern

app_name = "studies-api"
urlpatterns: list[URLPattern] = []
