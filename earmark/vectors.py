"""This installation's text vectors."""

import os

from earmark.home import home
from embeddings.text_vectors import TextVectors, load_text_vectors


def text_vectors(source: str | None = None) -> TextVectors:
    """The vectors in `source`, else those in `EARMARK_VECTORS`, else the default model."""
    return load_text_vectors(source or os.environ.get("EARMARK_VECTORS") or None, home() / "cache")
