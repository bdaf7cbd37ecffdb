"""Getting deleted rows off the disk."""

import sqlite3
import time
from contextlib import closing

from django.db import connection

TRIES = 30
# Annotators cannot write while a try waits for readers, so it gives up soon.
WAIT_SECONDS = 0.1
PAUSE_SECONDS = 1.0


def flush_database() -> bool:
    """Empty SQLite's write-ahead log, which keeps old pages. False if readers would not let go.

    PostgreSQL's own vacuum does this in its own time.
    """
    if connection.vendor != "sqlite":
        return True
    with closing(sqlite3.connect(connection.settings_dict["NAME"], WAIT_SECONDS)) as database:
        for _ in range(TRIES):
            busy, *_pages = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not busy:
                return True
            time.sleep(PAUSE_SECONDS)
    return False
