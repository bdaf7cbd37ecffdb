"""The two imports, as jobs. Their result is the lines that say what was done."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import Error

from annotation.models import Study
from earmark.corpus import readers
from earmark.corpus.importing import LANE, finish_earlier, import_records
from earmark.corpus.importing.outcome import counted, some
from earmark.corpus.records import Record
from earmark.corpus.sources import Found, gather, printable
from earmark.corpus.uploads import on_disk
from earmark.jobs.kinds import Kind, job
from earmark.jobs.work import Work, run_now
from earmark.results.catalogue import catalogue_of
from earmark.studies import log

# A file's name for messages, and where it is: a path, or an upload's name in storage.
Sources = Sequence[tuple[str, str]]


@job("Adding sounds", lane=LANE)
def import_sounds(
    work: Work,
    *,
    sources: Sources,
    batch: str = "",
    hold: bool = False,
    uploader: int | None = None,
) -> list[str]:
    def read(found: list[Found], notes: list[str]) -> Iterator[Record]:
        return readers.in_batch(readers.read_sounds(work, found, notes), batch)

    return _import(work, sources, uploader, read, hold=hold)


@job("Importing judgments", lane=LANE)
def import_judgments(
    work: Work, *, sources: Sources, uploader: int | None = None, **columns: str | None
) -> list[str]:
    def read(found: list[Found], notes: list[str]) -> Iterator[Record]:
        return readers.read_judgments(work, found, readers.Columns(**columns), notes)

    return _import(work, sources, uploader, read)


@job("Finishing an import", lane=LANE)
def finish_import(work: Work) -> None:
    finish_earlier(work.study)


def import_paths(kind: Kind, name: str, paths: Sequence[str], **options: Any) -> list[str]:
    """Import files of this machine now, into a study that is made if it is new."""
    sources = [(printable(path), str(Path(path).absolute())) for path in paths]
    with study_for_import(name) as study:
        return list(run_now(kind, study, sources=sources, **options))


@contextmanager
def study_for_import(name: str) -> Iterator[Study]:
    """The study of this name. One that is made for the import goes again if the import fails."""
    study, is_new = Study.objects.get_or_create(
        slug=Study.slug_for(name), defaults={"title": printable(name)[:200]}
    )
    try:
        yield study
    except BaseException:
        with suppress(Error):
            # Another command may have started on the same new study.
            if is_new and study.jobs.filter(parent=None).count() <= 1:
                Study.objects.filter(pk=study.pk, tally__last_import=0).delete()
        raise


def _import(
    work: Work,
    sources: Sources,
    uploader: int | None,
    read: Callable[[list[Found], list[str]], Iterator[Record]],
    hold: bool = False,
) -> list[str]:
    notes: list[str] = []
    with on_disk(sources, uploaded=uploader is not None) as paths, gather(paths) as found:
        outcome = import_records(work, read(found, notes), hold=hold)
        if outcome.silent and not outcome.judgments:
            notes.append(
                f"No audio yet for {counted(len(outcome.silent), 'sound')}: {some(outcome.silent)}."
            )
        outcome.notes += notes
        conclude(
            work.study, uploader, some([Path(name).name for name, _ in sources]), outcome.lines[0]
        )
    return outcome.lines


def conclude(study: Study, user: int | None, source: str, summary: str) -> None:
    """Log an import, and index its sounds so that no page has to."""
    log.record(study, User.objects.filter(pk=user or 0).first(), "import", f"{source}: {summary}")
    catalogue_of(study)
