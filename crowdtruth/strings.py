"""Many strings in two arrays, so that one can be read from a file without the others."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import overload

import numpy as np
from numpy.typing import NDArray

from crowdtruth.arrays import Ints, offsets_of


@dataclass(frozen=True, eq=False)
class Strings(Sequence[str]):
    """An immutable sequence of strings.

    >>> ids = Strings.of(["bell", "café"])
    >>> ids[1], ids.find("café"), ids.find("dog")
    ('café', 1, None)
    """

    utf8: NDArray[np.uint8]
    offsets: Ints

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        encoded = [string.encode(errors="replace") for string in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets_of(lengths))

    def find(self, string: str) -> int | None:
        """The index of a string, by bisection: the strings must be sorted, as ids are."""
        at = bisect_left(self, string)
        return at if at < len(self) and self[at] == string else None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[at] for at in chosen]
        return self.utf8[self.offsets[chosen] : self.offsets[chosen + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        utf8 = self.utf8.tobytes()
        return (utf8[start:end].decode() for start, end in pairwise(self.offsets.tolist()))

    def __repr__(self) -> str:
        return f"Strings({self[:5]}, {len(self):,} in all)"


class Coder:
    """Turns a stream of strings into the distinct ones, sorted, and an index for each in turn."""

    def __init__(self) -> None:
        self._codes: defaultdict[str, int] = defaultdict(count().__next__)
        self._column = array("i")

    def add(self, string: str) -> None:
        self._column.append(self._codes[string])

    def finish(self) -> tuple[Strings, Ints]:
        names = sorted(self._codes)
        rank = np.empty(len(names), np.int32)
        rank[[self._codes[name] for name in names]] = np.arange(len(names))
        return Strings.of(names), rank[np.asarray(self._column)]
