"""Files whose content is made while it is written, and a zip of such files."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

# Large enough that a server does not send a packet for each line.
CHUNK_SIZE = 2**18


@dataclass(frozen=True)
class File:
    """Its chunks must be read to the end before the next file is asked for."""

    name: str
    chunks: Iterable[bytes]
    compressible: bool = True


def encoded(pieces: Iterable[str]) -> Iterator[bytes]:
    """Text as UTF-8, in chunks."""
    waiting: list[str] = []
    size = 0
    for piece in pieces:
        waiting.append(piece)
        size += len(piece)
        if size >= CHUNK_SIZE:
            yield "".join(waiting).encode()
            waiting, size = [], 0
    yield "".join(waiting).encode()


def zipped(files: Iterable[File]) -> Iterator[bytes]:
    """A zip of any size, in chunks."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            # The quickest level, so that the zip keeps up with the tables; audio is only wrapped.
            archive.compresslevel = int(file.compressible)
            with archive.open(file.name, "w", force_zip64=True) as entry:
                for chunk in file.chunks:
                    entry.write(chunk)
                    yield pipe.take()
    yield pipe.take()


class _Pipe(io.RawIOBase):
    """It cannot seek, so `zipfile` never goes back to what has been taken."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, chunk: Any) -> int:
        self._chunks.append(bytes(chunk))
        return len(chunk)

    def take(self) -> bytes:
        taken, self._chunks = b"".join(self._chunks), []
        return taken
