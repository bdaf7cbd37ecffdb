"""What each person said of each sound, and whether it can vouch for anyone else."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdtruth.arrays import Bools, Floats, Ints, distinct_pairs, largest, offsets_by, owners, sums
from crowdtruth.judgments import Judgments
from crowdtruth.spam.spelling import incidence, spelled, stems

# A keyword is a habit once it is in over half of someone's answers, and at least this many.
HABIT_USES = 4
# Unless this share of the people without that habit say it of the same sounds too.
COMMONPLACE = 0.2
# Where more than this share of a sound's listeners repeat themselves, so does what they heard.
MONOTONOUS_SOUND = 2 / 3


@dataclass(frozen=True, eq=False)
class Answers:
    """One answer for each person and sound, sorted by sound. A second judgment joins the first."""

    sound: Ints
    annotator: Ints
    keywords: csr_array
    """A row for each answer, and a column for each keyword of the vocabulary."""
    familiar: Bools
    """Whether it has a word that somebody else typed too, for any sound."""
    witness: Bools
    """False for an answer given out of habit: a ring that types one word must not clear itself."""
    commonest: Ints
    """For each annotator, how many of their answers have their most used keyword."""
    repetition: Floats
    """For each annotator, the chance that two keywords of theirs are the same."""

    @classmethod
    def of(cls, judgments: Judgments) -> "Answers":
        sounds, annotators = len(judgments.sound_ids), len(judgments.annotator_ids)
        judgment = owners(judgments.offsets)
        sound, annotator, answer = distinct_pairs(
            judgments.sound[judgment], judgments.annotator[judgment]
        )
        answer, keyword, _ = distinct_pairs(answer, judgments.keyword)
        user, _, usage = distinct_pairs(annotator[answer], keyword)
        uses = np.bincount(usage, minlength=len(user))
        is_habit = (uses >= HABIT_USES) & (2 * uses > np.bincount(annotator)[user])
        is_habit &= _rate_among_others(sound, answer, keyword, usage, is_habit) < COMMONPLACE
        habitual = sums(answer, is_habit[usage], len(sound)) > 0
        monotonous = sums(sound, habitual - MONOTONOUS_SOUND, sounds) > 1e-9
        keywords = incidence(keyword, offsets_by(answer, len(sound)), len(judgments.vocabulary))
        typed = sums(user, uses, annotators)
        return cls(
            sound,
            annotator,
            keywords,
            familiar=_familiar(keywords @ spelled(judgments.vocabulary, stems), annotator),
            witness=~habitual | monotonous[sound],
            commonest=largest(user, uses, annotators).astype(np.int64),
            repetition=sums(user, uses * (uses - 1), annotators) / np.maximum(typed**2 - typed, 1),
        )


def _rate_among_others(
    sound: Ints, answer: Ints, keyword: Ints, usage: Ints, is_habit: Bools
) -> Floats:
    """For each person's keyword, how often those who lack the habit typed it where they did."""
    entry = distinct_pairs(sound[answer], keyword)[2]
    freely = sums(entry, ~is_habit[usage], 0)[entry]
    could_have = np.bincount(sound)[sound[answer]] - sums(entry, is_habit[usage], 0)[entry]
    return sums(usage, freely, 0) / np.maximum(sums(usage, could_have, 0), 1)


def _familiar(words: csr_array, annotator: Ints) -> Bools:
    answer = owners(words.indptr)
    users = np.bincount(distinct_pairs(words.indices, annotator[answer])[0])
    return sums(answer, users[words.indices] > 1, len(annotator)) > 0
