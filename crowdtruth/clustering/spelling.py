"""Correct a word that no word list has, towards a word that was given for the same sound."""

from collections.abc import Sequence

import Levenshtein

from crowdtruth.clustering.lexicon import Lexicon, Origin, not_drawn_out

# Shorter words that differ in a letter are usually two imitations of a sound: boop, boom.
LETTERS_FOR_A_WRONG_LETTER = 5
LETTERS_FOR_TWO_ERRORS = 9
# Only a sound's commonest words are offered as corrections, which keeps the cost linear.
MOST_CANDIDATES = 300


def corrections(words: Sequence[str], lexicon: Lexicon) -> dict[str, str]:
    """The misspelled ones among a sound's distinct words (commonest first), each corrected."""
    unknown = [word for word in words if lexicon.word(word).origin is Origin.UNKNOWN]
    if not unknown:
        return {}
    real = [word for word in words if lexicon.is_word(word) and word.isalpha()]
    stems = {word: lexicon.stem(word) for word in real[:MOST_CANDIDATES]}
    corrected = {}
    for typed in unknown:
        short, typed_stem = not_drawn_out(typed), lexicon.stem(typed)
        near = [
            word
            for word, stem in stems.items()
            if _is_slip(short, word) or _is_slip(typed_stem, stem)
        ]
        if near:
            corrected[typed] = min(near, key=lambda word: Levenshtein.distance(typed, word))
    return corrected


def _is_slip(typed: str, word: str) -> bool:
    """Whether typing errors can explain the difference, given the length of the word."""
    errors = Levenshtein.distance(typed, word, score_cutoff=2)
    if errors > 2 or min(len(typed), len(word)) < 3:
        return errors == 0
    same_start, same_length = typed[0] == word[0], len(typed) == len(word)
    if errors == 2:
        swapped = sorted(typed) == sorted(word)
        return same_start and (swapped or len(typed) >= LETTERS_FOR_TWO_ERRORS)
    # A letter added at the front may be a prefix: atonal.
    return errors == 0 or (len(typed) >= LETTERS_FOR_A_WRONG_LETTER if same_length else same_start)
