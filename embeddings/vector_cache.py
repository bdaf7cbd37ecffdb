"""Phrase vectors on disk, so that no phrase is embedded twice."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from embeddings.arrays import Floats, chunks

KEYS_PER_QUERY = 900  # Under the lowest limit that SQLite puts on a query's parameters.
BUSY_SECONDS = 120


class VectorCache:
    """One SQLite file for each model, which several processes can share.

    It holds a hash of each phrase and never the phrase.
    """

    def __init__(self, folder: Path, model: str) -> None:
        self.path = folder / f"{_digest(model).hex()}.sqlite3"

    def read(self, phrases: Sequence[str]) -> Iterator[tuple[list[int], Floats]]:
        """The positions of the phrases that are stored, with their vectors, in pieces."""
        with self._connection() as database:
            for part in chunks(len(phrases), KEYS_PER_QUERY):
                position = {_digest(phrases[i]): i for i in range(part.start, part.stop)}
                marks = ",".join("?" * len(position))
                query = f"SELECT key, vector FROM vectors WHERE key IN ({marks})"
                if rows := database.execute(query, list(position)).fetchall():
                    values = np.frombuffer(b"".join(vector for _, vector in rows), np.float32)
                    yield [position[key] for key, _ in rows], values.reshape(len(rows), -1)

    def write(self, phrases: Sequence[str], vectors: Floats) -> None:
        rows = zip(map(_digest, phrases), (vector.tobytes() for vector in vectors), strict=True)
        with self._connection() as database, database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level="IMMEDIATE")
        with closing(connection) as database:
            database.execute("PRAGMA page_size = 16384")  # Wastes little beside 1.5 kB rows.
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector)")
            yield database


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest()
