"""Writing rows without a model instance for each, which would cost more than the writing."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Field, JSONField, Model

from annotation.bulk import in_chunks


def insert(
    model: type[Model], names: Sequence[str], rows: Iterable[tuple[Any, ...]], **same: Any
) -> None:
    """Write `rows`, which hold the fields `names` as the database takes them, in chunks.

    The fields in `same` get one value in every row, and all others their default.
    """
    fields = {
        field.attname: field for field in model._meta.concrete_fields if not field.primary_key
    }
    given = [fields.pop(name) for name in names]
    drawn = [f for name, f in fields.items() if name not in same and _varies(f)]
    fixed = [f for f in fields.values() if f not in drawn]
    constants = tuple(_prepared(f, same.get(f.attname, f.get_default())) for f in fixed)
    columns = [connection.ops.quote_name(str(f.column)) for f in given + drawn + fixed]
    target = f"{connection.ops.quote_name(model._meta.db_table)} ({', '.join(columns)})"
    if drawn:
        rows = (row + tuple(_prepared(f, f.get_default()) for f in drawn) for row in rows)
    for chunk in in_chunks(row + constants for row in rows):
        with transaction.atomic(), connection.cursor() as cursor, connection.wrap_database_errors:
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in chunk:
                        copy.write_row(row)
            else:
                marks = ", ".join(["%s"] * len(columns))
                cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", chunk)


def update(model: type[Model], names: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Set the fields `names`. Each row holds their values, and then its primary key."""
    quote = connection.ops.quote_name
    settings = ", ".join(f"{quote(name)} = %s" for name in names)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {quote(model._meta.db_table)} SET {settings} WHERE id = %s",
            [list(map(cell, row)) for row in rows],
        )


def cell(value: Any) -> Any:
    """A text, number, list or dict as the database takes it."""
    return json.dumps(value) if isinstance(value, list | dict) else value


def _varies(field: Field[Any, Any]) -> bool:
    return callable(field.default) and field.has_default() and not isinstance(field, JSONField)


def _prepared(field: Field[Any, Any], value: Any) -> Any:
    return (
        cell(value) if isinstance(field, JSONField) else field.get_db_prep_save(value, connection)
    )
