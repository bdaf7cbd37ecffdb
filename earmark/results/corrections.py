"""Making and undoing corrections. Each is logged, and starts the run that applies it."""

from collections.abc import Collection, Iterable, Sequence

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404

from annotation.models import Annotator, Sound, Study
from annotation.tally import locked, touch
from crowdtruth.corrections import merge_tags, rename_tag, split_tag
from crowdtruth.errors import InputError
from crowdtruth.results import Tag
from earmark.jobs.queue import enqueue
from earmark.results.analysis import analyze
from earmark.results.annotator_rows import find_annotator
from earmark.results.exclusions import enforce
from earmark.results.models import Correction
from earmark.results.runs import latest_run, results_of
from earmark.results.sound_tags import review
from earmark.studies.log import record

Kind = Correction.Kind

MAX_LABEL = 200


def make(
    study: Study,
    user: User,
    kind: str,
    *,
    annotator: str = "",
    sound: int = 0,
    tags: Sequence[str] = (),
    keywords: Collection[str] = (),
    name: str = "",
) -> Correction:
    """Make a correction of any kind, to an annotator (pseudonym) or a sound (key)."""
    if kind not in Kind.values:
        raise InputError(f"A correction is one of: {', '.join(Kind.values)}.")
    if kind in (Kind.EXCLUDE, Kind.RESTORE):
        return decide(user, find_annotator(study, annotator), excluded=kind == Kind.EXCLUDE)
    subject = get_object_or_404(study.sounds, pk=sound)
    if kind == Kind.MERGE:
        return merge(user, subject, tags)
    if len(tags) != 1:
        raise InputError(f"Choose one tag to {kind}.")
    if kind == Kind.SPLIT:
        return split(user, subject, tags[0], keywords)
    return rename(user, subject, tags[0], name)


def decide(user: User, annotator: Annotator, *, excluded: bool) -> Correction:
    """Exclude or restore someone, whatever a filter says. This replaces an earlier decision."""
    study = annotator.study
    kind, verb = (Kind.EXCLUDE, "Excluded") if excluded else (Kind.RESTORE, "Restored")
    with locked(study):
        annotator.corrections.update(undone=True)
        made = _add(study, user, kind, f"{verb} {annotator.pseudonym}", annotator=annotator)
    enforce(study, {})
    return made


def merge(user: User, sound: Sound, labels: Collection[str]) -> Correction:
    """Join some of a sound's tags under the label of the commonest."""
    if len(set(labels)) < 2:
        raise InputError("Choose at least two tags to merge.")
    tags = _tags(sound, labels)
    summary = f"Merged {_quoted(tag.label for tag in tags[1:])} into “{tags[0].label}”"
    return _add(sound.study, user, Kind.MERGE, summary, sound=sound, tags=merge_tags(tags))


def split(user: User, sound: Sound, label: str, keywords: Collection[str]) -> Correction:
    """Move some of a tag's keywords to a tag of their own."""
    (tag,) = _tags(sound, [label])
    overrides = split_tag(tag, keywords)
    moved = _quoted(keyword for keyword, new in overrides.items() if new != label)
    return _add(
        sound.study, user, Kind.SPLIT, f"Split {moved} from “{label}”", sound=sound, tags=overrides
    )


def rename(user: User, sound: Sound, label: str, name: str) -> Correction:
    """Give one of a sound's tags another label."""
    if len(name) > MAX_LABEL:
        raise InputError(f"A tag's name has at most {MAX_LABEL} characters.")
    (tag,) = _tags(sound, [label])
    overrides = rename_tag(tag, name)
    (new,) = set(overrides.values())
    if new == label:
        raise InputError(f"The tag is already called “{label}”.")
    return _add(
        sound.study, user, Kind.RENAME, f"Renamed “{label}” to “{new}”", sound=sound, tags=overrides
    )


def undo(user: User, correction: Correction) -> None:
    """Take a correction back. An annotator is then left to the filter again."""
    study = correction.study
    with locked(study):
        if not study.corrections.filter(pk=correction.pk, undone=False).update(undone=True):
            return
        _announce(correction, user, f"Undid: {correction.summary}")
    if annotator := correction.annotator:
        enforce(study, {annotator.pk: _is_flagged(annotator)})


def _add(study: Study, user: User, kind: str, summary: str, **subject: object) -> Correction:
    with locked(study):
        correction = study.corrections.create(kind=kind, summary=summary, user=user, **subject)
        _announce(correction, user, summary)
    return correction


def _announce(correction: Correction, user: User, detail: str) -> None:
    study, sound = correction.study, correction.sound
    if sound:
        record(study, user, "correction", f"{detail}, on sound {sound.source_id}.")
    else:
        record(study, user, "exclusion", f"{detail}.")
    touch(study)
    if study.tally.judgments:
        enqueue(analyze, study)


def _is_flagged(annotator: Annotator) -> bool:
    """Whether the latest run's filter is one that turns people away, and would this person."""
    run = latest_run(annotator.study)
    if run is None or run.spam != "default":
        return False
    annotators = results_of(run).analysis.annotators
    index = annotators.ids.find(annotator.pseudonym)
    return index is not None and bool(annotators.flagged[index])


def _tags(sound: Sound, labels: Collection[str]) -> list[Tag]:
    tags = [tag for tag in review(sound, latest_run(sound.study)).tags if tag.label in labels]
    if missing := set(labels) - {tag.label for tag in tags}:
        raise InputError(
            f"This sound has no tag {_quoted(sorted(missing))}. Its tags may have just changed."
        )
    return tags


def _quoted(words: Iterable[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)
