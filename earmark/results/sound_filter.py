"""The sound browser's filter. The API and the exports take the same query string."""

import numpy as np
from django import forms

from annotation.models import Study
from crowdtruth.arrays import Bools, Ints
from crowdtruth.keywords import split_keywords
from crowdtruth.statistics.durations import DURATION_CLASSES
from earmark.results.catalogue import fold
from earmark.results.filtering import Filter, text_field
from earmark.results.runs import Results
from earmark.results.sound_columns import SoundColumns, sound_columns


class SoundFilter(Filter):
    """`SoundFilter(request.GET).sound_pks(study, results)`. A sound must meet every condition."""

    ranges = {"clarity": "Clarity", "duration": "Duration", "uqs": "UQS", "keywords": "Keywords"}

    tag = text_field("Tag", "Crowd tags that it has, separated by commas.")
    top_tag = text_field("Top tag", "Its commonest crowd tag.")
    keyword = text_field("Keyword", "Keywords as someone typed them, separated by commas.")
    author_tag = text_field("Author tag", "Author tags that it has, separated by commas.")
    description = text_field("Description", "Words in its description, name or id.")
    batch = text_field("Batch", "Its batch.", exact=True)
    folder = text_field("Folder", "The folder that it was imported from.", exact=True)
    license = text_field("Licence", "Its licence.", exact=True)
    duration = forms.ChoiceField(
        label="Duration",
        help_text="Its class of duration.",
        choices=[(each.key, each.label) for each in DURATION_CLASSES],
        required=False,
    )

    def sound_pks(self, study: Study, results: Results | None) -> Ints:
        """The sounds that match. Tags and scores are those of `results`."""
        columns = sound_columns(study, results)
        return columns.catalogue.pks[self.matches(columns)]

    def matches(self, columns: SoundColumns) -> Bools:
        given, catalogue = self.conditions(), columns.catalogue
        chosen = self.within_ranges(columns.numbers, len(columns))
        for tag in split_keywords(given.get("tag", "")):
            chosen &= columns.counts(tag) > 0
        if "top_tag" in given:
            chosen &= columns.led_by(fold(given["top_tag"]))
        for keyword in split_keywords(given.get("keyword", "")):
            chosen &= columns.typed(keyword)
        labelled = [
            getattr(catalogue, name).having(given[name])
            for name in ("batch", "folder", "license")
            if name in given
        ]
        author_tags = filter(None, map(fold, given.get("author_tag", "").split(",")))
        labelled += map(catalogue.author_tags.having, author_tags)
        labelled += map(catalogue.words.having, set(fold(given.get("description", "")).split()))
        for sounds in labelled:
            has = np.zeros(len(columns), bool)
            has[sounds] = True
            chosen &= has
        for each in DURATION_CLASSES:
            if each.key == given.get("duration"):
                chosen &= catalogue.duration > (-1 if each.above is None else each.above)
                chosen &= catalogue.duration <= (each.up_to or np.inf)
        return chosen
