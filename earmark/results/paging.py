"""Tables that are sorted as arrays, and whose rows are made a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest

from crowdtruth.arrays import Bools, Floats, Ints
from earmark.listing import ROWS_PER_PAGE, Column, Listing

Row = TypeVar("Row")


@dataclass(frozen=True, eq=False)
class Ranking(Sequence[Row]):
    """The chosen rows by their values, with the unknown ones last either way.

    >>> values = np.array([2, np.nan, 5, 9])
    >>> Ranking(np.array([1, 1, 1, 0], bool), values, "-size", np.ndarray.tolist)[:5]
    [2, 0, 1]
    """

    chosen: Bools
    values: Floats
    sort: str
    load: Callable[[Ints], list[Row]]

    def __len__(self) -> int:
        return int(np.count_nonzero(self.chosen))

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        rows = np.flatnonzero(self.chosen)
        wanted = range(len(rows))[index]
        if isinstance(wanted, int):
            return self[wanted : wanted + 1][0]
        if not wanted:
            return []
        keys = self.values[rows] * (-1.0 if self.sort.startswith("-") else 1.0)
        keys[np.isnan(keys)] = np.inf
        # Only the rows from the page's first value to its last are sorted.
        first, last = np.partition(keys, [wanted[0], wanted[-1]])[[wanted[0], wanted[-1]]]
        near = np.flatnonzero((keys >= first) & (keys <= last))
        near = near[np.argsort(keys[near], kind="stable")]
        return self.load(rows[near[np.array(wanted) - np.count_nonzero(keys < first)]])


def table_of(request: HttpRequest, rows: Ranking[Any], columns: Sequence[Column]) -> Listing:
    """The page of `rows` that the request asks for."""
    page = Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    return Listing(page, columns, rows.sort)


def known(value: float) -> float | None:
    """A number from an array, with None for NaN."""
    return None if np.isnan(value) else float(value)
