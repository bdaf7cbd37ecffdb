"""A figure as SVG: fluid in a page, or at a fixed width in a file."""

from textwrap import wrap

from django.utils.safestring import SafeString, mark_safe

from earmark.results.dashboard.charts import columns, lines, rows, venn
from earmark.results.dashboard.charts.canvas import Canvas, element, escaped
from earmark.results.dashboard.figure import Figure

DRAWERS = {
    "histogram": columns.histogram,
    "means": columns.means,
    "lines": lines.lines,
    "bars": rows.bars,
    "table": rows.table,
    "venn": venn.venn,
}
FILE_WIDTH, MARGIN, LINE, CHARACTERS_A_LINE = 640, 24, 18, 92


def inline_svg(figure: Figure) -> SafeString:
    """The chart for a page. It takes the page's width and colours, and its text keeps its size."""
    canvas = Canvas(None)
    height = DRAWERS[figure.chart](canvas, figure)
    # The parts of an image are hidden from screen readers, which must reach the links.
    role = "group" if figure.links else "img"
    label = f"{figure.title}. {figure.summary}"
    return mark_safe(
        element("svg", canvas.markup, class_="chart", height=height, role=role, aria_label=label)
    )


def svg_file(figure: Figure, source: str) -> str:
    """The chart under its title and summary, in plain SVG that any editor reads."""
    chart, frame = Canvas(FILE_WIDTH), Canvas(FILE_WIDTH)
    height = DRAWERS[figure.chart](chart, figure)
    frame.text(0, 16, figure.title, "strong", font_size=17)
    summary = [
        line for part in figure.summary.splitlines() for line in wrap(part, CHARACTERS_A_LINE)
    ]
    for number, line in enumerate(summary):
        frame.text(0, 40 + number * LINE, line, "label")
    top = 40 + len(summary) * LINE
    frame.add(element("g", chart.markup, transform=f"translate(0 {top})"))
    frame.text(0, top + height + 24, source, "tick")
    size = {"width": FILE_WIDTH + 2 * MARGIN, "height": top + height + 24 + 2 * MARGIN}
    return element(
        "svg",
        element("title", escaped(figure.title))
        + element("desc", escaped(f"{figure.summary} {figure.method}"))
        + element("rect", fill="#fff", **size)
        + element("g", frame.markup, transform=f"translate({MARGIN} {MARGIN})"),
        xmlns="http://www.w3.org/2000/svg",
        viewBox="0 0 {width} {height}".format(**size),
        role="img",
        font_family="Helvetica, Arial, sans-serif",
        **size,
    )
