"""Vectors for words and phrases, learned from text alone: where every trained model starts."""

import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from embeddings import text_encoders as encoders
from embeddings.arrays import Floats, chunks
from embeddings.errors import InputError
from embeddings.vector_cache import VectorCache

Encoder = Callable[[Sequence[str]], Floats]

PHRASES_PER_WRITE = 8192  # An interrupted run keeps all but this many of the phrases it embedded.


class TextVectors:
    """Call it with phrases to get a unit row for each, or a row of zeros for an unknown one.

    The model is loaded when a phrase is first missing from the cache.
    """

    def __init__(
        self, name: str, identity: str, load: Callable[[], Encoder], cache: Path | None = None
    ) -> None:
        self.name = name
        self.identity = identity  # Differs whenever the vectors may, as when the file is replaced.
        self._load = load
        self._cache = VectorCache(cache, identity) if cache else None
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()

    def __call__(self, phrases: Sequence[str]) -> Floats:
        if len(phrases) == 0:
            return self([""])[:0]
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(phrase, len(numbers)) for phrase in phrases]
        vectors = np.empty((0, 0), np.float32)
        for positions, found in self._pieces(list(numbers)):
            if not vectors.size:
                vectors = np.empty((len(numbers), found.shape[1]), np.float32)
            vectors[positions] = found
        return vectors if len(numbers) == len(rows) else vectors[rows]

    def _pieces(self, phrases: list[str]) -> Iterator[tuple[list[int], Floats]]:
        cached = np.zeros(len(phrases), bool)
        if self._cache:
            for positions, vectors in self._cache.read(phrases):
                cached[positions] = True
                yield positions, vectors
        missing = sorted(np.flatnonzero(~cached).tolist(), key=lambda i: len(phrases[i]))
        for part in chunks(len(missing), PHRASES_PER_WRITE):
            batch = [phrases[i] for i in missing[part]]
            vectors = self._loaded()(batch)
            if self._cache:
                self._cache.write(batch, vectors)
            yield missing[part], vectors

    def _loaded(self) -> Encoder:
        with self._loading:
            if self._encoder is None:
                self._encoder = self._load()
            return self._encoder


def load_text_vectors(source: str | None = None, cache: Path | None = None) -> TextVectors:
    """Text vectors from `source`, remembered in the folder `cache` if one is given.

    `source` is nothing, for all-MiniLM-L6-v2 from the Hugging Face hub; a folder that holds that
    model; or a file in word2vec format, text or binary.
    """
    if not source:
        name = identity = encoders.HUB_MODEL
        load: Callable[[], Encoder] = _from_hub
    else:
        path = Path(source).expanduser().resolve()
        weights, load = _on_disk(path)
        stat = weights.stat()
        name, identity = path.name, f"{weights} {stat.st_size} {stat.st_mtime_ns}"
    return TextVectors(name, identity, load, cache)


def _from_hub() -> Encoder:
    tokenizer = encoders.hub_file(encoders.TOKENIZER_FILE)
    return encoders.SentenceEncoder(encoders.hub_file(encoders.NETWORK_FILE), tokenizer)


def _on_disk(path: Path) -> tuple[Path, Callable[[], Encoder]]:
    """The file that holds the weights, and how to load them."""
    if path.is_file():
        return path, lambda: encoders.WordEncoder(path)
    tokenizer = path / encoders.TOKENIZER_FILE
    networks = (path / encoders.NETWORK_FILE, path / "model.onnx")
    network = next((file for file in networks if file.is_file()), None)
    if network is None or not tokenizer.is_file():
        raise InputError(f"There are no text vectors at {path}. {encoders.HOW_TO_SUPPLY}")
    return network, lambda: encoders.SentenceEncoder(network, tokenizer)
