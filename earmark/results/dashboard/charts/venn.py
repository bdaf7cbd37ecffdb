"""A Venn diagram of two or three sets. It fits a phone, and its areas are not to scale."""

from dataclasses import dataclass

from earmark.results.dashboard.charts.canvas import Canvas, element
from earmark.results.dashboard.figure import Figure

Point = tuple[int, int]
RADIUS = 88


@dataclass(frozen=True)
class Layout:
    """Pixels from the middle of the top edge. A region is named by the circles that it is in."""

    centres: list[Point]
    names: list[Point]
    regions: dict[tuple[int, ...], Point]
    height: int


LAYOUTS = {
    2: Layout(
        centres=[(-50, 114), (50, 114)],
        names=[(-62, 15), (62, 15)],
        regions={(1, 0): (-86, 118), (0, 1): (86, 118), (1, 1): (0, 118)},
        height=206,
    ),
    3: Layout(
        centres=[(-50, 114), (50, 114), (0, 198)],
        names=[(-62, 15), (62, 15), (0, 305)],
        regions={
            (1, 0, 0): (-88, 98),
            (0, 1, 0): (88, 98),
            (0, 0, 1): (0, 244),
            (1, 1, 0): (0, 88),
            (1, 0, 1): (-54, 178),
            (0, 1, 1): (54, 178),
            (1, 1, 1): (0, 146),
        },
        height=310,
    ),
}


def venn(canvas: Canvas, figure: Figure) -> float:
    sets = figure.columns[2:]
    layout = LAYOUTS[len(sets)]
    circles = Canvas(canvas.width)
    for number, (x, y) in enumerate(layout.centres):
        circles.shape("circle", f"series-{number}", cx=x, cy=y, r=RADIUS, fill_opacity=0.14)
    canvas.add(element("svg", circles.markup, x=canvas.x(0.5), overflow="visible"))
    for column, (x, y) in zip(sets, layout.names, strict=True):
        canvas.text(0.5, y, column.label, "label", "middle", dx=x)
    for name, count, *inside in figure.rows:
        x, y = layout.regions[tuple(inside)]
        with canvas.mark(f"{name}: {count:,}"):
            canvas.text(0.5, y, f"{count:,}", "strong", "middle", dx=x)
    return layout.height
