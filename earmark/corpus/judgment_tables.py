"""The records in a CrowdFlower export, a Mechanical Turk batch or a plain table of judgments."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from annotation.models import Sound
from annotation.models.sounds import LINK
from crowdtruth import layouts
from crowdtruth.judgment_files import JudgmentFile
from earmark.corpus import metadata
from earmark.corpus.records import JudgmentRecord, Record
from earmark.corpus.sound_ids import JudgedIds, is_address

BATCH_LENGTH = Sound._meta.get_field("batch").max_length
MAX_POSITION = 2**31


def judgment_records(file: JudgmentFile, ids: JudgedIds, notes: list[str]) -> Iterator[Record]:
    """The file's judgments, then its sounds."""
    name = file.table.name
    # In a plain table, `name` or `duration` may as well be about the annotator.
    kept = {"batch"} if file.layout is layouts.PLAIN else metadata.COLUMNS
    is_timed = file.layout is layouts.PLAIN and {"seconds", "position"} & {*file.table.columns}
    sounds: dict[str, metadata.SoundCells] = {}
    for row in file:
        sound = ids[row.sound]
        record = JudgmentRecord(
            sound,
            row.annotator,
            row.text,
            name,
            row.number,
            row.key,
            created_at=row.finished_at,
            started_at=row.started_at,
            plays=row.plays,
        )
        if is_timed:
            _add_timing(record, row.cells)
        if sound not in sounds:
            cells = {column: cell for column, cell in row.cells.items() if column in kept}
            if LINK not in cells and is_address(row.sound):
                cells[LINK] = row.sound
            sounds[sound] = metadata.SoundCells(sound, record.where, cells)
        yield record
    notes += file.notes
    for described in metadata.sound_records(list(sounds.values())):
        described.batch = described.batch or PurePosixPath(name).stem[:BATCH_LENGTH]
        yield described


def _add_timing(record: JudgmentRecord, cells: Mapping[str, str]) -> None:
    record.seconds = metadata.seconds(cells.get("seconds", "").strip(), record.where)
    position = metadata.number(cells.get("position", "").strip())
    record.position = int(position) if position and 1 <= position < MAX_POSITION else None
