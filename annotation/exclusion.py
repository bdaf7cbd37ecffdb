"""Who is excluded from a study."""

from collections.abc import Iterable

from annotation import slots
from annotation.bulk import in_chunks
from annotation.models import Annotator, Judgment, Study
from annotation.tally import locked


def set_excluded(study: Study, annotators: Iterable[int]) -> None:
    """Make exactly these annotators (keys) the excluded ones, and restore the others.

    An excluded person may finish an open task, gets no new one, and keeps their pay. Their slots
    open again; on restoring, they take back those that nobody has filled. The study's revision
    stays as it is, or each analysis would cause another. Call it outside a transaction.
    """
    excluded = set(annotators)
    changed = excluded ^ set(study.annotators.filter(excluded=True).values_list("pk", flat=True))
    if not changed:
        return
    with slots.settling(study):
        sounds: set[int] = set()
        for chunk in in_chunks(changed):
            with locked(study):
                people = Annotator.objects.filter(pk__in=chunk, study=study)
                people.filter(pk__in=excluded.intersection(chunk)).update(excluded=True)
                people.exclude(pk__in=excluded.intersection(chunk)).update(excluded=False)
            judgments = Judgment.objects.filter(annotator__in=people, sound__wanted__gt=0)
            sounds.update(judgments.values_list("sound", flat=True))
        slots.settle(study, sounds)
