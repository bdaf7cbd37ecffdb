"""A database table as lines of JSON, in a form that SQLite and PostgreSQL both take."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.apps.registry import Apps
from django.db import connection, models

ROWS_PER_LINE = 2000
# Django fills these by itself, or they only say who is signed in.
LEFT_OUT = {"auth_permission", "django_content_type", "django_session"}
# JSON holds the values of these fields as the databases do.
PLAIN = (
    models.BooleanField,
    models.CharField,
    models.FloatField,
    models.ForeignKey,
    models.IntegerField,
    models.TextField,
)


def tables(registry: Apps) -> dict[str, type[models.Model]]:
    every = registry.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in every if m._meta.db_table not in LEFT_OUT}


def dump(model: type[models.Model]) -> Iterator[bytes]:
    names = [field.attname for field in model._meta.concrete_fields]
    yield _line(names)
    rows = model._base_manager.order_by().values_list(*names).iterator(ROWS_PER_LINE)
    while some := list(islice(rows, ROWS_PER_LINE)):
        yield _line(some)


def load(model: type[models.Model], lines: Iterable[bytes]) -> None:
    chunks = map(json.loads, lines)
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in next(chunks)]
    to_convert = [(i, field) for i, field in enumerate(fields) if not isinstance(field, PLAIN)]
    quote = connection.ops.quote_name
    insert = "INSERT INTO {} ({}) VALUES ({})".format(
        quote(model._meta.db_table),
        ", ".join(quote(str(field.column)) for field in fields),
        ", ".join(["%s"] * len(fields)),
    )
    with connection.cursor() as cursor:
        for rows in chunks:
            for row in rows:
                for i, field in to_convert:
                    row[i] = field.get_db_prep_save(field.to_python(row[i]), cursor.db)
            cursor.executemany(insert, rows)


def _line(value: Any) -> bytes:
    # `str` spells times to the microsecond, and decimals exactly.
    return json.dumps(value, default=str).encode() + b"\n"
