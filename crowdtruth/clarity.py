"""How clearly one tag stands out among a sound's tags (van Miltenburg et al. 2016, section 3.4)."""

from dataclasses import dataclass

import numpy as np

from crowdtruth.arrays import Floats, largest, ratio, sums
from crowdtruth.votes import Votes

# On the VU corpus mean clarity is 0.88 on one judgment and 0.64 on two, against 0.57 on ten.
MIN_JUDGMENTS = 3
Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class Clarity:
    """By sound, with its 95% interval. NaN below `MIN_JUDGMENTS`."""

    value: Floats
    low: Floats
    high: Floats


def clarity(votes: Votes) -> Clarity:
    """The largest cosine between each sound's tag counts and a single tag: max(v) / ‖v‖."""
    counts = votes.tag_counts().astype(float)
    judgments = np.bincount(votes.sound, minlength=votes.sounds)
    judgments = np.where(judgments >= MIN_JUDGMENTS, judgments, np.nan)
    top = largest(votes.tag_sound, counts, votes.sounds)
    squares = sums(votes.tag_sound, counts**2, votes.sounds)
    value = np.where(np.isnan(judgments), np.nan, ratio(top, np.sqrt(squares)))
    centre = (top + Z_95**2 / 2) / (judgments + Z_95**2) * judgments
    spread = Z_95 * np.sqrt(top * (1 - top / judgments) + Z_95**2 / 4) / (1 + Z_95**2 / judgments)
    fewest, most = centre - spread, centre + spread
    rest = squares - top**2
    low = ratio(fewest, np.sqrt(fewest**2 + rest + top - fewest))
    return Clarity(value, low, ratio(most, np.sqrt(most**2 + rest)))
