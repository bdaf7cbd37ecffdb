"""What is known of a single word: whether it exists, its root, and what it is opposed to."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import chain

import Stemmer

from crowdtruth.languages import Language

# Bounds the memory of a cache of words or keywords.
CACHED_WORDS = 2**17
# Uses per billion words, as a power of ten (the Zipf scale). Typing errors stay below the first.
COMMON, COMMON_ELSEWHERE = 3.0, 3.5
# Languages whose words stray into other studies and could pass for typing errors there.
STRAY_LANGUAGES = ("en", "es", "pt", "fr", "it", "de", "nl")
# A shorter rest is too often another word: arm, army.
LETTERS_BEFORE_ENDING, LETTERS_BESIDE_AFFIX = 4, 3


class Origin(Enum):
    """Whose word it is: the study's language's, another language's, or nobody's."""

    NATIVE = auto()
    FOREIGN = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Word:
    """One word, as clustering sees it."""

    origin: Origin
    root: str
    """What all forms of the word share. For a number word, its digits."""
    sense: str
    """What the word shares with its synonyms."""
    is_number: bool = False
    is_negation: bool = False
    poles: tuple[tuple[str, bool], ...] = ()
    """Each pair of opposites that the word belongs to, with its side."""


class Lexicon:
    """The words of one language. Word lists are loaded when they are first needed."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.fillers = frozenset(language.fillers.split())
        self.word = lru_cache(CACHED_WORDS)(self._word)
        self.stem = lru_cache(CACHED_WORDS)(self._stem)
        self._negations = frozenset(language.negations.split())
        self._numbers = dict(entry.split("=") for entry in language.numbers.split())
        self._senses = {
            self._root(word): self._root(group.split()[0])
            for group in language.synonyms.split(",")
            for word in group.split()
        }
        self._poles = defaultdict(set)
        for pair in language.opposites.split(","):
            first, _, second = pair.partition("/")
            for side, words in ((False, first), (True, second)):
                for word in words.split():
                    self._poles[self._sense(self._root(word))].add((pair.strip(), side))

    def is_word(self, text: str) -> bool:
        """Whether the language has this word. Without a word list, every word counts."""
        return self.word(text).origin is Origin.NATIVE

    def _word(self, text: str) -> Word:
        number = self._numbers.get(text) or (text if any(map(str.isdigit, text)) else "")
        if number:
            return Word(Origin.NATIVE, number, number, is_number=True)
        root = self._root(text)
        sense = self._sense(root)
        # Any word may have an opposite that is made with an affix: zip, unzip.
        poles = [(root, False), *sorted(self._poles.get(sense, ()))]
        poles += [(self._root(base), True) for base in self._reversed_words(text)]
        negation = text in self._negations
        return Word(self._origin(text), root, sense, is_negation=negation, poles=tuple(poles))

    def _reversed_words(self, text: str) -> list[str]:
        bases = chain(
            map(text.removeprefix, self.language.reversing_prefixes.split()),
            map(text.removesuffix, self.language.reversing_suffixes.split()),
        )
        return [base for base in bases if LETTERS_BESIDE_AFFIX <= len(base) < len(text)]

    def _sense(self, root: str) -> str:
        return self._senses.get(root, root)

    def _origin(self, text: str) -> Origin:
        code, folded = self.language.code, text.casefold()
        if not self.language.stemmer or folded in _common_words(code, COMMON):
            return Origin.NATIVE
        if any(folded in _common_words(stray, COMMON_ELSEWHERE) for stray in STRAY_LANGUAGES):
            return Origin.FOREIGN
        return Origin.NATIVE if self._in_dictionary(text) else Origin.UNKNOWN

    def _in_dictionary(self, text: str) -> bool:
        import simplemma

        return text.isalpha() and simplemma.is_known(text, self.language.code)

    def _root(self, text: str) -> str:
        if not self.language.stemmer or not text.isalpha():
            return text
        import simplemma

        # Twice, because a lemma can be another word's form: sawing, saw.
        for _ in range(2):
            text = simplemma.lemmatize(text, self.language.code).lower()
        return self.stem(self._without_ending(text))

    def _without_ending(self, text: str) -> str:
        """The dictionary word that this one is made from: squeaky, squeak; machinery, machine."""
        bases = (
            text.removesuffix(ending) + silent
            for ending in self.language.endings.split()
            if text.endswith(ending) and len(text) - len(ending) >= LETTERS_BEFORE_ENDING
            for silent in ("", "e")
        )
        return next(filter(self._in_dictionary, bases), text)

    def _stem(self, text: str) -> str:
        """The Snowball stem, without drawn-out letters: whirr, whir; boooom, boom."""
        if not self.language.stemmer:
            return text
        # A Stemmer is cheap to make, and must not be shared between threads.
        stem = Stemmer.Stemmer(self.language.stemmer, 0).stemWord(text)
        if self.language.doubles_freely:
            stem = re.sub(r"(?<=..)([b-df-hj-np-tv-z])\1+$", r"\1", stem)
            # In a word of one syllable, a doubled c is written ck: tic, tick.
            stem = re.sub(r"^[^aeiou]+[aeiou]c$", r"\g<0>k", stem)
        return not_drawn_out(stem)


lexicon_of = cache(Lexicon)


def not_drawn_out(text: str) -> str:
    """The text with no letter more than twice in a row.

    >>> not_drawn_out("boooom")
    'boom'
    """
    return re.sub(r"([a-z])\1{2,}", r"\1\1", text)


@cache
def _common_words(code: str, zipf: float) -> frozenset[str]:
    import wordfreq

    # The list has a bucket of words for each hundredth of the scale, from 9 downwards.
    buckets = wordfreq.get_frequency_list(code, "small")[: round(100 * (9 - zipf))]
    return frozenset(chain.from_iterable(buckets))
