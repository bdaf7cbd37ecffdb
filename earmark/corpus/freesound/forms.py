"""What to ask of Freesound. The page and the command check it alike."""

import re
from typing import Any

from django import forms

from annotation.models import Study
from earmark.corpus.audio.decoding import MAX_SECONDS
from earmark.corpus.forms import BatchForm
from earmark.corpus.models import FreesoundImport

DEFAULT_LIMIT = 150
# An id, or the address of a sound's page.
_ID = re.compile(r"(?:\S*/(?:sounds|s)/)?0*([1-9]\d{0,9})/?", re.ASCII)


class FreesoundForm(BatchForm):
    query = forms.CharField(label="Search for", required=False, max_length=500)
    ids = forms.CharField(
        label="Or take these sounds",
        help_text="Freesound ids or addresses, with commas, spaces or new lines between them.",
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )
    shortest = forms.FloatField(label="Shortest, in seconds", required=False, min_value=0)
    longest = forms.FloatField(label="Longest, in seconds", required=False, min_value=0)
    limit = forms.IntegerField(
        label="At most this many",
        help_text=f"If empty, {DEFAULT_LIMIT} of a search, or all of a list.",
        required=False,
        min_value=1,
        max_value=10**6,
    )
    field_order = ["query", "ids", "shortest", "longest", "limit"]

    def clean_ids(self) -> list[int]:
        ids = []
        for word in re.findall(r"[^\s,;]+", self.cleaned_data["ids"]):
            if not (match := _ID.fullmatch(word)):
                raise forms.ValidationError(f"{word!r:.60} is not the id of a sound on Freesound.")
            ids.append(int(match[1]))
        return list(dict.fromkeys(ids))

    def clean(self) -> dict[str, Any]:
        asked = self.cleaned_data
        if self.errors:
            return asked
        if bool(asked["query"]) == bool(asked["ids"]):
            raise forms.ValidationError("Give either words to search for, or ids.")
        longest = MAX_SECONDS if asked["longest"] is None else min(asked["longest"], MAX_SECONDS)
        if (asked["shortest"] or 0) > longest:
            raise forms.ValidationError(f"The shortest duration is over {longest:g} seconds.")
        return asked | {
            "shortest": asked["shortest"] or 0,
            "longest": longest,
            "limit": asked["limit"] or len(asked["ids"]) or DEFAULT_LIMIT,
        }

    def save(self, study: Study) -> FreesoundImport:
        """The same import if it was left unfinished, so that it goes on; else a new one."""
        unfinished = study.freesound_imports.filter(finished=False, **self.cleaned_data)
        return unfinished.first() or study.freesound_imports.create(**self.cleaned_data)
