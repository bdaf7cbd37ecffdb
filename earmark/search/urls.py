from django.urls import path

from earmark.search import views

app_name = "search"
urlpatterns = [
    path("search/", views.search, name="search"),
    path("search/similar/<int:pk>/", views.similar, name="similar"),
    path("search/neighbours/", views.neighbours, name="neighbours"),
    path("search/foley/", views.foley, name="foley"),
    path("search/map/", views.sound_map, name="map"),
    path("search/map/sound/", views.map_sound, name="map_sound"),
    path("search/suggestions/", views.suggestions, name="suggestions"),
    path("search/tags.csv", views.tags_file, name="tags_file"),
    path("model/", views.model, name="model"),
    path("model/train/", views.train, name="train"),
    path("model/evaluate/", views.evaluate, name="evaluate"),
    path("model/<int:number>/use/", views.use, name="use"),
]
