"""Files of Foley pairs and of scored word pairs, for the evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crowdtruth.errors import InputError
from crowdtruth.tables import Table, read_table
from earmark.corpus.metadata import number

SEEDS = 5
MAX_SEEDS = 20
MAX_PAIRS = 20_000
FOLEY_COLUMNS = (("target", "sound"), ("technique", "foley"))
WORD_COLUMNS = (("word1",), ("word2",), ("score", "similarity", "simlex999", "human (mean)"))


@dataclass(frozen=True)
class PairFile:
    path: Path
    name: str


def plan_of(seeds: int, foley: PairFile | None, word_pairs: Sequence[PairFile]) -> dict[str, Any]:
    """The arguments of the evaluation job."""
    if len({file.name for file in word_pairs}) < len(word_pairs):
        raise InputError("Two files of word pairs have the same name. Rename one.")
    return {
        "seeds": seeds,
        "foley": [cells for _, _, cells in _rows(foley, FOLEY_COLUMNS)] if foley else [],
        "word_pairs": {file.name: list(_word_pairs(file)) for file in word_pairs},
    }


def _word_pairs(file: PairFile) -> Iterator[tuple[str, str, float]]:
    for table, row, (first, second, score) in _rows(file, WORD_COLUMNS):
        if (value := number(score.removeprefix("-"))) is None:
            raise table.error(row, f"the score “{score[:50]}” is not a number.")
        yield first, second, -value if score.startswith("-") else value


def _rows(
    file: PairFile, wanted: Sequence[Sequence[str]]
) -> Iterator[tuple[Table, int, list[str]]]:
    table = read_table(file.path, [name for names in wanted for name in names], name=file.name)
    columns = [table.column(*names) for names in wanted]
    count = 0
    for count, row in enumerate(table, 1):
        cells = [row.cells[column].replace("\0", "").strip() for column in columns]
        if not all(cells):
            raise table.error(row.number, f"“{columns[cells.index('')]}” is empty.")
        if count > MAX_PAIRS:
            raise InputError(f"{file.name} has more than {MAX_PAIRS:,} pairs.")
        yield table, row.number, cells
    if not count:
        raise InputError(f"{file.name} has no pairs.")
