"""Declaring a function as a kind of job."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Kind:
    """A function `f(work, **arguments)`, whose arguments and result are JSON.

    A job that is killed starts again from the top, so the function must be safe to repeat.
    """

    function: Callable[..., Any]
    title: str
    lane: str

    @property
    def name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"


def job(title: str, lane: str = "") -> Callable[[Callable[..., Any]], Kind]:
    """Declares a kind of job. A study runs one job of a `lane` at a time."""
    return lambda function: Kind(function, title, lane)
