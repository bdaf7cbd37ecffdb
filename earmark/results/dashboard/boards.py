"""What the overview and the findings hold, for their pages, the API and the downloads."""

from dataclasses import dataclass, field

from annotation.models import Study
from earmark.results.dashboard.figure import Figure
from earmark.results.dashboard.figures.cost import cost_and_time
from earmark.results.dashboard.models import Extras
from earmark.results.dashboard.selection import Selection
from earmark.results.dashboard.summary import Page, Totals, subject_of, summary_of
from earmark.results.models import Run
from earmark.results.runs import judgments_after, latest_run


@dataclass(frozen=True)
class Board:
    """Without a run, or with no sound in the selection, there are no totals and no figures."""

    run: Run | None
    selection: Selection
    judgments_after: int
    simulated: bool
    batches: list[str] = field(default_factory=list)
    totals: Totals | None = None
    figures: list[Figure] = field(default_factory=list)

    @property
    def by_key(self) -> dict[str, Figure]:
        """With `_` for `-`, as a template needs."""
        return {figure.key.replace("-", "_"): figure for figure in self.figures}


def overview(study: Study, selection: Selection) -> Board:
    return _board(study, selection, "overview")


def findings(study: Study, selection: Selection, extras: Extras, size: int) -> Board:
    board = _board(study, selection, "findings", extras.log)
    if board.run and board.totals:
        board.figures.append(cost_and_time(study, board.run, extras, board.totals, size))
    return board


def _board(study: Study, selection: Selection, page: Page, log: str = "") -> Board:
    run = latest_run(study)
    if run is None:
        simulated = study.annotators.filter(simulated=True).exists()
        return Board(None, selection, study.tally.judgments, simulated)
    subject = subject_of(study, run, selection)
    summary = summary_of(run, subject, page, log)
    return Board(
        run,
        selection,
        judgments_after(run, study),
        subject.snapshot.simulated > 0,
        list(subject.snapshot.batches),
        summary.totals if summary else None,
        [figure.linked(study.slug) for figure in summary.figures] if summary else [],
    )
