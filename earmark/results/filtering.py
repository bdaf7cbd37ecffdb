"""What the filters of sounds and of annotators share."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django import forms

from crowdtruth.arrays import Bools, Floats
from crowdtruth.errors import InputError

# The longest answer that an import takes, so that any keyword can be asked for.
MAX_TEXT = 5000
BOUNDS = {
    "min": ("at least", operator.ge),
    "max": ("at most", operator.le),
    "below": ("below", operator.lt),
}


@dataclass(frozen=True)
class Condition:
    words: str
    query_without: str


def text_field(label: str, help_text: str, *, exact: bool = False) -> forms.CharField:
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=MAX_TEXT, strip=not exact
    )


class Filter(forms.Form):
    """A query string. For each of `ranges` it takes `NAME_min`, `NAME_max` and `NAME_below`."""

    ranges: dict[str, str] = {}

    def __init__(self, query: Mapping[str, Any]) -> None:
        super().__init__(query)
        for name, label in self.ranges.items():
            for bound, (words, _) in BOUNDS.items():
                self.fields[f"{name}_{bound}"] = forms.FloatField(
                    label=f"{label} {words}", required=False
                )

    def conditions(self) -> dict[str, Any]:
        """The fields that are filled in. If there are none, everything matches."""
        for name, errors in self.errors.items():
            raise InputError(f"The filter “{self.fields[name].label}” is not right. {errors[0]}")
        return {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}

    def active(self) -> list[Condition]:
        """The conditions in words, each with the query string that drops it."""
        given = self.conditions()
        return [
            Condition(
                f"{self.fields[name].label} {self._in_words(name, value)}",
                urlencode({other: self.data[other] for other in given if other != name}),
            )
            for name, value in given.items()
        ]

    def query(self) -> str:
        """The query string of the conditions alone."""
        return urlencode({name: self.data[name] for name in self.conditions()})

    def _in_words(self, name: str, value: str | float) -> str:
        if isinstance(value, float):
            return f"{value:g}"
        choices = dict(getattr(self.fields[name], "choices", ()))
        return choices[value].lower() if choices else f"“{value}”"

    def within_ranges(self, numbers: Callable[[str], Floats], size: int) -> Bools:
        """Whether each row's numbers are within the bounds. An unknown number is within none."""
        given, chosen = self.conditions(), np.ones(size, bool)
        for name in self.ranges:
            for bound, (_, compare) in BOUNDS.items():
                if f"{name}_{bound}" in given:
                    chosen &= compare(numbers(name), given[f"{name}_{bound}"])
        return chosen
