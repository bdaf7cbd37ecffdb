"""Writing many rows while annotators keep working."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import connection

from annotation.models import Study

# With chunks this small no submit waits long for its turn. SQLite has one writer, and those who
# wait for it only poll, so there they also need a pause.
CHUNK = 500
PAUSE_SECONDS = 0.05
# With no study open nobody is waiting, and fewer commits are faster.
QUIET_CHUNK = 5000

Row = TypeVar("Row")


def in_chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """`rows` in lists, each to be written in a transaction of its own."""
    remaining = iter(rows)
    pause = 0.0
    while True:
        shared = Study.objects.filter(state=Study.State.OPEN).exists()
        chunk = list(islice(remaining, CHUNK if shared else QUIET_CHUNK))
        if not chunk:
            return
        time.sleep(pause)
        yield chunk
        pause = PAUSE_SECONDS if shared and connection.vendor == "sqlite" else 0.0
