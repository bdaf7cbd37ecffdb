from django.urls import path

from earmark.corpus import views

app_name = "corpus"
urlpatterns = [path("add/", views.add, name="add")]
