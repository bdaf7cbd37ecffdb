"""From the ranks of a person's answers to the log odds that they did not listen.

If they did not, each rank is uniform. If they did, ranks lean towards the top: the study shows in
what shape, and the other listeners of the same sounds show how far. The log-likelihood ratio of
the two grows with the work done, and stays at zero where the others' answers do not tell the
sounds apart either.
"""

import numpy as np

from crowdtruth.arrays import Bools, Floats, Ints, ratio, sums
from crowdtruth.spam.answers import Answers
from crowdtruth.spam.fit import Fits

RANK_BINS = np.array([0, 0.3, 0.6, 0.75, 0.85, 0.92, 0.97, 1])
# Uniform ranks added to the study's own, so that no bin is empty.
PRIOR_ANSWERS = 20
# A sound's own listeners are few, and are weighed against this many typical ones.
PRIOR_LISTENERS = 12
# The clearest sounds may lean this many times as far as the study does.
MAX_LEAN = 1.5
# The mean ranks between which evidence goes from counting for nothing to counting in full, in the
# whole study and among the others on a person's own sounds. The mean is 0.45 to 0.6 where all
# sounds are alike, and 0.84 on the VU corpus.
STUDY_RANKS = (0.6, 0.68)
OWN_RANKS = (0.6, 0.72)
# Honest people differ: how far their ranks lean beside the others', and the share of people.
SKILLS = {0.4: 0.03, 0.7: 0.17, 1.0: 0.8}
# A narrow vocabulary is suspect, but counts for at most this much: a few answers that fit.
MAX_REPETITION_ODDS = 4.0
# Above these log odds, someone's answers no longer show what can be expected of the others.
SUSPECT = 0.5
REWEIGHINGS = 2


class Panel:
    """The answers that can be tested, beside those of the other witnesses to their sounds."""

    def __init__(self, answers: Answers, fits: Fits) -> None:
        self.testable = ~np.isnan(fits.rank)
        self.rank, self.cosine = fits.rank[self.testable], fits.cosine[self.testable]
        self.sound, self.annotator = answers.sound[self.testable], answers.annotator[self.testable]
        self.witness = answers.witness[self.testable]
        self.work = np.bincount(self.annotator, minlength=len(answers.commonest))
        self.listeners = self.others(np.ones(len(self.sound)))

    def dismiss(self, annotators: Bools) -> None:
        """Stop counting some annotators as witnesses."""
        self.witness = self.witness & ~annotators[self.annotator]
        self.listeners = self.others(np.ones(len(self.sound)))

    def total(self, values: Floats | Bools) -> Floats:
        """For each annotator, the sum over their answers."""
        return sums(self.annotator, values, len(self.work))

    def others(self, values: Floats | Bools) -> Floats:
        """For each answer, the sum over the other witnesses to its sound."""
        own = values * self.witness.astype(float)
        others: Floats = sums(self.sound, own)[self.sound] - own
        return others

    def usual(self, values: Floats | Bools) -> Floats:
        """For each annotator, the mean over the other witnesses to their sounds, or 0."""
        return np.nan_to_num(ratio(self.total(self.others(values)), self.total(self.listeners)))


def log_odds_of_not_listening(panel: Panel, repetition: Floats) -> Floats:
    """For each annotator. `repetition` is the chance that two of their keywords are the same.

    Many spammers on the same sounds make those sounds seem hard, and so excuse each other. The
    panel therefore drops the suspects from its witnesses, and weighs everyone again.
    """
    log_odds = _log_odds(panel, repetition)
    for _ in range(REWEIGHINGS):
        panel.dismiss(log_odds > SUSPECT)
        log_odds = _log_odds(panel, repetition)
    return log_odds


def _log_odds(panel: Panel, repetition: Floats) -> Floats:
    usual_rank, usual_cosine = panel.usual(panel.rank), panel.usual(panel.cosine)
    study_rank = max(panel.rank[panel.witness].sum() / max(panel.witness.sum(), 1), STUDY_RANKS[0])
    can_tell = np.interp(usual_rank, OWN_RANKS, (0, 1)) * np.interp(study_rank, STUDY_RANKS, (0, 1))
    expected = panel.others(panel.rank) + PRIOR_LISTENERS * usual_rank[panel.annotator]
    expected /= panel.listeners + PRIOR_LISTENERS
    lean = np.clip((expected - 0.5) / (study_rank - 0.5), 0, MAX_LEAN) * can_tell[panel.annotator]

    # An honest rank has the density f^lean / Z(lean), where f is the study's.
    bins = np.digitize(panel.rank, RANK_BINS[1:-1])
    log_density = np.log(_density(np.bincount(bins[panel.witness], minlength=len(RANK_BINS) - 1)))
    leans = np.linspace(0, MAX_LEAN, 64)
    log_z = np.log(np.exp(np.outer(leans, log_density)) @ np.diff(RANK_BINS))
    # Saying what the others say is never held against anyone, even if it is true of every sound.
    floor = np.where(panel.cosine >= usual_cosine[panel.annotator], 0, -np.inf)
    honest = []
    for skill, share in SKILLS.items():
        each = skill * lean * log_density[bins] - np.interp(skill * lean, leans, log_z)
        honest.append(np.log(share) + panel.total(np.maximum(each, floor)))

    log_odds: Floats = can_tell * _narrowness(panel, repetition) - np.logaddexp.reduce(honest)
    return log_odds


def _narrowness(panel: Panel, repetition: Floats) -> Floats:
    """Log odds for repeating oneself more than the others do, unless one also agrees with them."""
    times = np.nan_to_num(ratio(repetition, panel.usual(repetition[panel.annotator])))
    agreement = ratio(panel.total(panel.cosine), panel.work * panel.usual(panel.cosine))
    disagreement = np.interp(np.nan_to_num(agreement), [0.5, 1], [1, 0])
    odds: Floats = np.minimum(np.log(np.maximum(times, 1)), MAX_REPETITION_ODDS) * disagreement
    return odds


def _density(counts: Ints) -> Floats:
    """The study's density of ranks in each bin, evened out so that a better rank never hurts."""
    density = (counts / np.diff(RANK_BINS) + PRIOR_ANSWERS) / (counts.sum() + PRIOR_ANSWERS)
    from_above = np.minimum.accumulate(density[::-1])[::-1]
    evened: Floats = (from_above + np.maximum.accumulate(density)) / 2
    return evened
