"""The course of an import: clear what a killed one left, read, write, publish."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.db import Error, transaction

from annotation import slots
from annotation.bulk import in_chunks
from annotation.models import Study
from annotation.tally import locked, note_change
from earmark import files
from earmark.corpus.importing.changes import make_changes
from earmark.corpus.importing.judgments import Judgments
from earmark.corpus.importing.outcome import Outcome
from earmark.corpus.importing.sounds import Sounds
from earmark.corpus.models import SoundChange
from earmark.corpus.records import JudgmentRecord, Record, Sequel, SoundRecord
from earmark.jobs.work import Superseded, Work

# Every job that imports is of this lane, so a study has one import at a time.
LANE = "import"
# The part of the progress bar that is for reading, which is the readers' to fill.
READING = 0.7


@dataclass(frozen=True)
class _Written:
    outcome: Outcome
    # The keys of the sounds that the records were about.
    sounds: list[int]
    sequels: list[Sequel]


def audio_folder(study: Study) -> str:
    """Where the running import stores audio. What no sound comes to use is removed from it."""
    return f"studies/{study.pk}/audio/{_next_number(study)}"


def import_records(work: Work, records: Iterable[Record], *, hold: bool = False) -> Outcome:
    """Add the records to the job's study, or nothing if reading or writing them fails.

    The study's judgments per sound are ordered for each new sound, unless it is to `hold` them
    back. `records` must be lazy if it stores audio, since the audio folder is cleared first.
    """
    study = work.study
    finish_earlier(study)
    number = _next_number(study)
    try:
        written = _write_hidden(work, records, 0 if hold else study.judgments_per_sound)
    except Superseded:
        raise  # The hidden rows are another process's by now.
    except BaseException:
        with suppress(Error, OSError):  # The next import tries again.
            _discard_hidden(study)
        raise
    outcome = written.outcome
    if outcome.sounds or outcome.changed or outcome.judgments:
        work.progress("Publishing", 1)
        with slots.settling(study):
            _publish(study, number, written)
            make_changes(study)
            slots.settle(study, written.sounds)
    return outcome


def finish_earlier(study: Study) -> None:
    """After a killed import: complete it if it was published, and remove it if it was not."""
    study.tally.refresh_from_db()
    if make_changes(study) or study.tally.unsettled_at:
        slots.refresh(study)
    _discard_hidden(study)


def _write_hidden(work: Work, records: Iterable[Record], wanted: int) -> _Written:
    study, number = work.study, _next_number(work.study)
    sequels = []
    with files.scratch() as scratch:
        sounds = Sounds(study)
        judgments = Judgments(study, sounds, Path(scratch) / "judgments")
        for record in records:
            if isinstance(record, JudgmentRecord):
                judgments.add(record)
            elif isinstance(record, SoundRecord):
                sounds.add(record)
            elif isinstance(record, Sequel):
                sequels.append(record)
            else:
                judgments.introduce(record)
        judgments.finish()
        work.progress("Storing sounds", READING)
        sounds.write(number, wanted)
        judgments.write(
            number, lambda stage, done: work.progress(stage, READING + (1 - READING) * done)
        )
    _remove_audio(study, keep=sounds.files)
    outcome = Outcome(
        sounds.added,
        len(judgments.newcomers),
        len(judgments),
        sounds.changed,
        judgments.repeated,
        sounds.silent,
    )
    return _Written(outcome, sounds.pks, sequels if outcome.judgments else [])


def _publish(study: Study, number: int, written: _Written) -> None:
    outcome = written.outcome
    with transaction.atomic():
        with locked(study) as tally:
            if tally.last_import >= number:
                raise Superseded
            tally.last_import = number
            tally.sounds += outcome.sounds
            tally.annotators += outcome.annotators
            tally.judgments += outcome.judgments
            tally.recounts += 1
            note_change(tally)
        for sequel in written.sequels:
            outcome.notes += sequel.apply(study)


def _discard_hidden(study: Study) -> None:
    study.tally.refresh_from_db()
    changes = SoundChange.objects.filter(study=study)
    for rows in (changes, study.all_judgments, study.all_annotators, study.all_sounds):
        hidden = rows.filter(import_number__gt=study.tally.last_import)
        for pks in in_chunks(list(hidden.values_list("pk", flat=True))):
            with transaction.atomic():
                rows.model._default_manager.filter(pk__in=pks).delete()
    _remove_audio(study, keep=set())


def _remove_audio(study: Study, keep: set[str]) -> None:
    for name in set(files.stored_names(audio_folder(study))) - keep:
        files.delete(name)


def _next_number(study: Study) -> int:
    return study.tally.last_import + 1
