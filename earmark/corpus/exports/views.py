"""The export page and its downloads."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_safe

from annotation.models import Study
from earmark.access import StudyRequest, study_page
from earmark.corpus.exports.download import NotAnalysed, download
from earmark.corpus.exports.options import contents_for
from earmark.corpus.exports.xml_writing import DTD
from earmark.results.freshness import freshness
from earmark.results.runs import finished_runs, judgments_after
from earmark.search.exporting import has_word_vectors


@require_safe
@study_page()
def exports(request: StudyRequest, study: Study) -> HttpResponse:
    contents, fresh = contents_for(study, request.GET), freshness(study)
    filtered = {name: request.GET[name] for name in contents.filter.conditions()}
    run = contents.run
    context = {
        "contents": contents,
        "freshness": fresh,
        "other_runs": [other for other in finished_runs(study) if other != run],
        "older": run != fresh.run,
        "judgments_after": judgments_after(run, study) if run else 0,
        "filtered": filtered,
        # The latest run is not named, so that a link still works when the study has moved on.
        "asked": filtered | ({"run": run.number} if run and run != fresh.run else {}),
        "has_word_vectors": has_word_vectors(study),
    }
    return render(request, "exports/exports.html", context)


@require_GET
@study_page()
def export(request: StudyRequest, study: Study, name: str) -> HttpResponseBase:
    try:
        return download(study, name, request.GET, request.user)
    except NotAnalysed:
        messages.info(request, "The judgments are analysed first. Download when that is done.")
        return redirect(reverse("exports:exports", args=[study.slug], query=request.GET))


@require_safe
@study_page()
def dtd(request: StudyRequest, study: Study) -> HttpResponseBase:
    return FileResponse(DTD.open("rb"), as_attachment=True, content_type="application/xml-dtd")
