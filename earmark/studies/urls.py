from django.urls import path
from django.views.generic import View

app_name = "studies"
# PLACEHOLDERS: the owner replaces these.
urlpatterns = [
    path("", View.as_view(), name="list"),
    path("sign-in/", View.as_view(), name="sign_in"),
    path("sign-in/<str:key>/", View.as_view(), name="sign_in_link"),
    path("account/", View.as_view(), name="account"),
    path("studies/<slug:slug>/setup/", View.as_view(), name="setup"),
    path("studies/<slug:slug>/batches/", View.as_view(), name="batches"),
    path("studies/<slug:slug>/task/", View.as_view(), name="task"),
    path("studies/<slug:slug>/participants/", View.as_view(), name="participants"),
    path("studies/<slug:slug>/pay/", View.as_view(), name="pay"),
    path("studies/<slug:slug>/people/", View.as_view(), name="people"),
    path("studies/<slug:slug>/log/", View.as_view(), name="log"),
]
