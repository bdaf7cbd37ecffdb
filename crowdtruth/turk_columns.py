"""Which of a Mechanical Turk batch's inputs and answers matter, whatever a requester named them."""

import json
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from crowdtruth.tables import Table, column_name
from crowdtruth.tables.grids import Records

# A form made of Crowd HTML Elements gives all its answers as JSON in this one column.
FORM = "answer.taskanswers"

_AUDIO = re.compile(r"\.(wave?|mp3|og[ga]|opus|flac|m4a|aac|aif[fc]?|webm)([?#].*)?\Z", re.I)
_KEYWORDS = re.compile(r"keyword|(?<![a-z])tags?(?![a-z])")
_ASIDE = re.compile(r"comment|feedback|remark|consent|submit|plays|taskanswers")


def with_form_as_columns(table: Table) -> Table:
    """The table with an `Answer.` column for each text field that only its JSON form has."""
    if FORM not in table.columns:
        return table
    at, width = table.columns.index(FORM), len(table.columns)
    fields = dict.fromkeys(name for _, cells in table.lists() for name in _fields(cells[at]))
    added = tuple(name for name in fields if name not in table.columns)

    def grid(start: int | None) -> Records:
        for cells in table.grid(start):
            own = cells[:width] + [""] * (width - len(cells))
            if column_name(own[at]) == FORM:
                yield own + list(added)
            else:
                answers = _fields(own[at])
                yield own + [answers.get(name, "") for name in added] + cells[width:]

    return replace(table, columns=table.columns + added, grid=grid)


def audio_inputs(table: Table) -> list[str]:
    """The inputs that name an audio file in the first row. Of its MP3 and its Ogg, the first."""
    by_file: dict[str, str] = {}
    for row in islice(table, 1):
        for name, cell in row.cells.items():
            if name.startswith("input.") and (suffix := _AUDIO.search(cell.strip())):
                by_file.setdefault(cell.strip()[: suffix.start()], name)
    return list(by_file.values())


def likely_answers(names: Collection[str]) -> list[str]:
    """The answers that may hold keywords: those that say so, or else all but remarks and the like.

    >>> likely_answers(["answer.heard", "answer.comments"]), likely_answers(["answer.tags", "age"])
    (['answer.heard'], ['answer.tags'])
    """
    rest = [name for name in names if not _ASIDE.search(name)]
    return [name for name in rest if _KEYWORDS.search(name)] or rest


def _fields(cell: str) -> dict[str, str]:
    try:
        [form] = json.loads(cell)
        texts = {name: text for name, text in form.items() if isinstance(text, str)}
    except (ValueError, TypeError, AttributeError, RecursionError):
        return {}
    return {f"answer.{column_name(name)}": text for name, text in texts.items()}
