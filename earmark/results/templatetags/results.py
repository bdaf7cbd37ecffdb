"""How the result pages write numbers, links and the steps of clustering."""

import re

from django import template
from django.utils.html import format_html

from crowdtruth.clustering import STEPS
from crowdtruth.corrections import CORRECTION_STEP
from crowdtruth.languages import find_language
from earmark.results.answers import STATES

register = template.Library()

WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
CREATIVE_COMMONS = re.compile(
    r"https?://(?:www\.)?creativecommons\.org/(?:licenses|publicdomain)/([\w+-]+)/([\d.]+)/?"
)


@register.filter
def link(address: str, text: str = "") -> str:
    """A link if this is a web address. Anything else, such as `javascript:`, stays text."""
    if not WEB_ADDRESS.fullmatch(address):
        return address
    return format_html('<a href="{}" rel="noreferrer">{}</a>', address, text or address)


@register.filter
def licence_name(licence: str) -> str:
    """A Creative Commons address as people write it, such as CC BY 3.0."""
    if match := CREATIVE_COMMONS.fullmatch(licence):
        return f"CC {match[1].upper()} {match[2]}".replace("CC ZERO", "CC0")
    return licence


@register.filter
def percent(share: float | None) -> str:
    return f"{share:.0%}" if isinstance(share, float) else "–"


@register.filter
def seconds(value: float | None) -> str:
    return f"{value:,.1f} s" if isinstance(value, float) else "–"


@register.filter
def explain(step: str) -> str:
    return "A researcher put it here." if step == CORRECTION_STEP else STEPS[step]


@register.filter
def language_label(code: str) -> str:
    return find_language(code).name


@register.filter
def state_label(state: str) -> str:
    return STATES[state]
