"""The methods by name. Light to import, so that a command can list them."""

from dataclasses import dataclass

DEFAULT = "default"
PAPER = "sound-word2vec"
PAPER_RANDOM = "sound-word2vec-random"
FROM_AUDIO_CLUSTERS = (PAPER, PAPER_RANDOM)
TEXT = "text"
TF_IDF = "tf-idf"
PAPER_CLUSTERS = 30
MAX_CLUSTERS = 1000
MAX_SEED = 2**31 - 1

METHODS = {
    DEFAULT: "Earmark's own: crowd, author and audio together",
    PAPER: "Sound-Word2Vec, as in the paper",
    PAPER_RANDOM: "Sound-Word2Vec from random vectors",
    TEXT: "Text vectors alone",
    TF_IDF: "TF-IDF",
    "tag-word2vec": "word2vec on each sound's tags",
    "svd": "Bag of words with SVD",
    "fusion": "Text and audio fused, after Kiela and Clark",
}


@dataclass(frozen=True)
class Settings:
    method: str = DEFAULT
    seed: int = 0
    clusters: int | None = PAPER_CLUSTERS  # For Sound-Word2Vec. None chooses on validation.
