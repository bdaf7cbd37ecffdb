"""All that a participant reads, with a file here for each language."""

import tomllib
from functools import cache
from importlib.resources import files

from annotation.models import Study

FALLBACK = "en"


@cache
def languages() -> frozenset[str]:
    names = (file.name for file in files(__name__).iterdir())
    return frozenset(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def page_language(language: str) -> str:
    """The language that a study's pages are in: its own, if that has been translated."""
    return language if language in languages() else FALLBACK


@cache
def texts(language: str) -> dict[str, str]:
    """Each text by its name. Those that a translation lacks are in English."""
    return _read(FALLBACK) | _read(page_language(language))


def default_instructions(language: str) -> str:
    """What the VU Sound Corpus asked of its annotators (van Miltenburg et al. 2016, 2.2)."""
    return texts(language)["default_instructions"]


def default_consent(language: str) -> str:
    """A consent text for a researcher to start from."""
    return texts(language)["default_consent"]


def instructions(study: Study) -> str:
    return study.instructions or default_instructions(study.language)


def _read(language: str) -> dict[str, str]:
    return tomllib.loads(files(__name__).joinpath(f"{language}.toml").read_text("utf-8"))
