"""The list of one's studies, where a new one is made."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render

from crowdtruth.errors import InputError
from earmark.access import StudyRequest, studies_of
from earmark.listing import Column, listing
from earmark.studies.deleting import delete_study
from earmark.studies.editing import create
from earmark.studies.pages.forms import submitted
from earmark.studies.waiting import active

COLUMNS = [
    Column("Study", "title"),
    Column("State", "state"),
    Column("Sounds", "sounds", "tally__sounds", numeric=True),
    Column("Judgments", "judgments", "tally__judgments", numeric=True),
    Column("Progress"),
    Column("Made", "made", "pk"),
]


class NewStudyForm(forms.Form):
    title = forms.CharField(label="Title of a new study", max_length=200)


def studies(request: StudyRequest) -> HttpResponse:
    form = NewStudyForm(submitted(request))
    if form.is_valid():
        try:
            return redirect("studies:setup", create(form.cleaned_data["title"], request.user).slug)
        except InputError as error:
            form.add_error("title", str(error))
    rows = studies_of(request.user).exclude(pk__in=active(delete_study).values("study"))
    context = {"table": listing(request, rows, COLUMNS, "-made"), "form": form}
    return render(request, "studies/list.html", context)
