import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from annotation.models import Attempts
from crowdtruth.errors import InputError
from earmark.studies.models import SignInLink, Token
from tests.studies.conftest import command, url

pytestmark = pytest.mark.django_db
PASSWORD = "a wooden door"


def link_for(name, *options):
    return re.search(r"/sign-in/\S+", command("admin", name, *options))[0]


def signs_in(name, password=PASSWORD, address="192.0.2.1"):
    client = Client(REMOTE_ADDR=address)
    client.post(url("sign_in"), {"username": name, "password": password})
    return "_auth_user_id" in client.session


@pytest.fixture
def one_window(monkeypatch):
    """Keeps the throttle's window from ending in the middle of a test."""
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)


def test_an_administrator_signs_in_by_link_and_chooses_a_password(client):
    link = link_for("ada")
    assert not User.objects.get().has_usable_password()
    page = client.post(link + "?next=/account/").url
    chosen = client.post(page, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert chosen.url == "/account/"
    assert User.objects.get().is_superuser
    assert signs_in("Ada")


def test_by_default_the_server_listens_only_to_this_machine(installation):
    installation.serve()
    listening = [each for each in installation.server.net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_a_link_survives_a_mail_scanner_and_then_works_once():
    link = link_for("ada")
    scanner = Client()
    assert scanner.get(link).status_code == scanner.head(link).status_code == 200
    assert "_auth_user_id" not in scanner.session
    assert Client().post(link).status_code == 302
    assert Client().post(link).status_code == 404


def test_a_link_ends_when_it_expires_or_a_newer_one_is_made(client):
    older, newer = link_for("ada"), link_for("ada")
    assert client.post(older).status_code == 404
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.post(newer).status_code == 404


def test_letting_a_user_back_in_makes_no_administrator_unless_asked():
    User.objects.create_user("bo")
    link_for("BO")
    assert not User.objects.get().is_superuser
    link_for("bo", "--promote")
    assert User.objects.get().is_superuser


def test_a_name_that_could_not_be_typed_at_sign_in_is_refused():
    with pytest.raises(InputError, match="no spaces"):
        link_for("two words")


def test_a_link_leads_to_no_other_site(client):
    page = client.post(link_for("ada") + "?next=//elsewhere.example/").url
    assert client.get(page).context["onward"] == "/"


def test_changing_a_password_takes_the_old_one(client):
    client.force_login(User.objects.create_user("ada", password=PASSWORD))
    new = {"new_password1": "a steel gate", "new_password2": "a steel gate"}
    client.post(url("password"), new)
    assert signs_in("ada")
    client.post(url("password"), new | {"old_password": PASSWORD})
    assert signs_in("ada", "a steel gate")


def test_guessing_is_throttled_but_not_the_classroom_or_the_owner_elsewhere(one_window):
    for name in ("ada", "bo"):
        User.objects.create_user(name, password=PASSWORD)
    for _ in range(10):
        assert not signs_in("ADA", "a guess")
    assert not signs_in("ada")
    assert all(signs_in("bo") for _ in range(15))
    assert signs_in("ada", address="198.51.100.7")
    assert "192.0.2.1" not in str(list(Attempts.objects.values()))


def test_a_token_is_shown_once_and_works_until_it_is_revoked(owner):
    key = owner.post(url("account"), {"name": "notebook"}).context["key"]
    script = Client(headers={"Authorization": f"Token {key}"})
    assert script.get("/api/studies/").json()["count"] == 1
    assert key not in owner.get(url("account")).text + str(list(Token.objects.values()))
    owner.post(url("revoke_token", None, Token.objects.get().pk))
    assert script.get("/api/studies/").status_code == 401


def test_nobody_revokes_a_token_of_someone_else(study, owner, signed_in):
    command("token", owner.user.username)
    address = url("revoke_token", None, Token.objects.get().pk)
    assert signed_in(study).post(address).status_code == 404


def test_tokens_are_made_listed_and_revoked_by_command(owner):
    name = owner.user.username
    key = command("token", name, "--name", "cron").strip()
    assert Token.opened_by(key).get().name == "cron"
    number = command("token", name, "--list").split()[0]
    command("token", name, "--revoke", number)
    assert not Token.objects.exists()
