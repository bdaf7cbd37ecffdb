"""Where CrowdFlower, Mechanical Turk and plain tables keep the parts of a judgment."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from crowdtruth.tables import Table, column_name
from crowdtruth.turk_columns import audio_inputs, likely_answers

# A column's last number, as in `url_2` or `sound2_url`, but not the one in `mp3` or `s3`.
_NUMBERED = re.compile(r"(.*?)[ _.-]?(?<!mp)(?<![._]s)(?<!\d)(\d{1,4})(\D*(?:(?:mp|s)3\D*)?)")


@dataclass(frozen=True)
class Layout:
    """For each part of a judgment, the columns that may hold it, best first."""

    name: str
    sound: tuple[str, ...]
    annotator: tuple[str, ...]
    keywords: tuple[str, ...] = ("keywords",)
    judgment: tuple[str, ...] = ()
    started: tuple[str, ...] = ()
    finished: tuple[str, ...] = ()
    plays: tuple[str, ...] = ("plays", "e_play")


CROWDFLOWER = Layout(
    "CrowdFlower",
    sound=("id", "_unit_id"),
    annotator=("_worker_id",),
    judgment=("_id",),
    started=("_started_at",),
    finished=("_created_at",),
)
MECHANICAL_TURK = Layout(
    "Mechanical Turk",
    sound=("id", "sound", "sound_id", "file", "audio", "audio_url", "sound_url", "url"),
    annotator=("workerid",),
    judgment=("assignmentid",),
    started=("accepttime",),
    finished=("submittime",),
)
PLAIN = Layout(
    "plain",
    sound=("sound", "sound_id"),
    annotator=("annotator", "worker", "annotator_id", "worker_id", "workerid"),
    judgment=("judgment", "judgment_id"),
    started=("started_at", "started"),
    finished=("finished_at", "finished", "submitted_at", "created_at"),
)
# Our own keywords.csv, which has a row for each keyword of a judgment.
KEYWORD_TABLE = replace(PLAIN, name="keyword table", keywords=("keyword",))

HEADER_NAMES = frozenset(
    {"hitid"}.union(
        *(
            (*layout.sound[:2], *layout.annotator, *layout.keywords, *layout.judgment)
            for layout in (CROWDFLOWER, MECHANICAL_TURK, PLAIN)
        )
    )
)


@dataclass(frozen=True)
class Slot:
    """Where in a row one judgment's cells are. A task of three sounds may fill three a row."""

    sound: int
    annotator: int
    keywords: tuple[int, ...]
    judgment: int | None
    started: int | None
    finished: int | None
    plays: int | None
    others: dict[str, int]


def recognise(table: Table) -> Layout:
    """The layout that the table's columns show."""
    columns = set(table.columns)
    if "_worker_id" in columns:
        return CROWDFLOWER
    if "workerid" in columns and ("hitid" in columns or _stems(table, "answer.")):
        return MECHANICAL_TURK
    if columns >= {"keyword", "tag"} and "keywords" not in columns:
        return KEYWORD_TABLE
    return PLAIN


def find_slots(
    table: Table, layout: Layout, sound: str | None, annotator: str | None, keywords: str | None
) -> list[Slot]:
    """The judgments in each row. The last three arguments name columns in the layout's stead."""
    answers, sounds = layout.keywords, layout.sound
    if layout is MECHANICAL_TURK:
        answers = _turk_names("answer.", answers, likely_answers(_stems(table, "answer.")))
        inputs = audio_inputs(table) or [c for c in table.columns if c.startswith("input.")]
        sounds = _turk_names("input.", sounds, {_split(column)[0] for column in inputs})
        sounds += tuple(inputs) if len(inputs) == 1 else ()  # Its name may have a number in it.
    answers = (column_name(keywords),) if keywords else answers
    sounds = (column_name(sound),) if sound else sounds
    annotators = (column_name(annotator),) if annotator else layout.annotator

    def slot(view: dict[str, int], where: dict[str, int], fields: tuple[int, ...]) -> Slot:
        who = _required(table, view, annotators, "annotator")
        others = {name: at for name, at in view.items() if at not in (who, *fields)}
        if layout is MECHANICAL_TURK:  # Its own Title and Description are the task's.
            others = {_bare(name): at for name, at in others.items() if name.startswith("input.")}
        optional = (layout.judgment, layout.started, layout.finished, layout.plays)
        judgment, started, finished, plays = (_first(view, names) for names in optional)
        what = _required(table, where, sounds, "sound")
        return Slot(what, who, fields, judgment, started, finished, plays, others)

    whole = _view(table, "")
    numbered = {} if _first(whole, answers) is not None else _numbered(table, answers)
    if any(
        _split(column)[1] in numbered
        for at, column in enumerate(table.columns)
        if at not in numbered.values() and not column.startswith("answer.")
    ):
        # Numbered answers beside numbered sounds, which an id of the whole task cannot stand for.
        slots = []
        for number, field in numbered.items():
            view = _view(table, number)
            own = {name: at for name, at in view.items() if _split(table.columns[at])[1] == number}
            slots.append(slot(view, own, (field,)))
        return slots
    # A task with several audio files is no one sound, and its answers must not be run together.
    if layout is MECHANICAL_TURK and not sound and len(audio_inputs(table)) < 2:
        sounds += ("hitid",)
    fields = tuple(numbered.values()) or (_required(table, whole, answers, "keywords"),)
    return [slot(whole, whole, fields)]


def _turk_names(prefix: str, usual: tuple[str, ...], likely: Collection[str]) -> tuple[str, ...]:
    """The names to look for. The only likely input, or answer, needs no usual name."""
    return (*(prefix + name for name in usual), *(likely if len(likely) == 1 else ()))


def _stems(table: Table, prefix: str) -> set[str]:
    return {_split(column)[0] for column in table.columns if column.startswith(prefix)}


def _numbered(table: Table, names: tuple[str, ...]) -> dict[str, int]:
    """Columns such as `Answer.keywords1`, by their numbers."""
    return {
        number: at
        for at, (stem, number) in enumerate(map(_split, table.columns))
        if number and (stem in names or _bare(stem) in names)
    }


def _view(table: Table, number: str) -> dict[str, int]:
    """The columns under every name that they answer to. With "2", `Input.url2` is also `url`."""
    view = {column: at for at, column in enumerate(table.columns) if column}
    for column, at in list(view.items()):
        view.setdefault(column.replace(" ", "_"), at)
        stem, suffix = _split(column)
        if number and suffix == number:
            view[stem] = at
    if _stems(table, "answer."):
        view.pop("keywords", None)  # Mechanical Turk's own are those that advertise the task.
    return view | {_bare(name): at for name, at in view.items() if _bare(name) != name}


def _split(column: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(column)
    return (match[1] + match[3], match[2]) if match else (column, "")


def _bare(name: str) -> str:
    return name.removeprefix("input.").removeprefix("answer.")


def _first(view: dict[str, int], names: tuple[str, ...]) -> int | None:
    return next((view[name] for name in names if name in view), None)


def _required(table: Table, view: dict[str, int], names: tuple[str, ...], part: str) -> int:
    at = _first(view, names)
    if at is None:
        raise table.error(
            table.header_row,
            f"there is no column “{names[0]}”. Rename the column that holds the {part}, or name it "
            f"with --{part}. {table.listing}",
        )
    return at
