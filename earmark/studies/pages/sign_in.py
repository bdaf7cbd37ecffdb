"""Signing in, by password or by a one-time link."""

from typing import Any

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.throttle import Throttle, address_of
from earmark.studies import accounts
from earmark.studies.pages.account import CAME_BY_LINK

MINUTES = 15
# Only failures count, and the tight limit is on one name from one address. So a class behind one
# address gets in, and a stranger's few guesses do not lock the account's owner out.
BY_BOTH = Throttle("sign-in", 10, MINUTES * 60)
BY_NAME = Throttle("sign-in-name", 100, MINUTES * 60)
BY_ADDRESS = Throttle("sign-in-address", 300, MINUTES * 60)


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That name and password do not match."
    }

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        user = accounts.find_user(name)
        return user.username if user else name.lower()

    def clean(self) -> dict[str, Any]:
        assert self.request
        name, address = self.cleaned_data.get("username", ""), address_of(self.request)
        callers = {BY_BOTH: f"{address} {name}", BY_NAME: name, BY_ADDRESS: address}
        if any(throttle.exhausted(caller) for throttle, caller in callers.items()):
            raise ValidationError(f"Too many failed attempts. Try again in {MINUTES} minutes.")
        try:
            return super().clean()
        except ValidationError:
            for throttle, caller in callers.items():
                throttle.allow(caller)
            raise


@never_cache
@login_not_required
def by_link(request: HttpRequest, key: str) -> HttpResponse:
    """Only a POST uses the link up, since mail scanners open the links that they see."""
    link = accounts.valid_link(key)
    if link and request.method != "POST":
        return render(request, "studies/sign_in_link.html", {"link": link})
    if link is None or not accounts.use_link(link):
        advice = "On the server, the command “earmark admin NAME” prints a new one."
        return render(request, "studies/dead_link.html", {"advice": advice}, status=404)
    login(request, link.user)
    request.session[CAME_BY_LINK] = True
    return redirect(reverse("studies:password", query=request.GET))
