"""Charts that have a line of text for each row: bars, and a table."""

from django.utils.text import Truncator

from earmark.results.dashboard.charts.canvas import Canvas
from earmark.results.dashboard.figure import Figure

HEAD, ROW, BARS = 22, 26, 10
# A few bars get thicker ones.
FEW, THICK_ROW = 5, 48
# The longest bar leaves room for its number, and a label must fit a phone.
LONGEST, LABEL_CHARACTERS = 0.84, 36
TEXT_COLUMN, CELL_CHARACTERS = 1.6, 22


def bars(canvas: Canvas, figure: Figure) -> float:
    named, measure = figure.columns[:2]
    shown, look = figure.shown[:BARS], f"soft-{figure.series}"
    most = 1 if measure.kind == "share" else max(row[1] for row in figure.rows) or 1
    pitch = THICK_ROW if len(figure.rows) <= FEW and named.kind == "text" else ROW
    canvas.text(0, 12, named.label, "caption")
    canvas.text(1, 12, measure.label, "caption", "end")
    for place, ((label, value, *_), link) in enumerate(shown):
        top, baseline = HEAD + place * pitch, HEAD + (place + 0.5) * pitch + 4.5
        with canvas.mark(f"{label}. {measure.label}: {measure.show(value)}", link):
            canvas.box(0, top, 1, pitch, "target")
            canvas.box(0, top + pitch * 0.07, LONGEST * value / most, pitch * 0.86, look)
            canvas.text(0, baseline, Truncator(label).chars(LABEL_CHARACTERS), "label", dx=8)
            canvas.text(1, baseline, measure.show(value), "strong", "end", dx=-2)
    return HEAD + len(shown) * pitch


def table(canvas: Canvas, figure: Figure) -> float:
    widths = [1 if column.numeric else TEXT_COLUMN for column in figure.columns]
    for number, column in enumerate(figure.columns):
        x = sum(widths[: number + column.numeric]) / sum(widths)
        at = "end" if column.numeric else "start"
        canvas.text(x, 12, column.label, "caption", at)
        for place, row in enumerate(figure.rows):
            text = Truncator(column.show(row[number])).chars(CELL_CHARACTERS)
            canvas.text(x, HEAD + place * ROW + 18, text, "label", at)
    for place in range(len(figure.rows)):
        canvas.line(0, HEAD + place * ROW, 1, HEAD + place * ROW, "rule")
    return HEAD + len(figure.rows) * ROW
