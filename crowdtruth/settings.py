"""The methods of an analysis."""

from dataclasses import dataclass

from crowdtruth.errors import InputError
from crowdtruth.languages import find_language

METHODS = ("default", "paper", "none")


@dataclass(frozen=True)
class Settings:
    """How to filter spam and cluster keywords, each one of `METHODS`, and in which language."""

    spam: str = "default"
    clustering: str = "default"
    language: str = "en"

    def __post_init__(self) -> None:
        for step, method in (("Spam filtering", self.spam), ("Clustering", self.clustering)):
            if method not in METHODS:
                raise InputError(f"{step} is one of {', '.join(METHODS)}; {method!r} is not known.")
        find_language(self.language)
