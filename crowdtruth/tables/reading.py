"""Tables as people save them: CSV with any separator, TSV and xlsx, read as text."""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from crowdtruth.errors import InputError
from crowdtruth.tables.formulas import unguard
from crowdtruth.tables.grids import Grid, grids

# How far down the header may stand, below titles and comments.
MAX_HEADER_ROW = 100
MAX_COLUMNS = 2000
# What a row that adds up the rows above it is called.
TOTALS = frozenset({"total", "totals", "grand total", "sum"})


@dataclass(frozen=True, slots=True)
class Row:
    """A row's number, as a spreadsheet shows it, and its cells by column name."""

    number: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    """A table in a file. Each pass over it streams the file anew."""

    name: str
    columns: tuple[str, ...]
    header_row: int
    grid: Grid

    def __iter__(self) -> Iterator[Row]:
        for number, cells in self.lists():
            yield Row(number, dict(zip(self.columns, cells, strict=True)))

    def lists(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's number and its cells, in the order of `columns`."""
        width = len(self.columns)
        for number, cells in enumerate(self.grid(self.header_row), self.header_row + 1):
            joined = "".join(cells)
            if not joined.strip():
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise self.error(
                        number,
                        f"it has {len(cells)} cells, but the header has {width}. Put quotation "
                        "marks around a cell that holds the separator, and name every column.",
                    )
                cells = cells[:width] + [""] * (width - len(cells))
            if column_name(cells[-1]) == self.columns[-1] and _names(cells) == self.columns:
                continue  # Files that were pasted together repeat their header.
            if "'" in joined:
                cells = [unguard(cell) for cell in cells]
            yield number, cells

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the file, the row and the cause."""
        return InputError(f"{self.name}, row {row}: {cause}")

    def column(self, *names: str) -> str:
        """The first of these columns that the table has. It must have one."""
        for name in map(column_name, names):
            if name in self.columns:
                return name
        wanted = " or ".join(f"“{name}”" for name in names)
        raise self.error(self.header_row, f"there is no column {wanted}. {self.listing}")

    @property
    def listing(self) -> str:
        """A sentence that lists the columns, for error messages."""
        return f"The columns are: {', '.join(filter(None, self.columns))!r:.1500}."


def read_table(path: str | Path, expect: Collection[str] = (), *, name: str | None = None) -> Table:
    """Find the table in a file.

    The header is the row that holds most of the column names in `expect`, under whichever
    separator or on whichever sheet; failing that, the first of the widest rows. Column names are
    lower-cased and trimmed; cells are left as they are. Empty rows are skipped. `name` stands for
    the file in messages.
    """
    name = name or str(path)
    expected = {column_name(column) for column in expect}
    best, table = (0, 0), None
    for grid in grids(Path(path), name):
        with closing(grid(None)) as records:
            rows = [_names(cells) for cells in islice(records, MAX_HEADER_ROW)]
        for number, columns in _headers(rows, expected):
            merit = (len(expected.intersection(columns)), sum(map(bool, columns)))
            if merit > best:
                best, table = merit, Table(name, columns, number, grid)
    if table is None:
        raise InputError(f"{name} is empty.")
    if len(table.columns) > MAX_COLUMNS:
        raise table.error(table.header_row, f"there are more than {MAX_COLUMNS:,} columns.")
    for column in sorted(expected):
        if table.columns.count(column) > 1:
            raise table.error(table.header_row, f"two columns are named “{column}”.")
    return table


def column_name(cell: str) -> str:
    """A header cell without its letter case and stray spaces.

    >>> column_name(" Search  Term ")
    'search term'
    """
    return " ".join(cell.replace("\ufeff", "").lower().split()).strip('"')


def _names(cells: list[str]) -> tuple[str, ...]:
    names = [column_name(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return tuple(names)


def _headers(
    rows: list[tuple[str, ...]], expected: set[str]
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The rows that could be the header, with their numbers.

    One expected name is weak evidence, since “sound” is also a keyword: it counts only in a row
    that has none as wide above it.
    """
    widest = 0
    for number, columns in enumerate(rows, 1):
        found = len(expected.intersection(columns))
        width = sum(map(bool, columns))
        if not found and (not width or columns[0].startswith(("#", "sep="))):
            continue
        if found > 1 or width > widest or (found and len(columns) == widest == 1):
            yield number, columns
        widest = max(widest, width)
