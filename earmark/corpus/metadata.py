"""A sound's metadata in a table's cells. Only the fields named here are kept."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from annotation.models.sounds import LINK, web_address
from crowdtruth.errors import InputError
from earmark.corpus.records import SoundRecord

# For each field, the columns that may hold it, best first.
TEXTS = {
    "batch": ("batch",),
    "name": ("name", "title"),
    "description": ("description",),
    "author": ("author", "username"),
    "license": ("license", "licence"),
    "url": ("url", "source_url"),
}
TAGS = ("tags", "author_tags", "freesound_tags")
DURATION = ("duration",)
# Freesound's other fields, under its names.
LINKS = {
    LINK: (LINK, "audio_url", "sound_url"),
    "preview-hq-ogg": ("preview-hq-ogg",),
}
WORDS = ("type", "gen_ai_preference")
SMALL_NUMBERS = ("channels", "bitdepth", "avg_rating")
LARGE_NUMBERS = ("samplerate", "bitrate", "num_ratings")
COLUMNS = frozenset(TAGS).union(
    DURATION, WORDS, SMALL_NUMBERS, LARGE_NUMBERS, *TEXTS.values(), *LINKS.values()
)

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:([,.\s'’])\d{3})(?:\1\d{3})*(?=(?!\1)[.,]\d+\Z|\Z)")
_DECIMAL = re.compile(r"\+?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_TAG_SEPARATORS = re.compile(r"[,;|\n，；、]")


@dataclass(frozen=True, slots=True)
class SoundCells:
    """A sound's id, the file and row that tell of it, and that row's cells by column."""

    source_id: str
    where: str
    cells: Mapping[str, str]


def sound_records(rows: Sequence[SoundCells]) -> Iterator[SoundRecord]:
    """A record for each of one table's rows."""
    tag_cells = [first_cell(row.cells, TAGS) for row in rows]
    # Where most lists have commas or semicolons, `field recording` on its own is one tag.
    listed = [bool(_TAG_SEPARATORS.search(cell)) for cell in tag_cells]
    spaced = sum(
        len(cell.split()) > 1 and not has for cell, has in zip(tag_cells, listed, strict=True)
    )
    by_spaces = spaced > sum(listed)
    for row, cell, is_list in zip(rows, tag_cells, listed, strict=True):
        record = SoundRecord(
            row.source_id,
            row.where,
            author_tags=_tags(cell, by_spaces=by_spaces and not is_list),
            duration=seconds(first_cell(row.cells, DURATION), row.where),
            details=details(row.cells),
        )
        for field, columns in TEXTS.items():
            setattr(record, field, first_cell(row.cells, columns))
        yield record


def first_cell(cells: Mapping[str, str], columns: Sequence[str]) -> str:
    """The first of these columns' cells that is not empty."""
    for column in columns:
        if column in cells and (text := cells[column].strip()):
            return text
    return ""


def details(cells: Mapping[str, str]) -> dict[str, str]:
    """Freesound's other fields, with numbers spelled plainly. A link must be a web address.

    >>> details({"bitdepth": "24.0", "samplerate": "44,100", "avg_rating": "4,5", "city": "Ede"})
    {'bitdepth': '24', 'avg_rating': '4.5', 'samplerate': '44100'}
    """
    found = {name: cells[name].strip() for name in WORDS if name in cells}
    for name in (*SMALL_NUMBERS, *LARGE_NUMBERS):
        text = cells.get(name, "").strip()
        value = number(text, grouped=name in LARGE_NUMBERS)
        if text.lower() not in _MISSING:
            found[name] = text if value is None else repr(value).removesuffix(".0")
    for name, columns in LINKS.items():
        found[name] = web_address(first_cell(cells, columns))
    return {name: text for name, text in found.items() if text}


def seconds(text: str, where: str) -> float | None:
    """A length of time, as a number of seconds or as a clock shows it.

    >>> seconds("0,525", ""), seconds("1:30", ""), seconds("5 s", ""), seconds("NA", "")
    (0.525, 90.0, 5.0, None)
    """
    if text.lower() in _MISSING:
        return None
    total = 0.0
    for part in text.lower().removesuffix("s").strip().split(":", 2):
        value = number(part, grouped=not _DECIMAL.fullmatch(part))
        if value is None:
            raise InputError(f"{where}: {text!r:.60} is not a number of seconds, such as 2.5.")
        total = total * 60 + value
    return total


def number(text: str, *, grouped: bool = False) -> float | None:
    """A number with a decimal point or comma. With `grouped`, 44,100 and 44.100 are thousands."""
    if grouped and (whole := _THOUSANDS.match(text)):
        text = whole[0].replace(whole[1], "") + text[whole.end() :]
    value = float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else math.inf
    return value if value < 1e15 else None


def _tags(cell: str, *, by_spaces: bool) -> list[str]:
    written_by_a_program = cell.startswith("[") and cell.endswith("]")
    cell = cell[1:-1] if written_by_a_program else cell
    parts = cell.split() if by_spaces else _TAG_SEPARATORS.split(cell)
    tags = (part.strip().strip("'\"" if written_by_a_program else "") for part in parts)
    return list(dict.fromkeys(filter(None, tags)))
