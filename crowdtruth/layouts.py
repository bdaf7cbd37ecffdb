"""Where CrowdFlower, Mechanical Turk and plain tables keep the parts of a judgment."""

import re
from dataclasses import dataclass

from crowdtruth.tables import Table, column_name

_NUMBERED = re.compile(r"(.*?)[ _.-]?(\d+)")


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
    annotator=("annotator", "worker", "annotator_id", "worker_id"),
    judgment=("judgment", "judgment_id"),
    started=("started_at", "started"),
    finished=("finished_at", "finished", "submitted_at", "created_at"),
)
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
    keywords: int
    judgment: int | None
    started: int | None
    finished: int | None
    plays: int | None
    others: dict[str, int]


def recognise(table: Table) -> Layout:
    """The layout that the table's columns show."""
    if "_worker_id" in table.columns:
        return CROWDFLOWER
    if "workerid" in table.columns:
        return MECHANICAL_TURK
    return PLAIN


def find_slots(
    table: Table, layout: Layout, sound: str | None, annotator: str | None, keywords: str | None
) -> list[Slot]:
    """The judgments in each row. The last three arguments name columns in the layout's stead."""
    answers = _wanted(table, keywords, layout.keywords, "answer.")
    sounds = _wanted(table, sound, layout.sound, "input.")
    annotators = (column_name(annotator),) if annotator else layout.annotator
    numbers = [""] if _first(_view(table, ""), answers) is not None else _numbers(table, answers)
    if not sound and numbers == [""] and layout is MECHANICAL_TURK:
        sounds += ("hitid",)
    slots = []
    for number in numbers:
        view = _view(table, number)
        # Numbered answers are about numbered sounds, never about an id of the whole task.
        own = {name: at for name, at in view.items() if table.columns[at][-1:].isdigit()}
        who = _required(table, view, annotators, "annotator")
        what = _required(table, view, answers, "keywords")
        slots.append(
            Slot(
                sound=_required(table, own if len(numbers) > 1 else view, sounds, "sound"),
                annotator=who,
                keywords=what,
                judgment=_first(view, layout.judgment),
                started=_first(view, layout.started),
                finished=_first(view, layout.finished),
                plays=_first(view, layout.plays),
                others={
                    name: at
                    for name, at in view.items()
                    if at not in (who, what) and _is_about_the_sound(table, layout, name, at)
                },
            )
        )
    return slots


def _wanted(
    table: Table, chosen: str | None, usual: tuple[str, ...], prefix: str
) -> tuple[str, ...]:
    """The names to look for. Mechanical Turk's only input, or only answer, needs no usual name."""
    if chosen:
        return (column_name(chosen),)
    stems = {_split(column)[0] for column in table.columns if column.startswith(prefix)}
    only = tuple(stems) if len(stems) == 1 else ()
    return (*(prefix + name for name in usual if stems), *usual, *only)


def _numbers(table: Table, names: tuple[str, ...]) -> list[str]:
    """The numbers of columns such as `Answer.keywords1`."""
    found = {
        number
        for stem, number in map(_split, table.columns)
        if number and (stem in names or _bare(stem) in names)
    }
    return sorted(found, key=int) or [""]


def _view(table: Table, number: str) -> dict[str, int]:
    """The columns by name, where those that end in `number` also go without it."""
    view = {column: at for at, column in enumerate(table.columns) if column}
    for column, at in list(view.items()):
        stem, suffix = _split(column)
        if number and suffix == number:
            view[stem] = at
    # Mechanical Turk's own Keywords, Title and Description are about the task.
    if "workerid" in view and any(name.startswith("answer.") for name in view):
        view.pop("keywords", None)
    return view | {_bare(name): at for name, at in view.items() if _bare(name) != name}


def _is_about_the_sound(table: Table, layout: Layout, name: str, at: int) -> bool:
    if layout is MECHANICAL_TURK:
        return table.columns[at].startswith("input.") and name == _bare(name)
    return True


def _split(column: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(column)
    return (match[1], match[2]) if match else (column, "")


def _bare(name: str) -> str:
    return name.removeprefix("input.").removeprefix("answer.")


def _first(view: dict[str, int], names: tuple[str, ...]) -> int | None:
    return next((view[name] for name in names if name in view), None)


def _required(table: Table, view: dict[str, int], names: tuple[str, ...], part: str) -> int:
    at = _first(view, names)
    if at is None:
        raise table.error(
            table.header_row,
            f"there is no column “{names[0]}” for the {part}. Rename the column that holds it, "
            f"or name it with --{part}. {table.listing}",
        )
    return at
