from django.urls import path

from annotation import pages, playback

app_name = "annotation"
urlpatterns = [
    path("audio/<str:token>", playback.audio, name="audio"),
    path("listen/<slug:key>/", pages.start, name="start"),
]
