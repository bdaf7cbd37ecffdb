import numpy as np
import pytest

from crowdtruth import Judgments, Settings, analyze
from crowdtruth.statistics.corpus import Corpus, Metadata


@pytest.fixture
def corpus_of():
    """`corpus_of({sound: [answer, ...]}, {sound: [author tag, ...]})`, with nothing merged."""

    def make(answers, tags=None, only=None, corrections=None):
        rows = [(s, f"p{n}", text) for s, texts in answers.items() for n, text in enumerate(texts)]
        settings = Settings("none", "none")
        analysis = analyze(Judgments.from_rows(rows), settings, corrections=corrections)
        ids = list(analysis.sounds.ids)
        metadata = Metadata.of([None] * len(ids), [(tags or {}).get(s, []) for s in ids])
        return Corpus(analysis, metadata, np.array([ids.index(s) for s in only or ids]))

    return make
