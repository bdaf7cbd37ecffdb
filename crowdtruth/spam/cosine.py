"""The paper's spam rule (van Miltenburg et al. 2016, section 3.3)."""

import numpy as np

from crowdtruth.arrays import Floats, ratio, sums
from crowdtruth.metrics import Agreement
from crowdtruth.votes import Votes

TOO_DISSIMILAR = 0.05
TOO_SIMILAR = 0.95


def mean_cosines(votes: Votes) -> Floats:
    """Each annotator's mean cosine with the other judgments of their sounds, or NaN."""
    votes = votes.comparable()
    cosines, others = Agreement(votes).cosines(np.ones(len(votes.sound)))
    return ratio(
        sums(votes.annotator, cosines, votes.annotators),
        sums(votes.annotator, others, votes.annotators),
    )


def cosine_spammers(votes: Votes) -> dict[int, str]:
    """The annotators who agree with the others hardly ever or nearly always, with the reason."""
    mean = mean_cosines(votes)
    return {
        annotator: f"Their mean cosine with the other annotators is {mean[annotator]:.3f}; "
        f"the paper's rule keeps those from {TOO_DISSIMILAR} to below {TOO_SIMILAR}."
        for annotator in np.flatnonzero((mean < TOO_DISSIMILAR) | (mean >= TOO_SIMILAR)).tolist()
    }
