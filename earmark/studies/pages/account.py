"""A user's own page: the password and the API tokens."""

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from earmark.access import StudyRequest
from earmark.studies.addresses import address
from earmark.studies.models import Token
from earmark.studies.pages.forms import PASSWORD_HELP, submitted

# In the session of someone who came by a sign-in link, and so need not know the old password.
CAME_BY_LINK = "came_by_link"


class TokenForm(forms.ModelForm[Token]):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "What is the token for?"}


@never_cache
def account(request: StudyRequest) -> HttpResponse:
    form, key = TokenForm(submitted(request)), ""
    if form.is_valid():
        form, key = TokenForm(), Token.issue(user=request.user, **form.cleaned_data)
    context = {
        "form": form,
        "key": key,
        "tokens": request.user.tokens.order_by("pk"),
        "api": address(reverse("studies-api:list"), request),
    }
    return render(request, "studies/account.html", context)


@require_POST
def revoke_token(request: StudyRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=pk).delete()
    messages.success(request, "That token no longer works.")
    return redirect("studies:account")


@never_cache
def password(request: StudyRequest) -> HttpResponse:
    by_link = request.session.get(CAME_BY_LINK)
    form = (SetPasswordForm if by_link else PasswordChangeForm)(request.user, submitted(request))
    form.fields["new_password1"].help_text = PASSWORD_HELP
    form.fields["new_password2"].help_text = ""
    onward = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(onward, None) or not onward.startswith("/"):
        onward = reverse("studies:list")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(CAME_BY_LINK, None)
        messages.success(request, "Your password is saved.")
        return redirect(onward)
    context = {"form": form, "by_link": by_link, "onward": onward}
    return render(request, "studies/password.html", context)
