"""The default method: merge by form, and label each tag with its commonest keyword."""

from collections.abc import Mapping, Sequence

from crowdtruth.clustering.lexicon import lexicon_of
from crowdtruth.clustering.merges import Merge, commonest_first
from crowdtruth.clustering.phrase_vectors import Vectors
from crowdtruth.languages import Language


def cluster_default(
    sounds: Sequence[Mapping[str, int]], language: Language, vectors: Vectors | None
) -> list[dict[str, Merge]]:
    """Merge each sound's keywords that are forms of one another."""
    lexicon = lexicon_of(language)
    results = []
    for counts in sounds:
        labels: dict[tuple[str, ...], tuple[str, list[str]]] = {}
        merges = {}
        for keyword in commonest_first(counts):
            words = [w for w in keyword.split() if w not in lexicon.fillers] or keyword.split()
            tag, tag_words = labels.setdefault(tuple(map(lexicon.root, words)), (keyword, words))
            step = "fillers" if words == tag_words else "word form"
            merges[keyword] = Merge(tag, "" if tag == keyword else step)
        results.append(merges)
    return results
