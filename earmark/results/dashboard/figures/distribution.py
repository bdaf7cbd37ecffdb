"""A histogram as a figure."""

from collections.abc import Callable
from dataclasses import replace

from crowdtruth.statistics.histogram import Histogram
from earmark.results.dashboard.figure import Column, Figure, Kind


def distribution(
    empty: Figure,
    spread: Histogram | None,
    summary: str,
    counts: str,
    kind: Kind,
    link: Callable[[float, float | None], str] | None = None,
) -> Figure:
    """Fill in a figure, if there are values. `summary` may use {count}, {mean} and {median}."""
    if spread is None:
        return empty
    statistics = {"count": spread.count, "mean": spread.mean, "median": spread.median}
    return replace(
        empty,
        chart="histogram",
        summary=summary.format(**statistics),
        columns=[Column("From", kind), Column("Below", kind), Column(counts)],
        rows=[[each.start, each.end, each.count] for each in spread.bins],
        links=[link(each.start, each.end) for each in spread.bins] if link else [],
        statistics={**statistics},
    )
