"""Lines over a grid that starts at 0."""

import math
from itertools import pairwise

from crowdtruth.statistics.histogram import round_step
from earmark.results.dashboard.charts.canvas import Canvas, brief
from earmark.results.dashboard.figure import Figure

LEFT, RIGHT, BASE, HEIGHT = 0.12, 0.96, 230, 270
LEGEND_LINE = 18
# Up to this many points, each has a dot and its own place on the axis.
FEW = 12


def lines(canvas: Canvas, figure: Figure) -> float:
    across, *series = figure.columns
    first, last = figure.rows[0][0], figure.rows[-1][0]
    most = max(value for row in figure.rows for value in row[1:] if value is not None)
    step = round_step(max(most / 5, 1 if series[0].kind == "count" else 0.01))
    levels = max(1, math.ceil(most / step - 1e-9))
    top = len(series) * LEGEND_LINE + 24

    def x(value: float) -> float:
        return float(LEFT + (RIGHT - LEFT) * (value - first) / (last - first))

    def y(value: float) -> float:
        return BASE - (BASE - top) * value / (levels * step)

    for level in (n * step for n in range(levels + 1)):
        canvas.line(0, y(level), 1, y(level), "rule" if level else "axis")
        label = f"{level:.0%}" if series[0].kind == "share" else brief(level, levels * step)
        canvas.text(0, y(level) - 4, label, "tick")
    few = len(figure.rows) <= FEW
    stride = int(round_step(max(1, (last - first) / (FEW if few else 6))))
    for tick in range(math.ceil(first / stride) * stride, last + 1, stride):
        canvas.text(x(tick), BASE + 16, brief(tick, last), "tick", "middle")
    canvas.text(0.5, HEIGHT - 4, across.label, "caption", "middle")

    for number, column in enumerate(series):
        look = f"series-{number}"
        # Dashes tell the lines apart in grey print too.
        pen = {"stroke_width": 2.25, "stroke_dasharray": "5 4" if number else "none"}
        canvas.shape("line", look, x1=0, x2=22, y1=(at := 8 + number * LEGEND_LINE), y2=at, **pen)
        canvas.text(0, at + 4, column.label, "caption", dx=28)
        points = [(row[0], row[number + 1]) for row in figure.rows if row[number + 1] is not None]
        for (x1, y1), (x2, y2) in pairwise(points):
            canvas.line(x(x1), y(y1), x(x2), y(y2), look, **pen)
        for place, value in points if few else points[-1:]:
            with canvas.mark(f"{across.label}: {place:,}. {column.label}: {column.show(value)}"):
                canvas.shape("circle", look, cx=canvas.x(x(place)), cy=y(value), r=3)
    return HEIGHT
