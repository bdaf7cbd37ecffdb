"""A figure's chart and table in a template."""

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from earmark.results.dashboard.charts import inline_svg
from earmark.results.dashboard.figure import Figure

register = template.Library()
register.filter("chart", inline_svg)


@register.filter
def table(figure: Figure) -> SafeString:
    """The figure's numbers. The first cell names its row."""
    first, *others = figure.columns
    head = format_html_join(
        "",
        '<th scope="col" class="{}">{}</th>',
        [("", first.label), *(("number" * each.numeric, each.label) for each in others)],
    )
    rows = []
    for (name, *cells), link in figure.shown:
        label = format_html('<a href="{}">{}</a>' if link else "{1}", link, first.show(name))
        shown = [("number" * c.numeric, c.show(v)) for c, v in zip(others, cells, strict=True)]
        rows.append((label, format_html_join("", '<td class="{}">{}</td>', shown)))
    return format_html(
        '<div class="table" role="group" aria-label="{}" tabindex="0">'
        "<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>",
        f"Numbers: {figure.title}",
        head,
        format_html_join("", '<tr><th scope="row">{}</th>{}</tr>', rows),
    )


@register.filter
def share(value: float) -> str:
    return f"{value:.0%}"
