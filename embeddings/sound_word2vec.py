"""Sound-Word2Vec as published (Vijayakumar, Vedantam and Parikh 2017, section 4).

Sounds are clustered by their audio, and a sound's averaged tag vectors must predict its cluster:

    maximise log softmax(mean(W_P[tags]) · W_O)[cluster]

Words for things that sound alike are thereby drawn together.
"""

from dataclasses import dataclass

import numpy as np

from embeddings.arrays import Floats, Ints, softmax, unit
from embeddings.audio_features import IN_THE_PAPER
from embeddings.audio_space import kmeans, standardised
from embeddings.collection import Collection
from embeddings.errors import Unsuited
from embeddings.optimisers import Momentum
from embeddings.sparse import Table, scale_rows, used_columns
from embeddings.word_model import Start, WordModel

# The paper gives none of these.
BATCH = 64
EPOCHS = 20
STEPS = range(300, 50_000)
RATE = 0.1


@dataclass(frozen=True)
class Gradients:
    loss: float
    projection: Floats
    output: Floats


def gradients(shares: Table, clusters: Ints, projection: Floats, output: Floats) -> Gradients:
    """The cross-entropy and its gradients. `shares` is sounds by words; each row sums to 1."""
    summary = shares @ projection
    error = softmax(summary @ output)
    right = np.arange(len(clusters)), clusters
    loss = -np.log(error[right] + 1e-30).mean()
    error[right] -= 1
    error /= len(clusters)
    return Gradients(float(loss), shares.T @ (error @ output.T), summary.T @ error)


def audio_clusters(collection: Collection, clusters: int, seed: int) -> tuple[Table, Ints]:
    """Of the sounds that have both audio and words: their words' counts, and their clusters."""
    counts = collection.word_counts
    usable = collection.has_audio & (counts.sum(axis=1) > 0)
    if usable.sum() < 2:
        raise Unsuited("This method needs sounds that have both audio and words.")
    return counts[usable], kmeans(standardised(collection)[usable][:, IN_THE_PAPER], clusters, seed)


def train_sound_word2vec(
    collection: Collection, start: Start, seed: int, clusters: int, *, from_text: bool = True
) -> WordModel:
    """Without `from_text`, this is the paper's sound-word2vec(r), which starts at random."""
    counts, labels = audio_clusters(collection, clusters, seed)
    shares = scale_rows(counts, 1 / counts.sum(axis=1))
    random = np.random.default_rng(seed)
    projection = unit(random.standard_normal(start.text.shape, np.float32))
    if from_text:
        known = start.text.any(axis=1)
        projection[known] = start.text[known]
    output = 0.01 * random.standard_normal((projection.shape[1], labels.max() + 1), np.float32)
    move_projection, move_output = Momentum(projection, RATE), Momentum(output, RATE)
    for _ in range(np.clip(EPOCHS * len(labels) // BATCH, STEPS.start, STEPS.stop)):
        batch = random.integers(len(labels), size=BATCH)
        words, batch_shares = used_columns(shares[batch])
        slope = gradients(batch_shares, labels[batch], projection[words], output)
        move_projection.step(slope.projection, words)
        move_output.step(slope.output)
    return start.ending_at(projection, from_text=from_text)
