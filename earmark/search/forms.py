"""The forms of the search pages, and reading uploaded files of pairs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from crowdtruth.errors import InputError
from earmark import files
from earmark.search.pair_files import MAX_SEEDS, SEEDS, PairFile, plan_of
from embeddings.methods import METHODS

MAX_QUERY = 2000
MAX_PAIR_BYTES = 5 * 2**20
TABLES = {"accept": ".csv,.tsv,.txt,.xlsx"}


class TrainingForm(forms.Form):
    method = forms.ChoiceField(choices=list(METHODS.items()))


class ClipForm(forms.Form):
    clip = forms.FileField(
        label="Audio file",
        help_text="It is listened to, and not kept.",
        widget=forms.FileInput({"accept": "audio/*"}),
    )


class EvaluationForm(forms.Form):
    seeds = forms.IntegerField(min_value=1, max_value=MAX_SEEDS, initial=SEEDS)
    foley = forms.FileField(
        label="Foley pairs (optional)",
        help_text="A table with the columns target and technique.",
        required=False,
        widget=forms.FileInput(TABLES),
    )
    word_pairs = forms.FileField(
        label="Word pairs (optional)",
        help_text="A table with the columns word1, word2 and score, such as MEN or SimLex-999.",
        required=False,
        widget=forms.FileInput(TABLES),
    )


def uploaded_plan(
    seeds: int, foley: UploadedFile | None = None, word_pairs: UploadedFile | None = None
) -> dict[str, Any]:
    with files.scratch() as folder:

        def on_disk(upload: UploadedFile | None, name: str) -> Sequence[PairFile]:
            if upload is None:
                return []
            if (upload.size or 0) > MAX_PAIR_BYTES:
                raise InputError(f"{upload.name} is larger than {MAX_PAIR_BYTES // 2**20} MB.")
            path = Path(folder, name)
            path.write_bytes(upload.read())
            return [PairFile(path, upload.name or name)]

        foley_file = next(iter(on_disk(foley, "foley")), None)
        return plan_of(seeds, foley_file, on_disk(word_pairs, "word pairs"))
