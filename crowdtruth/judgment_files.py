"""Files of judgments: CrowdFlower and Mechanical Turk exports, and plain tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from crowdtruth import layouts, timestamps
from crowdtruth.errors import InputError
from crowdtruth.tables import read_table

KEY_LENGTH = 24


@dataclass(slots=True)
class JudgmentRow:
    """One judgment in a file. Times, plays and the other cells are read when they are asked for.

    `key` is the same wherever the same judgment is met again, and differs between two equal rows
    of one file. `source_id` is the platform's own id, or empty.
    """

    sound: str
    annotator: str
    text: str
    source_id: str
    key: str
    number: int
    file: "JudgmentFile" = field(repr=False)
    _slot: layouts.Slot = field(repr=False)
    _cells: list[str] = field(repr=False)

    @property
    def started_at(self) -> datetime | None:
        return self.file.time(self._cell(self._slot.started), self.number)

    @property
    def finished_at(self) -> datetime | None:
        return self.file.time(self._cell(self._slot.finished), self.number)

    @property
    def plays(self) -> int | None:
        whole = self._cell(self._slot.plays).replace(",", ".").partition(".")[0]
        return int(whole) if whole.isdecimal() and len(whole) < 10 else None

    @property
    def cells(self) -> dict[str, str]:
        """The other cells by lower-cased name. Of Mechanical Turk's, `Input.url2` is `url`."""
        return {name: self._cells[at] for name, at in self._slot.others.items()}

    def _cell(self, at: int | None) -> str:
        return "" if at is None else self._cells[at].strip()


class JudgmentFile:
    """The judgments in one file. Each pass over it streams the file anew.

    `sound`, `annotator` and `keywords` name columns where the usual ones are not right, and
    `name` stands for the file in messages. Assignments that a Mechanical Turk requester rejected
    are left out; after a pass, `notes` says so.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        sound: str | None = None,
        annotator: str | None = None,
        keywords: str | None = None,
        name: str | None = None,
    ) -> None:
        expect = layouts.HEADER_NAMES.union(filter(None, (sound, annotator, keywords)))
        self.table = read_table(path, expect, name=name)
        self.layout = layouts.recognise(self.table)
        self.notes: list[str] = []
        self._slots = layouts.find_slots(self.table, self.layout, sound, annotator, keywords)

    def __iter__(self) -> Iterator[JudgmentRow]:
        repeats: dict[str, int] = {}
        for number, cells in self._accepted_rows():
            for slot in self._slots:
                sound, annotator = cells[slot.sound].strip(), cells[slot.annotator].strip()
                text = cells[slot.keywords]
                if text == "{}" and self.layout is layouts.MECHANICAL_TURK:
                    text = ""  # Its spelling of a field that was left empty.
                if not (sound or text.strip()) and slot is not self._slots[0]:
                    continue  # The last task of a batch may have fewer sounds.
                if not (sound and annotator):
                    column = self.table.columns[slot.annotator if sound else slot.sound]
                    raise self.table.error(number, f"the cell under “{column}” is empty.")
                source_id = "" if slot.judgment is None else cells[slot.judgment].strip()
                key = _digest(f"{source_id}\0{sound}\0{annotator}\0{' '.join(text.split())}")
                earlier = repeats[key] = repeats.get(key, -1) + 1
                if earlier:
                    key = _digest(f"{key}\0{earlier}")
                yield JudgmentRow(sound, annotator, text, source_id, key, number, self, slot, cells)
        if not repeats:
            raise InputError(" ".join([f"{self.table.name} has no judgments.", *self.notes]))

    def time(self, text: str, row: int) -> datetime | None:
        """The moment that one of this file's cells spells, in UTC."""
        if not text:
            return None
        day_first = timestamps.is_ambiguous(text) and self._day_first
        if day_first is None:
            raise self.table.error(
                row,
                f"the date {text!r:.60} could have its day or its month first, and no other row "
                "shows which. Write dates as 2015-01-31.",
            )
        try:
            return timestamps.parse_time(text, day_first)
        except ValueError:
            raise self.table.error(
                row,
                f"{text!r:.60} is not a date and time, or not spelled like the file's others. "
                "Write it as 2015-01-31 14:05:00.",
            ) from None

    @cached_property
    def _day_first(self) -> bool | None:
        columns = [at for at in (self._slots[0].started, self._slots[0].finished) if at is not None]
        shown = timestamps.day_comes_first(
            cells[at] for _, cells in self.table.lists() for at in columns
        )
        # Both platforms are American.
        return shown if self.layout is layouts.PLAIN else bool(shown)

    def _accepted_rows(self) -> Iterator[tuple[int, list[str]]]:
        columns = self.table.columns
        status = columns.index("assignmentstatus") if "assignmentstatus" in columns else None
        rejected = 0
        for number, cells in self.table.lists():
            if status is not None and cells[status].strip().lower() == "rejected":
                rejected += 1
                self.notes = [f"Rejected assignments left out of {self.table.name}: {rejected:,}."]
            else:
                yield number, cells


def distinct_rows(files: Iterable[JudgmentFile]) -> Iterator[JudgmentRow]:
    """The files' judgments in order, without those that an earlier file already had."""
    seen: set[str] = set()
    for file in files:
        for row in file:
            if row.key not in seen:
                seen.add(row.key)
                yield row


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=KEY_LENGTH // 2).hexdigest()
