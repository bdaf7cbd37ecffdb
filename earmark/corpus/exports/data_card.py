"""The README of a Croissant data set: what is in it, how it was made, and its limits."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

from django.conf import settings
from django.template import Engine

from annotation.texts import instructions
from earmark.corpus.exports import croissant_tables as tables
from earmark.corpus.exports.contents import Contents, JudgmentRow, SoundRow
from earmark.corpus.importing.outcome import counted
from earmark.results.dashboard.methods_paragraph import REFERENCES, methods_paragraph
from earmark.results.dashboard.selection import Selection
from earmark.results.dashboard.snapshot import snapshot_of
from earmark.results.dashboard.summary import subject_of, summary_of
from earmark.results.runs import judgments_after

MAX_LICENCES = 30
_MARKUP = re.compile(r"[\\`*_\[\]|~#]")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+")


@dataclass
class Census:
    """Counts the records as they are written."""

    rows: Counter[str] = field(default_factory=Counter)
    licences: Counter[str] = field(default_factory=Counter)
    uncredited: int = 0
    excluded: int = 0
    surplus: int = 0
    simulated: int = 0
    audio: int = 0

    def credit(self, sound: SoundRow) -> None:
        self.licences[sound.license] += 1
        self.uncredited += not sound.author

    def judged(self, judgments: Iterable[JudgmentRow]) -> Iterator[JudgmentRow]:
        for judgment in judgments:
            self.excluded += judgment["excluded"]
            self.surplus += judgment["surplus"]
            self.simulated += judgment["simulated"]
            yield judgment


def summary(contents: Contents, census: Census) -> str:
    """The data set in a sentence or three."""
    sounds, judgments, annotators = (
        counted(census.rows[f"{noun}s"], noun) for noun in ("sound", "judgment", "annotator")
    )
    text = f"Free keywords for {sounds}: {judgments} by {annotators}."
    if census.simulated:
        text += f" Simulated judgments, which a program gave and no person: {census.simulated:,}."
    if contents.selection:
        text += f" These are the study’s sounds that match a filter: {contents.selection}."
    return text


def data_card(contents: Contents, census: Census) -> str:
    study, run = contents.study, contents.run
    collected = run and snapshot_of(run).collected
    licences = census.licences.most_common()
    context = {
        "title": _plain(study.title),
        "summary": _plain(summary(contents, census)),
        "census": census,
        "tables": [(table, census.rows[table.name]) for table in tables.TABLES],
        "filtered": bool(contents.selection),
        "methods": _plain(_methods(contents)),
        "instructions": _plain(contents.mask(instructions(study))) if collected else "",
        "judgments_after": judgments_after(run, study) if run else 0,
        "data_license": _plain(contents.data_license),
        "licences": [(_plain(name), count) for name, count in licences[:MAX_LICENCES]],
        "other_licences": len(licences[MAX_LICENCES:]),
        "unlicensed": census.licences[""],
        "references": REFERENCES,
    }
    # The site's own engine would first load every page's tags, a fifth of this export's time.
    engine = Engine(
        dirs=cast(list[str], settings.TEMPLATES[0]["DIRS"]),
        builtins=["django.contrib.humanize.templatetags.humanize"],
    )
    return engine.render_to_string("exports/data_card.md", context)


def _methods(contents: Contents) -> str:
    if contents.run:
        subject = subject_of(contents.study, contents.run, Selection())
        if overview := summary_of(contents.run, subject, "overview"):
            return methods_paragraph(contents.run, subject, overview.totals)
    return "No sound has been judged yet."


def _plain(text: str) -> str:
    """One line that Markdown shows as it is. The template takes care of HTML."""
    return _MARKUP.sub(r"\\\g<0>", _BREAKS.sub(" ", text).strip())
