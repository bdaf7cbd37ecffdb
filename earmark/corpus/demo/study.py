"""Making the demo's study, or finding it again."""

from collections.abc import Iterator
from inspect import getdoc
from itertools import count
from pathlib import Path

from django.utils import timezone

from annotation.models import Study
from earmark import files
from earmark.corpus.audio.rendition import encode
from earmark.corpus.audio_files import audio_records
from earmark.corpus.demo import synthesis
from earmark.corpus.demo.crowd import WHERE, simulated_crowd
from earmark.corpus.demo.words import SOUNDS
from earmark.corpus.importing import LANE, import_records
from earmark.corpus.imports import conclude
from earmark.corpus.records import Record, SoundRecord
from earmark.corpus.sources import Found
from earmark.jobs.kinds import job
from earmark.jobs.queue import enqueue
from earmark.jobs.work import Work, run_now
from earmark.results.analysis import analyze
from earmark.search.jobs import train
from earmark.search.versions import live_version

TITLE = "Demo, with simulated judgments"


def demo_study() -> Study:
    """The open demo study. Someone's own study that is called `demo` is left alone."""
    for number in count(1):
        slug = "demo" if number == 1 else f"demo-{number}"
        study, _ = Study.objects.get_or_create(slug=slug, defaults={"title": TITLE})
        if study.title == TITLE or study.annotators.filter(simulated=True).exists():
            break
    if not study.tally.sounds:
        run_now(fill_demo, study)
    # Also on a later start, since the word vectors may not have been within reach before.
    if not live_version(study):
        enqueue(analyze, study)
        enqueue(train, study)
    Study.objects.filter(pk=study.pk, state=Study.State.DRAFT).update(state=Study.State.OPEN)
    return Study.objects.get(pk=study.pk)


@job("Making the demo", lane=LANE)
def fill_demo(work: Work) -> None:
    outcome = import_records(work, _records(work))
    conclude(work.study, None, "Synthesised sounds and simulated judgments", outcome.lines[0])


def _records(work: Work) -> Iterator[Record]:
    named, keywords, durations = [], {}, {}
    with files.scratch() as folder:
        for sound in SOUNDS:
            source_id = sound.make.__name__.replace("_", "-")
            samples, path = synthesis.finished(sound.make()), Path(folder, f"{source_id}.wav")
            encode([samples], synthesis.RATE, 1, path)
            named.append((source_id, Found(path.name, f"{sound.folder}/{path.name}", path)))
            keywords[source_id] = sound.keywords.split(", ")
            durations[source_id] = samples.size / synthesis.RATE
            yield SoundRecord(
                source_id,
                WHERE,
                batch="demo",
                name=source_id.replace("-", " ").capitalize(),
                description=f"{getdoc(sound.make)} Synthesised.",
                author_tags=sound.tags.split(),
                author="Earmark",
            )
        yield from audio_records(work, named, {})
    yield from simulated_crowd(keywords, durations, timezone.now())
