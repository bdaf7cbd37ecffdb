from django.urls import path

from earmark.results.dashboard import views

app_name = "dashboard"
urlpatterns = [
    path("", views.overview, name="overview"),
    path("findings/", views.findings, name="findings"),
    path("findings/search-log/", views.search_log, name="search_log"),
    path("findings/cost/", views.cost, name="cost"),
    path("figures/<slug:key>.<slug:extension>", views.figure, name="figure"),
    path("report.zip", views.report, name="report"),
]
