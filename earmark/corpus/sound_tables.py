"""The records in a metadata table, which has a row for each sound."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from crowdtruth.tables import Table, read_table
from earmark.corpus import metadata
from earmark.corpus.importing.outcome import counted, some
from earmark.corpus.records import SoundRecord
from earmark.corpus.sound_ids import SoundIds
from earmark.corpus.sources import tidy_path

ID = ("id", "sound_id")
FILE = ("file", "filename", "file_name", "file name", "path")


def read_sound_table(path: Path, name: str) -> Table:
    return read_table(path, metadata.COLUMNS.union(ID, FILE), name=name)


def names_sounds(table: Table) -> bool:
    """Whether a table has a column that says which sound a row is about."""
    return any(column in table.columns for column in ID + FILE)


def table_records(
    table: Table, folder: str, ids: SoundIds, notes: list[str]
) -> Iterator[SoundRecord]:
    """A record for each sound. `folder` is where the table is in its own folder or zip."""
    table.column(ID[0], FILE[0], *ID[1:], *FILE[1:])
    rows: dict[str, metadata.SoundCells] = {}
    paths, kept_ids = {}, 0
    for row in table:
        where = f"{table.name}, row {row.number}"
        given, path = metadata.first_cell(row.cells, ID), metadata.first_cell(row.cells, FILE)
        path = tidy_path(path)
        if not (given or path):
            raise table.error(row.number, "it has neither an id nor a file.")
        source_id = ids.of_row(given, path, folder, where)
        kept_ids += bool(given and path) and source_id != given
        cells = {name: cell for name, cell in row.cells.items() if name in metadata.COLUMNS}
        first = rows.setdefault(source_id, metadata.SoundCells(source_id, where, cells))
        if first.cells != cells or paths.setdefault(source_id, path) != path:
            raise table.error(
                row.number, f"the sound “{source_id}” is also in {first.where}, with other values."
            )
    unused = [c for c in table.columns if c and c not in metadata.COLUMNS and c not in ID + FILE]
    if unused:
        notes.append(f"Columns of {table.name} that are not kept: {some(unused, 12)}.")
    if kept_ids:
        notes.append(
            f"{table.name} gives another id to {counted(kept_ids, 'sound')} that the study had "
            "already. The ids stay as they were."
        )
    for record in metadata.sound_records(list(rows.values())):
        yield replace(record, path=paths[record.source_id], corrects=True)
