"""Restoring a backup into an empty installation."""

import json
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from annotation.models import Study
from crowdtruth.errors import InputError
from earmark.backup.tables import load, tables
from earmark.database.schema import bring_up_to_date
from earmark.progress import Progress
from earmark.secret import replace_secret_key


def restore(source: Path, progress: Progress) -> None:
    """Load the tables as the backup's release had them, then migrate them to this release's."""
    if Study.objects.exists() or User.objects.exists():
        raise InputError(
            "This installation already has studies or accounts. Restore into an empty one: "
            "point EARMARK_HOME, and DATABASE_URL if you use it, at a new place."
        )
    stored: list[str] = []
    try:
        with ZipFile(source) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            _load(archive, manifest, stored, progress)
    except BaseException as error:
        for name in stored:
            default_storage.delete(name)
        damage = (BadZipFile, IntegrityError, KeyError, SuspiciousOperation, ValueError, zlib.error)
        if isinstance(error, damage):
            raise InputError(f"{source} is not a whole Earmark backup ({error}).") from None
        raise
    finally:
        bring_up_to_date()
    replace_secret_key(settings.HOME, manifest["secret_key"])


def _load(
    archive: ZipFile, manifest: dict[str, Any], stored: list[str], progress: Progress
) -> None:
    migrations = [(app, name) for app, name in manifest["migrations"]]
    executor = MigrationExecutor(connection)
    if not set(migrations) <= executor.loader.graph.nodes.keys():
        raise InputError("This backup was made by a later release of Earmark. Upgrade first.")
    # Back to the backup's schema, which for an app that it did not have yet is no tables.
    apps = dict.fromkeys(executor.loader.migrated_apps) | dict(migrations)
    executor.migrate(list(apps.items()))
    models = tables(executor.loader.project_state(migrations).apps)

    deleted = {f"files/{name}" for name in manifest["deleted_files"]}
    files = [name for name in set(archive.namelist()) - deleted if name.startswith("files/")]
    for done, name in enumerate(files):
        progress("Restoring files", done / len(files) / 2)
        with archive.open(name) as content:
            stored.append(default_storage.save(name.removeprefix("files/"), File(content)))

    with transaction.atomic(), connection.cursor() as cursor:
        for done, (table, model) in enumerate(models.items()):
            progress("Restoring tables", 0.5 + done / len(models) / 2)
            with archive.open(f"tables/{table}.jsonl") as lines:
                load(model, lines)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
