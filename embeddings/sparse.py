"""Operations on sparse tables, such as which text holds which word."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from embeddings.arrays import Bools, Floats, Ints

Table: TypeAlias = csr_array


def table(rows: ArrayLike, columns: ArrayLike, values: ArrayLike, shape: tuple[int, int]) -> Table:
    """A table from its cells. Values that fall in one cell are added."""
    cells = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    filling = np.broadcast_to(np.asarray(values, np.float32), cells[0].shape)
    return csr_array((filling.copy(), cells), shape=shape)


def with_values(pattern: Table, values: ArrayLike) -> Table:
    """A table with the same cells filled, by other values."""
    data = np.asarray(values, np.float32)
    return csr_array((data, pattern.indices.copy(), pattern.indptr.copy()), shape=pattern.shape)


def present(counts: Table) -> Table:
    """One wherever there is a count."""
    return with_values(counts, counts.data > 0)


def row_of_each_cell(cells: Table) -> Ints:
    return np.repeat(np.arange(cells.shape[0]), np.diff(cells.indptr))


def scale_rows(cells: Table, factors: Floats | Bools) -> Table:
    return with_values(cells, cells.data * np.repeat(factors, np.diff(cells.indptr)))


def scale_columns(cells: Table, factors: Floats | Bools) -> Table:
    return with_values(cells, cells.data * factors[cells.indices])


def unit_rows(cells: Table, power: float = 1) -> Table:
    """Each row divided by its length, or by a power of its length."""
    squares = with_values(cells, cells.data**2).sum(axis=1)
    return scale_rows(cells, np.maximum(squares, 1e-12) ** (-power / 2))


def used_columns(cells: Table) -> tuple[Ints, Table]:
    """The columns that hold something, and the table narrowed to them."""
    used, narrowed = np.unique(cells.indices, return_inverse=True)
    parts = cells.data, narrowed.astype(np.int32), cells.indptr
    return used, csr_array(parts, shape=(cells.shape[0], len(used)))


def rows_with(cells: Table) -> Ints:
    """For each column, how many rows have it."""
    return np.bincount(cells.indices[cells.data > 0], minlength=cells.shape[1])


def rarity(found_in: Ints, among: int) -> Floats:
    """Inverse document frequency, kept above zero."""
    return np.log((among + 1) / (found_in + 0.5)).astype(np.float32)
