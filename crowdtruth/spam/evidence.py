"""The default spam filter: do a person's answers fit their sounds better than sounds at random?"""

from dataclasses import dataclass

import numpy as np

from crowdtruth.arrays import Bools, Floats, distinct_pairs, owners, sums
from crowdtruth.judgments import Judgments


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each annotator's suspicion, and the reason against those for whom it suffices."""

    suspicion: Floats
    spammers: dict[int, str]


def weigh_evidence(judgments: Judgments, previously_excluded: Bools) -> Evidence:
    """Sum, for each annotator, the log-likelihood ratio of spam to honest work."""
    judgment, annotators = owners(judgments.offsets), len(judgments.annotator_ids)
    entry = distinct_pairs(judgments.sound[judgment], judgments.keyword)[2]
    fits = sums(judgment, np.bincount(entry)[entry] > 1, len(judgments)) > 0
    rate = min(fits.sum() / max(len(fits), 1) / 2, 0.5)
    ratios = np.where(fits, np.log(0.05 / max(rate, 0.05)), np.log(0.95 / (1 - max(rate, 0.05))))
    suspicion = sums(judgments.annotator, ratios, annotators)
    suspects = np.flatnonzero(suspicion > np.where(previously_excluded, 2, 6)).tolist()
    return Evidence(suspicion, dict.fromkeys(suspects, "Their answers rarely fit their sounds."))
