"""What an export can be asked for besides the sound browser's filter."""

from collections.abc import Mapping
from typing import Any

from django import forms

from annotation.models import Study
from crowdtruth.errors import InputError
from earmark.corpus.exports.contents import Contents
from earmark.results.models import Run
from earmark.results.runs import finished_runs, latest_run
from earmark.results.sound_filter import SoundFilter


class Options(forms.Form):
    run = forms.IntegerField(
        label="Run", help_text="The number of a kept run, if not the latest.", required=False
    )
    audio = forms.BooleanField(
        label="Audio", help_text="Croissant only: add the original audio files.", required=False
    )
    data_license = forms.URLField(
        label="Licence of the data",
        help_text="Croissant only: the web address of the licence of the judgments and tags.",
        required=False,
        assume_scheme="https",
    )


def contents_for(study: Study, query: Mapping[str, Any], *, of_a_run: bool = True) -> Contents:
    """What a query string or a command's options ask for."""
    options, sound_filter = Options(query), SoundFilter(query)
    for name, errors in options.errors.items():
        raise InputError(f"“{options.fields[name].label}” is not right. {errors[0]}")
    sound_filter.conditions()
    number = options.cleaned_data.pop("run")
    run = _kept_run(study, number) if number is not None else None
    if of_a_run:
        run = run or latest_run(study)
    return Contents(study, run, sound_filter, **options.cleaned_data)


def _kept_run(study: Study, number: int) -> Run:
    kept = {run.number: run for run in finished_runs(study)}
    if number not in kept:
        known = ", ".join(map(str, sorted(kept))) or "none"
        raise InputError(f"{study.title} has no run {number}. Runs that are kept: {known}.")
    return kept[number]
