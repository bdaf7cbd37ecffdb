"""The JSON Lines export: all that it takes to get a run's tables again somewhere else."""

from collections.abc import Iterator, Mapping

from earmark.corpus import metadata
from earmark.corpus.exports.contents import Contents, SoundRow

# Goes up when a change would make an older Earmark misread the file.
VERSION = 1
TEXTS = ("batch", "path", "name", "description", "author", "license", "url")
DETAILS = (
    *metadata.WORDS,
    *metadata.SMALL_NUMBERS,
    *metadata.LARGE_NUMBERS,
    *metadata.LINKS,
    "task",
)


def jsonl_records(contents: Contents) -> Iterator[Mapping[str, object]]:
    """The study, its sounds, judgments and corrections, and a line that says that was all."""
    yield _study(contents)
    sounds, annotators = set(), set()
    for sound, _ in contents.sounds():
        sounds.add(sound.source_id)
        yield {"record": "sound", **described(sound)}
    for judgment in contents.judgments():
        annotators.add(judgment["annotator"])
        yield judgment
    applied = set(contents.run.corrections if contents.run else ())
    corrections = contents.study.corrections.order_by("pk").values_list(
        "pk", "kind", "annotator__pseudonym", "sound__source_id", "tags", "summary"
    )
    for pk, kind, annotator, source_id, tags, summary in corrections:
        if pk in applied and (annotator in annotators or source_id in sounds):
            yield {
                "record": "correction",
                "kind": kind,
                "annotator": annotator,
                "sound": source_id,
                "tags": {contents.mask(word): contents.mask(tag) for word, tag in tags.items()},
                "summary": contents.mask(summary),
            }
    yield {"record": "end"}


def described(sound: SoundRow) -> dict[str, object]:
    """A sound's id and metadata, under the names that a metadata table has for them."""
    return {
        "sound": sound.source_id,
        **{name: getattr(sound, name) for name in TEXTS},
        "author_tags": sound.author_tags,
        "duration": sound.duration,
        **{name: sound.details.get(name, "") for name in DETAILS},
    }


def _study(contents: Contents) -> dict[str, object]:
    run = contents.run
    methods = run or contents.study
    return {
        "record": "study",
        "version": VERSION,
        "title": contents.study.title,
        "spam": methods.spam,
        "clustering": methods.clustering,
        "language": methods.language,
        "vectors": run and run.vectors,
        "run": run and run.number,
        "versions": run and run.versions,
        "selection": contents.selection,
    }
