"""A language's word list, lemmas and stems."""

from functools import cache, lru_cache
from itertools import chain

import Stemmer

from crowdtruth.languages import Language

# Bounds the memory of each per-word cache.
CACHED_WORDS = 2**17


class Lexicon:
    """Answers questions about single words of one language."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.fillers = frozenset(language.fillers.split())
        self.root = lru_cache(CACHED_WORDS)(self._root)
        self.is_word = lru_cache(CACHED_WORDS)(self._is_word)

    def _is_word(self, word: str) -> bool:
        return not self.language.stemmer or word in _word_list(self.language.code)

    def _root(self, word: str) -> str:
        if not self.language.stemmer:
            return word
        import simplemma

        lemma = simplemma.lemmatize(word, self.language.code).lower()
        return str(Stemmer.Stemmer(self.language.stemmer).stemWord(lemma))


lexicon_of = cache(Lexicon)


@cache
def _word_list(code: str) -> frozenset[str]:
    import wordfreq

    return frozenset(chain.from_iterable(wordfreq.get_frequency_list(code)[:700]))
