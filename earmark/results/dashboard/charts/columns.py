"""Upright bars, each with its number above it."""

from earmark.results.dashboard.charts.canvas import Canvas, brief
from earmark.results.dashboard.figure import Figure

TOP, BASE, HEIGHT = 40, 230, 270
# Room for the labels at the two ends of the axis.
SIDE = 0.015


def histogram(canvas: Canvas, figure: Figure) -> float:
    most = max(row[2] for row in figure.rows)
    width = (1 - 2 * SIDE) / len(figure.rows)
    counted = figure.columns[2].label
    canvas.text(0, 12, counted, "caption")
    for place, ((start, end, count), link) in enumerate(figure.shown):
        left = SIDE + place * width
        span = f"{start:g} or more" if end is None else f"from {start:g}, below {end:g}"
        if count:
            height = max(2, (BASE - TOP) * count / most)
            with canvas.mark(f"{figure.axis} {span}. {counted}: {count:,}", link):
                canvas.box(left, TOP - 18, width, BASE - TOP + 18, "target")
                canvas.box(left + width * 0.05, BASE - height, width * 0.9, height, "solid")
                canvas.text(left + width / 2, BASE - height - 5, brief(count), "value", "middle")
        open_ended = end is None and figure.columns[0].kind != "score"
        canvas.text(left, BASE + 16, brief(start) + "+" * open_ended, "tick", "middle")
    if figure.columns[0].kind == "score":
        canvas.text(1 - SIDE, BASE + 16, "1", "tick", "middle")
    canvas.line(0, BASE, 1, BASE, "axis")
    canvas.text(0.5, HEIGHT - 4, figure.axis, "caption", "middle")
    return HEIGHT


def means(canvas: Canvas, figure: Figure) -> float:
    most = max(row[3] or row[1] for row in figure.rows)
    width, measure = 1 / len(figure.rows), figure.columns[1]
    canvas.text(0, 12, f"{measure.label}, with its 95% interval", "caption")

    def y(value: float) -> float:
        return BASE - (BASE - TOP) * max(0, value) / (most or 1)

    for place, ((group, mean, low, high, *_), link) in enumerate(figure.shown):
        middle = (place + 0.5) * width
        with canvas.mark(f"{group}. {measure.label}: {measure.show(mean)}", link):
            canvas.box(middle - width / 2, TOP - 18, width, BASE - TOP + 18, "target")
            canvas.box(middle - width * 0.3, y(mean), width * 0.6, BASE - y(mean), "soft-0")
            canvas.line(middle - width * 0.3, y(mean), middle + width * 0.3, y(mean), "series-0")
            if high is not None:
                canvas.line(middle, y(low), middle, y(high), "whisker")
                for end in (low, high):
                    canvas.line(middle - 0.012, y(end), middle + 0.012, y(end), "whisker")
            canvas.text(middle, y(high or mean) - 6, measure.show(mean), "strong", "middle")
        canvas.text(middle, BASE + 16, group, "caption", "middle")
    canvas.line(0, BASE, 1, BASE, "axis")
    canvas.text(0.5, HEIGHT - 4, figure.axis, "caption", "middle")
    return HEIGHT
