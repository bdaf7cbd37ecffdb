"""Nested dataclasses of arrays in one file, which is mapped into memory rather than read.

The file is a signature, the length of a JSON header, the header, and the arrays' bytes. Opening
it takes the same time at any size, and nothing in it is ever run as code.
"""

import json
import mmap
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from crowdtruth.errors import InputError

SIGNATURE = b"earmark1"
ALIGNMENT = 8

T = TypeVar("T")


def save_arrays(path: Path, value: object) -> None:
    """Write a dataclass whose fields are flat arrays, such dataclasses, or JSON values."""
    arrays: list[NDArray[Any]] = []
    header = json.dumps(_describe(value, arrays)).encode()
    header = header.ljust(_aligned(len(header)))
    with path.open("wb") as file:
        file.write(SIGNATURE + len(header).to_bytes(8, "little") + header)
        for array in arrays:
            file.write(np.ascontiguousarray(array).data)
            file.write(bytes(_aligned(array.nbytes) - array.nbytes))


def load_arrays(path: Path, kind: type[T]) -> T:
    """The dataclass that was saved. Its arrays are read-only, and paged in as they are used."""
    try:
        with path.open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if data[:8] != SIGNATURE:
            raise ValueError("wrong signature")
        start = 16 + int.from_bytes(data[8:16], "little")
        value: T = _build(kind, json.loads(bytes(data[16:start])), data[start:])
    except (ValueError, KeyError) as error:
        raise InputError(
            f"{path} is not a saved {kind.__name__.lower()}, or is cut short."
        ) from error
    return value


def _describe(value: Any, arrays: list[NDArray[Any]]) -> Any:
    if is_dataclass(value):
        return {part.name: _describe(getattr(value, part.name), arrays) for part in fields(value)}
    if isinstance(value, np.ndarray):
        offset = sum(_aligned(array.nbytes) for array in arrays)
        arrays.append(value)
        return {"dtype": value.dtype.str, "count": len(value), "offset": offset}
    return value


def _build(kind: Any, described: Any, data: memoryview) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        parts = _field_types(kind).items()
        return kind(**{name: _build(part, described[name], data) for name, part in parts})
    if isinstance(described, dict):
        return np.frombuffer(data, **described)
    return tuple(described) if isinstance(described, list) else described


@cache
def _field_types(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT
