"""Keeps text from being run as a formula by a spreadsheet, in a way that can be undone."""

import re

# Apostrophes in front count too, so that text which already looks guarded survives `unguard`.
_FORMULA = re.compile(r"'*(?!-\d+(?:\.\d+)?\Z)\s*[=+\-@]")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would evaluate.

    >>> guard("=1+1"), guard("-5"), guard("dog")
    ("'=1+1", '-5', 'dog')
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """The text that `guard` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
