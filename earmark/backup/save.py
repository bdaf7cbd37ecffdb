"""Making a backup, while collecting goes on."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from crowdtruth.errors import InputError
from earmark.backup.tables import dump, tables
from earmark.files import stored_names
from earmark.progress import Progress


def back_up(target: Path, progress: Progress) -> None:
    """Write the installation as it was at one moment. `target` appears whole or not at all."""
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target} cannot be written: name a file in a folder that exists.")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            _fill(archive, progress)
        draft.replace(target)


def _fill(archive: ZipFile, progress: Progress) -> None:
    # The slow copy comes before the moment, and what was added meanwhile right after it. So no
    # file that a row names has had time to be pruned.
    copied = set(stored_names())
    _copy_files(archive, copied, progress)
    with _one_moment():
        present = set(stored_names())
        _copy_files(archive, present - copied, progress)
        for done, (name, model) in enumerate(every := tables(apps).items()):
            progress("Copying tables", 0.5 + done / len(every) / 2)
            with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as file:
                file.writelines(dump(model))
    manifest = {
        "migrations": MigrationLoader(None).graph.leaf_nodes(),
        "secret_key": settings.SECRET_KEY,
        "deleted_files": sorted(copied - present),
    }
    archive.writestr("manifest.json", json.dumps(manifest))


def _copy_files(archive: ZipFile, names: set[str], progress: Progress) -> None:
    for done, name in enumerate(sorted(names)):
        progress("Copying files", done / len(names) / 2)
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as source,
            archive.open(ZipInfo(f"files/{name}"), "w", force_zip64=True) as target,
        ):
            shutil.copyfileobj(source, target)


@contextmanager
def _one_moment() -> Iterator[None]:
    """A transaction that only reads, and so holds up no writer, as `atomic` would on SQLite."""
    sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            # The first read is what fixes the moment.
            cursor.execute("SELECT count(*) FROM django_migrations")
            yield
        finally:
            cursor.execute("ROLLBACK")
