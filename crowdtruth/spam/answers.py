"""What each person said of each sound, and whether it can vouch for anyone else."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdtruth.arrays import Bools, Floats, Ints, distinct_pairs, largest, offsets_by, owners, sums
from crowdtruth.judgments import Judgments
from crowdtruth.spam.spelling import incidence, spelled, stems

# A keyword is a habit once it is in over half of someone's answers, and at least this many.
HABIT_USES = 4
# A habit may only be the truth about sounds that are alike. It is taken as such if this share of
# the people without habits say the same of those sounds, or if this share of listeners has one.
COMMONPLACE = 0.2
MONOTONOUS = 2 / 3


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
        annotators, judgment = len(judgments.annotator_ids), owners(judgments.offsets)
        sound, annotator, answer = distinct_pairs(
            judgments.sound[judgment], judgments.annotator[judgment]
        )
        answer, keyword, _ = distinct_pairs(answer, judgments.keyword)
        keywords = incidence(keyword, offsets_by(answer, len(sound)), len(judgments.vocabulary))

        # A usage is one person's use of one keyword, over all their answers.
        user, _, usage = distinct_pairs(annotator[answer], keyword)
        uses = np.bincount(usage)
        typed = sums(user, uses, annotators)
        is_habit = (uses >= HABIT_USES) & (2 * uses > np.bincount(annotator)[user])
        varied = (sums(user, is_habit, annotators) == 0)[annotator]
        return cls(
            sound,
            annotator,
            keywords,
            familiar=_familiar(keywords @ spelled(judgments.vocabulary, stems), annotator),
            witness=_witnesses(sound, keywords, varied, usage, is_habit),
            commonest=largest(user, uses, annotators).astype(np.int64),
            repetition=sums(user, uses * (uses - 1), annotators) / np.maximum(typed**2 - typed, 1),
        )


def _witnesses(
    sound: Ints, keywords: csr_array, varied: Bools, usage: Ints, is_habit: Bools
) -> Bools:
    """`varied` marks the answers of the people who have no habit."""
    answer = owners(keywords.indptr)
    entry = distinct_pairs(sound[answer], keywords.indices)[2]
    said_it = sums(usage, sums(entry, varied[answer])[entry])
    could_have = sums(usage, sums(sound, varied)[sound[answer]])
    peculiar = is_habit & (said_it < COMMONPLACE * could_have)
    monotonous = sums(sound, ~varied) > MONOTONOUS * np.bincount(sound)
    witness: Bools = (sums(answer, peculiar[usage]) == 0) | monotonous[sound]
    return witness


def _familiar(words: csr_array, annotator: Ints) -> Bools:
    answer = owners(words.indptr)
    users = np.bincount(distinct_pairs(words.indices, annotator[answer])[0])
    return sums(answer, users[words.indices] > 1, len(annotator)) > 0
