"""Making the changes that a published import holds for sounds that were there before it."""

from collections import defaultdict
from typing import Any

from annotation.bulk import in_chunks
from annotation.models import Sound, Study
from annotation.tally import locked, note_change
from earmark.corpus.importing.rows import update
from earmark.corpus.models import SoundChange


def make_changes(study: Study) -> int:
    """Returns how many there were. Each leaves the table in the transaction that makes it."""
    due = SoundChange.objects.filter(study=study, import_number__lte=study.tally.last_import)
    pks = list(due.order_by("pk").values_list("pk", flat=True))
    for chunk in in_chunks(pks):
        changes = due.filter(pk__range=(chunk[0], chunk[-1]))
        alike: dict[tuple[str, ...], list[tuple[Any, ...]]] = defaultdict(list)
        for sound, values in changes.values_list("sound", "values"):
            alike[tuple(values)].append((*values.values(), sound))
        with locked(study) as tally:
            for names, rows in alike.items():
                update(Sound, names, rows)
            changes.delete()
            if chunk[-1] == pks[-1]:
                # Whatever was worked out from the sounds meanwhile is out of date.
                tally.last_import += 1
                note_change(tally)
    return len(pks)
