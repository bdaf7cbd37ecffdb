from django.urls import path

from annotation import playback

app_name = "annotation"
urlpatterns = [path("audio/<str:token>", playback.audio, name="audio")]
