"""An analysis as four tables. Each is an iterator of rows, and its first row is the header."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdtruth.arrays import Bools, owners
from crowdtruth.results import Analysis
from crowdtruth.tables import Cell, write_csv

Rows = Iterator[tuple[Cell, ...]]

FILE_NAMES = ("sounds.csv", "annotators.csv", "tags.csv", "keywords.csv")
ROWS_PER_BLOCK = 50_000


@dataclass(frozen=True)
class ResultTables:
    """The tables of an analysis, optionally as an export wants them.

    `rename_annotator` maps an annotator's id to the one to write, `mask` is applied to every
    keyword and tag, and `select_sound` says by id which sounds to write.
    """

    analysis: Analysis
    rename_annotator: Callable[[str], str] = str
    mask: Callable[[str], str] = str
    select_sound: Callable[[str], bool] = lambda sound: True

    def by_file_name(self) -> dict[str, Rows]:
        """The four tables under their `FILE_NAMES`."""
        tables = (self.sounds(), self.annotators(), self.tags(), self.keywords())
        return dict(zip(FILE_NAMES, tables, strict=True))

    def write(self, folder: str | Path) -> None:
        """Write the four files into a folder, which is made if need be."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, rows in self.by_file_name().items():
            write_csv(Path(folder, name), rows)

    def sounds(self) -> Rows:
        """A row for each sound."""
        sounds = self.analysis.sounds
        yield from _rows(
            self._selected(),
            sound=_texts(sounds.ids),
            judgments=sounds.judgments,
            clarity=sounds.clarity,
            uqs=sounds.uqs,
            clarity_low=sounds.clarity_low,
            clarity_high=sounds.clarity_high,
            name_agreement=sounds.name_agreement,
            entropy=sounds.entropy,
            top_tag=_texts(map(self.mask, sounds.top_tag)),
            keywords=sounds.keywords,
        )

    def annotators(self) -> Rows:
        """A row for each annotator of the selected sounds, with their scores in the whole study."""
        annotators, judgments = self.analysis.annotators, self.analysis.judgments
        chosen = np.zeros(len(annotators.ids), bool)
        chosen[judgments.annotator[self._selected()[judgments.sound]]] = True
        names = _texts(map(self.rename_annotator, annotators.ids))
        # In the order of the names written, which must not give away the order of the real ones.
        order = np.argsort(names, kind="stable")
        yield from _rows(
            chosen[order],
            annotator=names[order],
            judgments=annotators.judgments[order],
            wqs=annotators.wqs[order],
            wwa=annotators.wwa[order],
            wsa=annotators.wsa[order],
            excluded=annotators.excluded[order].astype(int),
            reason=_texts(annotators.reason)[order],
            suspicion=annotators.suspicion[order],
        )

    def tags(self) -> Rows:
        """A row for each tag of each sound, commonest first."""
        tags = self.analysis.tags
        sound = owners(tags.offsets)
        yield from _rows(
            self._selected()[sound],
            sound=_texts(self.analysis.sounds.ids)[sound],
            tag=_texts(map(self.mask, self.analysis.labels))[tags.label],
            count=tags.count,
            uas=tags.uas,
        )

    def keywords(self) -> Rows:
        """A row for each keyword typed. `judgment` counts the judgments from 1."""
        analysis = self.analysis
        judgments, keywords = analysis.judgments, analysis.keywords
        judgment = owners(judgments.offsets)
        sound, annotator = judgments.sound[judgment], judgments.annotator[judgment]
        yield from _rows(
            self._selected()[sound],
            sound=_texts(judgments.sound_ids)[sound],
            annotator=_texts(map(self.rename_annotator, judgments.annotator_ids))[annotator],
            keyword=_texts(map(self.mask, judgments.vocabulary))[judgments.keyword],
            tag=_texts(map(self.mask, analysis.labels))[keywords.label[analysis.token_keyword]],
            excluded=analysis.annotators.excluded[annotator].astype(np.int8),
            step=_texts(keywords.steps)[keywords.step[analysis.token_keyword]],
            judgment=judgment + 1,
        )

    def _selected(self) -> Bools:
        return np.fromiter(map(self.select_sound, self.analysis.sounds.ids), bool)


def _texts(strings: Iterable[str]) -> NDArray[np.object_]:
    return np.fromiter(strings, object)


def _rows(chosen: Bools, **columns: NDArray[Any]) -> Rows:
    """The header and the chosen rows, as Python's own values and with None for NaN."""
    yield tuple(columns)
    rows = np.flatnonzero(chosen)
    for start in range(0, len(rows), ROWS_PER_BLOCK):
        block = [column[rows[start : start + ROWS_PER_BLOCK]] for column in columns.values()]
        yield from zip(*map(_values, block), strict=True)


def _values(column: NDArray[Any]) -> list[Cell]:
    if column.dtype.kind == "f":
        column = np.where(np.isnan(column), np.array(None), column)
    values: list[Cell] = column.tolist()
    return values
