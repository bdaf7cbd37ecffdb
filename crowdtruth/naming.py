"""Name agreement and entropy, as studies of picture and sound naming report them."""

from dataclasses import dataclass

import numpy as np

from crowdtruth.arrays import Floats, largest, ratio, sums
from crowdtruth.clarity import MIN_JUDGMENTS
from crowdtruth.votes import Votes


@dataclass(frozen=True, eq=False)
class Naming:
    """By sound. NaN where clarity is."""

    agreement: Floats
    entropy: Floats


def naming(votes: Votes) -> Naming:
    """The share of judgments that have the top tag, and H = Σ p log₂(1/p) over the tags' shares."""
    counts = votes.tag_counts()
    judgments = np.bincount(votes.sound, minlength=votes.sounds)
    enough = judgments >= MIN_JUDGMENTS
    share = counts / sums(votes.tag_sound, counts, votes.sounds)[votes.tag_sound]
    agreement = ratio(largest(votes.tag_sound, counts, votes.sounds), judgments)
    entropy = sums(votes.tag_sound, share * np.log2(1 / share), votes.sounds)
    return Naming(np.where(enough, agreement, np.nan), np.where(enough, entropy, np.nan))
