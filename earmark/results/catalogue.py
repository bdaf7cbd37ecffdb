"""What the browser filters a study's sounds by, as arrays, so that no page scans their rows.

The catalogue holds every sound, analysed or not. It is made when sounds are imported or put in a
batch, by whoever needs it first.
"""

import unicodedata
from array import array
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.core.files.storage import default_storage

from annotation.models import Study
from crowdtruth.array_file import load_arrays, save_arrays
from crowdtruth.arrays import Bools, Floats, Ints
from crowdtruth.strings import Coder, Strings
from earmark import files

OPEN_CATALOGUES = 8
ROWS_PER_FETCH = 5000


@dataclass(frozen=True, eq=False)
class Labels:
    """Sound `sound[i]` has the label `names[code[i]]`. It may have any number of them."""

    names: Strings
    code: Ints
    sound: Ints

    def having(self, name: str) -> Ints:
        """The sounds with this label."""
        code = self.names.find(name)
        return self.sound[:0] if code is None else self.sound[self.code == code]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A value for each sound, in the order of their titles."""

    pks: Ints
    duration: Floats
    batch: Labels
    folder: Labels
    license: Labels
    author_tags: Labels
    """In lower case."""
    text: Strings
    """Its id, name and description, in lower case."""

    def mentioning(self, word: str) -> Bools:
        """Whether each sound's text contains this word, also as part of another."""
        letters, text = fold(word).encode(errors="replace"), self.text.utf8
        last = max(len(text) - len(letters) + 1, 0)
        starts = text[:last] == letters[0]
        if len(letters) > 1:
            starts &= text[1 : last + 1] == letters[1]
            found = np.flatnonzero(starts)
            starts = np.zeros(last, bool)
            for offset, letter in enumerate(letters[2:], 2):
                found = found[text[found + offset] == letter]
            starts[found] = True
        # Each text ends in a new line, so none is empty and no word runs on into the next.
        starts = np.pad(starts, (0, len(text) - last))
        return np.logical_or.reduceat(starts, self.text.offsets[:-1]) if len(text) else starts


def fold(text: str) -> str:
    """Text as the catalogue holds it."""
    return " ".join(unicodedata.normalize("NFC", text.lower()).split())


def catalogue_of(study: Study) -> Catalogue:
    """The catalogue of the study's sounds as they are now."""
    tally = study.tally
    # Sounds change by an import or by joining a batch, and each of those moves one of these.
    totals = f"{tally.last_import}-{tally.sounds}-{tally.ordered}-{tally.recounts}"
    state = f"{study.created_at.timestamp():f}-{totals}"
    return _open(study, f"studies/{study.pk}/catalogue", f"{state}.arrays")


@lru_cache(OPEN_CATALOGUES)
def _open(study: Study, folder: str, file_name: str) -> Catalogue:
    name = f"{folder}/{file_name}"
    # Another process may delete the file between the two calls.
    with suppress(FileNotFoundError):
        if default_storage.exists(name):
            return load_arrays(files.local_path(name), Catalogue)
    with files.scratch() as scratch:
        draft = Path(scratch, file_name)
        save_arrays(draft, _build(study))
        for old in list(files.stored_names(folder)):
            files.delete(old)
        files.store(name, draft)
        return load_arrays(draft, Catalogue)


class _Labeller:
    def __init__(self) -> None:
        self.coder, self.sounds = Coder(), array("i")

    def add(self, sound: int, name: str) -> None:
        if name:
            self.coder.add(name)
            self.sounds.append(sound)

    def finish(self, place: Ints) -> Labels:
        return Labels(*self.coder.finish(), place[np.asarray(self.sounds)])


def _build(study: Study) -> Catalogue:
    batches, folders, licenses, tags = (_Labeller() for _ in range(4))
    pks, durations, titles, texts = [], [], [], []
    rows = study.sounds.order_by("pk").values_list(
        *("pk", "source_id", "name", "description", "duration"),
        *("batch", "folder", "license", "author_tags"),
        named=True,
    )
    for at, row in enumerate(rows.iterator(ROWS_PER_FETCH)):
        pks.append(row.pk)
        durations.append(row.duration)
        titles.append((row.name or row.source_id).lower())
        texts.append(fold(f"{row.source_id} {row.name} {row.description}") + "\n")
        batches.add(at, row.batch)
        folders.add(at, row.folder)
        licenses.add(at, row.license)
        for tag in set(map(fold, row.author_tags)):
            tags.add(at, tag)
    order = sorted(range(len(pks)), key=titles.__getitem__)
    place = np.argsort(order).astype(np.int32)
    return Catalogue(
        pks=np.array(pks, np.int64)[order],
        duration=np.array(durations, float)[order],
        batch=batches.finish(place),
        folder=folders.finish(place),
        license=licenses.finish(place),
        author_tags=tags.finish(place),
        text=Strings.of(texts[at] for at in order),
    )
