"""A stored evaluation as text in cells, the same for the command and the page."""

from dataclasses import dataclass
from typing import Any

from embeddings.methods import METHODS


@dataclass(frozen=True)
class Cell:
    text: str
    best: bool


@dataclass(frozen=True)
class Line:
    method: str
    title: str
    cells: list[Cell]
    note: str


@dataclass(frozen=True)
class Board:
    title: str
    size: str
    columns: list[str]
    lines: list[Line]


def boards(result: dict[str, Any]) -> list[Board]:
    return [_board(comparison) for comparison in result["comparisons"]]


def _board(comparison: dict[str, Any]) -> Board:
    columns, rows = comparison["columns"], comparison["rows"]

    def cell(at: int, figure: dict[str, float] | None) -> Cell:
        if figure is None:
            return Cell("–", best=False)
        means = [
            row["figures"][at]["mean"] for row in rows if row["figures"] and row["figures"][at]
        ]
        best = min(means) if columns[at].endswith("rank") else max(means)
        places = 3 if columns[at].startswith("ρ") else 1
        text = f"{figure['mean']:.{places}f} ± {figure['spread']:.{places}f}"
        return Cell(text, figure["mean"] == best)

    lines = [
        Line(
            row["method"],
            METHODS[row["method"]],
            [cell(at, figure) for at, figure in enumerate(row["figures"])],
            row["note"],
        )
        for row in rows
    ]
    return Board(comparison["title"], comparison["size"], columns, lines)
