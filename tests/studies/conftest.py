import io

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation import slots
from annotation.models import Outcome, Sound
from earmark.studies.editing import settings_of


def url(name, study=None, *arguments):
    return reverse(f"studies:{name}", args=[study.slug, *arguments] if study else arguments)


def command(*arguments):
    """What a command prints."""
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def add_sounds(study, durations, wanted=None, batch=""):
    """Sounds that count as playable, ordered as an upload would order them."""
    first = study.all_sounds.count()
    wanted = study.judgments_per_sound if wanted is None else wanted
    Sound.objects.bulk_create(
        Sound(study=study, source_id=f"s{n}", duration=d, rendition="x", wanted=wanted, batch=batch)
        for n, d in enumerate(durations, first)
    )
    slots.refresh(study)


def save(client, study, page, **changes):
    """Send one of the settings pages as a browser would, with some fields changed."""
    study.refresh_from_db()
    form = client.get(url(page, study)).context["form"]
    assert changes.keys() <= settings_of(study).keys()
    data = {field.name: field.value() for field in form} | changes
    response = client.post(
        url(page, study), {k: v for k, v in data.items() if v is not None and v is not False}
    )
    study.refresh_from_db()
    return response


@pytest.fixture
def owner(study, signed_in):
    return signed_in(study)


@pytest.fixture
def prolific(study, settings):
    """A Prolific study that is ready to open: a sitting is two tasks of 0.35."""
    settings.PUBLIC_URL = "https://sounds.example.org"
    codes = [f"--code-{each.value.replace('_', '-')}={each.name}" for each in Outcome]
    pay = ["--tasks-per-sitting=2", "--pay-per-task=0.35"]
    command("set", study.slug, "--recruitment=prolific", *pay, *codes)
    study.refresh_from_db()
    add_sounds(study, [1] * 12)
    return study
