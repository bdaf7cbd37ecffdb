"""Jobs without Celery: `serve` keeps the clock, and starts a child process when there is work."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error, close_old_connections

from earmark.jobs import queue, scheduler

logger = logging.getLogger(__name__)

# Two, so that a long training does not hold up an import.
MAX_CHILDREN = 2
POLL_SECONDS = 0.5


@contextmanager
def local_workers() -> Iterator[None]:
    stop = threading.Event()
    watcher = threading.Thread(target=_watch, args=[stop], daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()


def _watch(stop: threading.Event) -> None:
    children: list[subprocess.Popen[bytes]] = []
    next_tick = 0.0
    while not stop.wait(POLL_SECONDS):
        children = [child for child in children if child.poll() is None]
        if time.monotonic() >= next_tick:
            scheduler.tick()
            next_tick = time.monotonic() + scheduler.TICK_SECONDS
        try:
            if len(children) < MAX_CHILDREN and queue.claimable().exists():
                children.append(_start_child())
        except (Error, OSError) as error:
            logger.error("Jobs cannot be started: %s", error)
            close_old_connections()
    for child in children:
        child.terminate()
        child.wait()


def _start_child() -> subprocess.Popen[bytes]:
    """The child imports what this process does, whatever lies in the current folder."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "earmark", "work"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
