from django.urls import path

from earmark.jobs import views

app_name = "jobs"
urlpatterns = [
    path("jobs/", views.jobs, name="list"),
    path("jobs/<int:pk>/retry/", views.retry, name="retry"),
]
