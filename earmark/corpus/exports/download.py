"""An export as a response, which is made while it is sent."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from annotation.models import Study
from earmark.corpus.exports.formats import FORMATS, check, log_export
from earmark.corpus.exports.options import contents_for
from earmark.jobs.queue import enqueue
from earmark.results.analysis import analyze
from earmark.results.freshness import freshness
from earmark.results.runs import judgments_after


class NotAnalysed(Exception):
    """The study has judgments and no run. A worker has been asked to make one."""


def download(
    study: Study, name: str, query: Mapping[str, Any], user: User
) -> StreamingHttpResponse:
    if name not in FORMATS:
        raise Http404(f"The formats are {', '.join(FORMATS)}.")
    form = FORMATS[name]
    contents = contents_for(study, query, of_a_run=form.of_a_run)
    if form.of_a_run and not contents.run and study.tally.judgments:
        job = freshness(study).job
        if not (job and job.active):
            enqueue(analyze, study)
        raise NotAnalysed
    check(form, contents)
    response = StreamingHttpResponse(form.chunks(contents), form.content_type)
    stem = study.slug
    if run := contents.run:
        stem += f"-run{run.number}" + "-selection" * bool(contents.selection)
        response["Earmark-Run"] = run.number
        response["Earmark-Judgments-After"] = judgments_after(run, study)
    response["Content-Disposition"] = str(content_disposition_header(True, stem + form.suffix))
    log_export(form, contents, user)
    return response
