"""Rows to CSV, to be saved as UTF-8."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from crowdtruth.tables.formulas import guard

Cell = str | int | float | bool | None

ROWS_PER_CHUNK = 2000
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def csv_chunks(rows: Iterable[Iterable[Cell]]) -> Iterator[str]:
    """CSV text, a piece at a time. The first row is the header.

    Numbers keep full precision, booleans are 0 or 1, and None and NaN are empty. Text is
    guarded against formulas, and its control characters become spaces.

    >>> "".join(csv_chunks([["tag", "uas", "kept"], ["=bang", float("nan"), True]])).split()
    ['tag,uas,kept', "'=bang,,1"]
    """
    remaining = iter(rows)
    while True:
        text = io.StringIO()
        csv.writer(text).writerows(map(_spell, row) for row in islice(remaining, ROWS_PER_CHUNK))
        if not text.tell():
            return
        yield text.getvalue()


def write_csv(path: Path, rows: Iterable[Iterable[Cell]]) -> None:
    """Write `csv_chunks(rows)` to a file."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_chunks(rows))


def _spell(cell: Cell) -> str:
    if isinstance(cell, str):
        return guard(cell if cell.isprintable() else _CONTROL.sub(" ", cell))
    if cell is None or cell != cell:
        return ""
    return str(int(cell) if isinstance(cell, bool) else cell)
