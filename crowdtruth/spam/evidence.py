"""The default spam filter: who is excluded, and why.

The main question is whether a person's answers fit their sounds better than sounds at random
(`fit`, `likelihood`). The other is whether they are words at all.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crowdtruth.arrays import Bools, Floats
from crowdtruth.judgments import Judgments
from crowdtruth.spam.answers import Answers
from crowdtruth.spam.dictionaries import Coverage, coverage
from crowdtruth.spam.fit import measure_fits
from crowdtruth.spam.likelihood import Panel, log_odds_of_not_listening
from crowdtruth.spam.spelling import words

# With fewer answers, someone honest was excluded in most studies of fifty sounds.
MIN_ANSWERS = 15
# The log odds that exclude, by the study's number of sounds. In a small study there is less to
# learn associations from, and one person's bad luck repeats over sounds that are much alike.
EXCLUDE_ABOVE = {60: 6.0, 250: 3.0, 700: 1.5}
# Well below that, so that a decision does not flap as a few more answers come in.
RESTORE_BELOW = -3.0
# Dictionaries are consulted about those who share words less often than this, beside the others.
UNFAMILIAR = 0.75
# The shares of someone's words that one language's list must hold for them to be that language,
# and below which they are none. Short strings of letters are often a word somewhere by chance.
A_LANGUAGE, NO_LANGUAGE = 0.6, 0.5
MIN_FOREIGN_WORDS = 8
# In a reason, an answer fits clearly if it suits its own sound better than four in five others.
GOOD_RANK = 0.8


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each annotator's log odds of spam, and the reason against those for whom they suffice."""

    suspicion: Floats
    spammers: dict[int, str]


def weigh_evidence(
    judgments: Judgments,
    previously_excluded: Bools,
    language: str = "en",
    progress: Callable[[float], None] = lambda fraction: None,
) -> Evidence:
    """Find the annotators whose answers have nothing to do with their sounds."""
    answers = Answers.of(judgments)
    panel = Panel(answers, measure_fits(judgments, answers, progress))
    suspicion = log_odds_of_not_listening(panel, answers.repetition)
    enough = panel.work >= MIN_ANSWERS

    familiar = answers.familiar[panel.testable]
    shared, usually_shared = panel.total(familiar), panel.usual(familiar) * panel.work
    strangers = enough & (shared < UNFAMILIAR * usually_shared)
    nonsense = {}
    for at, found in coverage(_words_of(strangers, judgments, answers), language).items():
        # Each answer by which they fall short of half the usual sharing counts for about e to 1.
        shortfall = usually_shared[at] / 2 - shared[at]
        if _is_another_language(found):
            suspicion[at] = min(suspicion[at], 0)
        elif found.in_best_language < NO_LANGUAGE and shortfall > max(suspicion[at], 0):
            nonsense[at] = _nonsense(panel.work[at], shared[at], usually_shared[at])
            if suspicion[at] < RESTORE_BELOW:
                nonsense[at] += " Yet it suits the sounds: they may be spelling out what they hear."
            suspicion[at] = shortfall

    suspicion = np.round(suspicion, 3) + 0.0  # Adding zero turns -0.0 into 0.0.
    sounds = len(np.unique(panel.sound))
    to_exclude = np.interp(sounds, list(EXCLUDE_ABOVE), list(EXCLUDE_ABOVE.values()))
    spam = enough & (suspicion > np.where(previously_excluded, RESTORE_BELOW, to_exclude))
    good = panel.rank > GOOD_RANK
    fitting, usually_fitting = panel.total(good), panel.usual(good) * panel.work
    reasons = {}
    for at in np.flatnonzero(spam).tolist():
        reasons[at] = nonsense.get(at) or _misfit(panel.work[at], fitting[at], usually_fitting[at])
        if 2 * answers.commonest[at] > panel.work[at]:
            reasons[at] += f" They typed the same keyword for {answers.commonest[at]} sounds."
        if suspicion[at] <= to_exclude:
            reasons[at] += " The evidence was stronger when they were first excluded."
    return Evidence(suspicion, reasons)


def _words_of(people: Bools, judgments: Judgments, answers: Answers) -> dict[int, set[str]]:
    theirs = np.flatnonzero(people[answers.annotator])
    answer, keyword = answers.keywords[theirs].nonzero()
    found: dict[int, set[str]] = {}
    for at, code in zip(answers.annotator[theirs][answer].tolist(), keyword.tolist(), strict=True):
        found.setdefault(at, set()).update(words(judgments.vocabulary[code]))
    return found


def _is_another_language(found: Coverage) -> bool:
    """Their answers may well be right, but nobody else's can show it."""
    enough = max(A_LANGUAGE, 2 * found.in_study_language)
    return found.words >= MIN_FOREIGN_WORDS and found.in_best_language >= enough


def _misfit(answers: int, fitting: float, usual: float) -> str:
    return (
        f"Their answers have little to do with the sounds: {fitting:.0f} of {answers} fit their "
        f"own sound clearly better than other sounds. Guessing would give about "
        f"{(1 - GOOD_RANK) * answers:.0f}, and the others who heard these sounds reach {usual:.0f}."
    )


def _nonsense(answers: int, shared: float, usual: float) -> str:
    return (
        f"Most of what they typed is in no dictionary. A word that anyone else used is in only "
        f"{shared:.0f} of their {answers} answers; the others who heard these sounds reach "
        f"{usual:.0f}."
    )
