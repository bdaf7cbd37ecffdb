from django.urls import URLPattern

app_name = "search-api"
urlpatterns: list[URLPattern] = []
