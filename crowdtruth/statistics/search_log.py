"""The terms in a search log: an export from Google Analytics or the like, or a plain list."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from crowdtruth.errors import InputError
from crowdtruth.keywords import SEPARATORS, split_keywords
from crowdtruth.tables import Table, read_table

MAX_BYTES = 20 * 2**20
TERM_COLUMNS = (
    *("search term", "search terms", "search_term", "searchterm", "search query", "top queries"),
    *("term", "terms", "query", "queries", "keyword", "keywords"),
)
# Google Analytics' rows for the searches that it does not list.
NOT_TERMS = frozenset({"(other)", "(not set)", "(not provided)"})

_NUMBER = re.compile(r"\d[\d,.'\s]*")


def read_search_terms(path: str | Path, name: str | None = None) -> frozenset[str]:
    """The distinct terms, lower-cased and tidied as keywords are. `name` is for messages."""
    name = name or str(path)
    if Path(path).is_file() and Path(path).stat().st_size > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 2**20} MB. Keep its commonest terms.")
    table = read_table(path, TERM_COLUMNS, name=name)
    terms = frozenset(", ".join(split_keywords(text)) for text in _texts(table)) - NOT_TERMS - {""}
    if not terms:
        raise InputError(f"{name} has no search terms.")
    return terms


def _texts(table: Table) -> Iterable[str]:
    if set(TERM_COLUMNS).intersection(table.columns):
        return _column(
            table.grid(table.header_row), table.columns.index(table.column(*TERM_COLUMNS))
        )
    rows = [cells for cells in table.grid(0) if _filled(cells) and not cells[0].startswith("#")]
    wide = [cells for cells in rows if len(_filled(cells)) > 1]
    if len(rows) == 1 or 2 * len(wide) <= len(rows):
        return (text for cells in rows for cell in cells for text in SEPARATORS.split(cell))
    # Terms and their counts, with no header or with one in another language.
    if 2 * sum(_has_number(cells[1:2]) and not _has_number(cells[:1]) for cells in wide) < len(
        wide
    ):
        table.column("Search term")
    return _column(table.grid(table.header_row - _has_number(table.columns)), 0)


def _column(rows: Iterable[list[str]], column: int) -> Iterator[str]:
    """A column's cells, down to the header of a second table."""
    counted = after_gap = False
    for cells in rows:
        if not _filled(cells) or (after_gap and cells[0].startswith("#")):
            after_gap = True
            continue
        if counted and after_gap and len(_filled(cells)) > 1 and not _has_number(cells):
            return
        counted, after_gap = counted or _has_number(cells), False
        yield from cells[column : column + 1]


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _has_number(cells: Iterable[str]) -> bool:
    return any(_NUMBER.fullmatch(cell.strip()) for cell in cells)
