"""The uploads of the page that adds sounds."""

from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from earmark.corpus.judgment_tables import BATCH_LENGTH
from earmark.server import MAX_REQUEST_BYTES


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """One file or several. The limits are in the markup too, so that a browser refuses at once."""

    def __init__(self, **options: Any) -> None:
        limits = {
            "data-most-files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
            "data-most-bytes": MAX_REQUEST_BYTES,
        }
        # An empty file is the import's to refuse, by name.
        super().__init__(widget=FilesInput(limits), allow_empty_file=True, **options)

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class BatchForm(forms.Form):
    batch = forms.CharField(
        help_text="A name to filter and compare these sounds by.",
        required=False,
        max_length=BATCH_LENGTH,
    )
    hold = forms.BooleanField(
        label="Hold back for a later batch",
        help_text="Nobody hears them until you draw them under Batches.",
        required=False,
    )


class SoundsForm(BatchForm):
    files: Any = FilesField(label="Audio files, zips and metadata tables")
    field_order = ["files"]


class JudgmentsForm(forms.Form):
    files: Any = FilesField(label="Files of judgments")
    sound = forms.CharField(label="Column with the sound", required=False, max_length=200)
    annotator = forms.CharField(label="Column with the annotator", required=False, max_length=200)
    keywords = forms.CharField(label="Column with the keywords", required=False, max_length=200)
