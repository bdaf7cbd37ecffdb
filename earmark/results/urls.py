from django.urls import path

from earmark.results.pages import annotators, runs, sounds

app_name = "results"
urlpatterns = [
    path("sounds/", sounds.sounds, name="sounds"),
    path("sounds/<int:pk>/", sounds.sound, name="sound"),
    path("sounds/<int:pk>/correct/", sounds.correct_tags, name="correct_tags"),
    path("tag/", sounds.tag, name="tag"),
    path("annotators/", annotators.annotators, name="annotators"),
    path("annotators/<str:pseudonym>/", annotators.annotator, name="annotator"),
    path("annotators/<str:pseudonym>/decide/", annotators.decide, name="decide"),
    path("analysis/", runs.runs, name="runs"),
    path("analysis/refresh/", runs.refresh, name="refresh"),
    path("analysis/compare/", runs.compare, name="compare"),
    path("analysis/<int:number>/pin/", runs.pin, name="pin"),
    path("corrections/<int:pk>/undo/", runs.undo, name="undo"),
]
