"""Audio for browsers, at signed addresses: a media request may come without cookies."""

from pathlib import PurePosixPath

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from annotation.models import Sound

LINK_SECONDS = 24 * 3600
TYPES = {".mp3": "audio/mpeg", ".wav": "audio/wav"}


def audio_url(sound: Sound) -> str:
    """Where a browser gets the sound: our rendition, else the audio that it links to, else ''."""
    if sound.rendition:
        return reverse("annotation:audio", args=[signing.dumps(sound.rendition, salt="audio")])
    return str(sound.details.get("preview-hq-mp3", ""))


@login_not_required
def audio(request: HttpRequest, token: str) -> HttpResponseBase:
    from werkzeug.exceptions import RequestedRangeNotSatisfiable
    from werkzeug.utils import send_file

    try:
        name = signing.loads(token, salt="audio", max_age=LINK_SECONDS)
        if settings.S3_BUCKET:
            return redirect(default_storage.url(name))
        sent = send_file(
            default_storage.path(name), request.META, TYPES[PurePosixPath(name).suffix]
        )
    except (signing.BadSignature, FileNotFoundError):
        raise Http404 from None
    except RequestedRangeNotSatisfiable as refusal:
        sent = refusal.get_response()
    return StreamingHttpResponse(sent.response, status=sent.status_code, headers=dict(sent.headers))
