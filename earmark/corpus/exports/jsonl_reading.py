"""The records in our JSON Lines export, or in plain lines of sound, annotator and keywords."""

from collections.abc import Iterator
from pathlib import Path

from crowdtruth.errors import InputError
from earmark.corpus import metadata
from earmark.corpus.exports.decisions import Decisions
from earmark.corpus.exports.json_line import Line, read_lines
from earmark.corpus.exports.jsonl_writing import DETAILS, TEXTS, VERSION
from earmark.corpus.records import AnnotatorRecord, JudgmentRecord, Record, Sequel, SoundRecord
from earmark.corpus.sources import tidy_path

NEEDED = ("sound", "annotator", "keywords")


def jsonl_records(path: Path, name: str) -> Iterator[Record]:
    """From a line of the kind `study` to its `end`, annotators are taken for pseudonyms."""
    decisions: Decisions | None = None
    introduced: set[str] = set()
    line = None
    for line in read_lines(path, name):
        match line.text("record") or "judgment":
            case "judgment":
                judgment = _judgment(line)
                if decisions and judgment.annotator not in introduced:
                    introduced.add(judgment.annotator)
                    decisions.note_verdict(judgment.annotator, excluded=line.flag("excluded"))
                    yield AnnotatorRecord(judgment.annotator, line.where, line.flag("simulated"))
                yield judgment
            case "sound":
                yield _sound(line)
            case "study" if decisions is None:
                if line.count("version") != VERSION:
                    raise line.error("another version of Earmark wrote this. Use the newer one.")
                decisions = Decisions(line)
            case "correction" if decisions:
                decisions.note_correction(line)
            case "end" if decisions:
                yield Sequel(decisions.apply)
                decisions = None
            case kind:
                raise line.error(f"a record of the kind {kind!r:.40} cannot stand here.")
    if line is None:
        raise InputError(f"{name} is empty.")
    if decisions:
        raise line.error('the export is cut short, as its last line is not {"record":"end"}.')


def _judgment(line: Line) -> JudgmentRecord:
    for name in NEEDED:
        if name not in line.fields:
            raise line.error(f"a judgment needs {', '.join(NEEDED)}; it has no “{name}”.")
    return JudgmentRecord(
        line.text("sound"),
        line.text("annotator"),
        line.text("keywords"),
        line.file,
        line.row,
        created_at=line.time("submitted_at"),
        plays=line.count("plays"),
        position=line.count("position"),
        seconds=line.number("seconds"),
        listened=line.number("listened"),
        pastes=line.count("pastes"),
        surplus=line.flag("surplus"),
    )


def _sound(line: Line) -> SoundRecord:
    cells = {name: line.text(name) for name in DETAILS}
    record = SoundRecord(
        line.text("sound"),
        line.where,
        author_tags=line.texts("author_tags"),
        duration=line.number("duration"),
        details=metadata.details(cells) | {"task": cells["task"]},
    )
    for name in TEXTS:
        setattr(record, name, line.text(name))
    record.path = tidy_path(record.path)
    return record
