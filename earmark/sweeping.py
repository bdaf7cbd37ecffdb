"""Clearing this machine's disk of what nobody needs. It may hold a withdrawn person's words."""

import logging
import shutil
import threading
import time
from contextlib import suppress

import psutil
from django.core.files.storage import default_storage

from earmark import files

logger = logging.getLogger(__name__)

EVERY_SECONDS = 60


def sweep() -> None:
    """Drop the work of killed processes, and copies of files that another machine deleted."""
    for folder in files.scratches().glob("[0-9]*-*"):
        if not psutil.pid_exists(int(folder.name.partition("-")[0])):
            shutil.rmtree(folder, ignore_errors=True)
    recently = time.time() - EVERY_SECONDS
    for path in files.copies().rglob("*"):
        name = path.relative_to(files.copies()).as_posix()
        with suppress(FileNotFoundError):
            being_written = path.suffix == files.DRAFT and path.stat().st_mtime > recently
            if path.is_file() and not being_written and not default_storage.exists(name):
                path.unlink()


def sweep_in_background() -> None:
    def keep_sweeping() -> None:
        while True:
            try:
                sweep()
            except Exception:
                logger.exception("Sweeping the disk failed")
            time.sleep(EVERY_SECONDS)

    threading.Thread(target=keep_sweeping, daemon=True).start()
