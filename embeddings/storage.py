"""A model as a folder of JSON and .npy files, and its vectors in word2vec format. No pickles."""

import json
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from scipy.sparse import issparse

from embeddings.arrays import unit
from embeddings.model import Model
from embeddings.sparse import Table
from embeddings.vocabulary import Vocabulary

MANIFEST = "model.json"
_SPARSE_PARTS = ("data", "indices", "indptr")


def save_model(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    saved: dict[int, str] = {}  # The index and the trained model share their largest parts.

    def store(value: Any, name: str) -> Any:
        if is_dataclass(value):
            return {
                f.name: store(getattr(value, f.name), f"{name}.{f.name}") for f in fields(value)
            }
        if issparse(value):
            parts = {part: store(getattr(value, part), f"{name}.{part}") for part in _SPARSE_PARTS}
            return parts | {"shape": [int(size) for size in value.shape]}
        if isinstance(value, np.ndarray):
            if id(value) not in saved:
                saved[id(value)] = f"{name}.npy"
                np.save(folder / saved[id(value)], value, allow_pickle=False)
            return saved[id(value)]
        if isinstance(value, list) and value and is_dataclass(value[0]):
            return [store(item, name) for item in value]
        return value

    (folder / MANIFEST).write_text(json.dumps(store(model, "model")))


def load_model(locate: Callable[[str], Path]) -> Model:
    """`locate` finds a saved file by name, as `folder.joinpath` does. Arrays stay on disk."""

    def restore(kind: Any, stored: Any) -> Any:
        if isinstance(kind, type) and is_dataclass(kind):
            hints = get_type_hints(kind)
            return kind(**{name: restore(hints[name], value) for name, value in stored.items()})
        if kind is Table:
            parts = tuple(array(stored[part]) for part in _SPARSE_PARTS)
            return Table(parts, shape=tuple(stored["shape"]))
        if get_origin(kind) is list and is_dataclass(item := get_args(kind)[0]):
            return [restore(item, value) for value in stored]
        return array(stored) if kind is not str and isinstance(stored, str) else stored

    def array(name: str) -> np.ndarray:
        return np.asarray(np.load(locate(name), mmap_mode="r", allow_pickle=False))

    model: Model = restore(Model, json.loads(locate(MANIFEST).read_text()))
    return model


def word2vec_lines(
    vocabulary: Vocabulary, keep: Callable[[str], bool] = lambda word: True
) -> Iterator[str]:
    """Unit vectors in word2vec's text format, the most widely used word first."""
    words, vectors = vocabulary.words, vocabulary.vectors
    order = np.argsort(-vocabulary.found_in, kind="stable")
    rows = [row for row in order.tolist() if vectors[row].any() and keep(words[row])]
    yield f"{len(rows)} {vectors.shape[1]}\n"
    line = "%s" + " %.6f" * vectors.shape[1] + "\n"
    for row in rows:
        yield line % (words[row], *unit(vectors[row]).tolist())
