from django.urls import path

from earmark.corpus.exports import views

app_name = "exports"
urlpatterns = [
    path("export/", views.exports, name="exports"),
    path("export/soundcollection.dtd", views.dtd, name="dtd"),
    path("export/<slug:name>/", views.export, name="export"),
]
