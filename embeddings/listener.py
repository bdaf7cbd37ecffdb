"""Guess from its audio what people would write about a sound: kernel ridge regression.

The kernel is taken against a fixed number of landmark sounds (Nyström's method), so the cost
grows linearly with the collection.
"""

from dataclasses import dataclass

import numpy as np

from embeddings.arrays import Floats, chunks, sample, squared_distances

LANDMARKS = 1024
KERNEL_WIDTH = 1.5  # In mean squared differences between standardised features.
RIDGE = 0.1
SOUNDS_AT_ONCE = 4096


@dataclass(frozen=True)
class Listener:
    landmarks: Floats
    coefficients: Floats

    def __call__(self, audio: Floats) -> Floats:
        return _kernel(audio, self.landmarks) @ self.coefficients


def fit_listener(audio: Floats, targets: Floats, weights: Floats) -> tuple[Listener, Floats]:
    """The listener, and its guess for each sound as it would be without that sound's own words.

    `audio` is standardised. A sound of weight 0 teaches nothing, and still gets a guess.
    """
    if not weights.any():
        return Listener(audio[:0], targets[:0]), np.zeros_like(targets)
    weights = weights / weights.max()
    landmarks = audio[sample(np.flatnonzero(weights), LANDMARKS)]
    values, vectors = np.linalg.eigh(_kernel(landmarks, landmarks).astype(np.float64))
    distinct = values > 1e-4
    whitening = (vectors[:, distinct] / np.sqrt(values[distinct])).astype(np.float32)

    gram = RIDGE * np.eye(whitening.shape[1])
    moments = np.zeros((len(gram), targets.shape[1]))
    for part in chunks(len(audio), SOUNDS_AT_ONCE):
        basis = _kernel(audio[part], landmarks) @ whitening
        weighted = basis.T * weights[part]
        gram += weighted @ basis
        moments += weighted @ targets[part]
    root = np.linalg.inv(np.linalg.cholesky(gram)).T
    to_leverage = (whitening @ root).astype(np.float32)
    listener = Listener(landmarks, (to_leverage @ (root.T @ moments)).astype(np.float32))

    guesses = np.empty_like(targets)
    for part in chunks(len(audio), SOUNDS_AT_ONCE):
        kernel = _kernel(audio[part], landmarks)
        own = (weights[part] * ((kernel @ to_leverage) ** 2).sum(axis=1))[:, None]
        guesses[part] = (kernel @ listener.coefficients - own * targets[part]) / (1 - own)
    return listener, guesses


def _kernel(audio: Floats, landmarks: Floats) -> Floats:
    likeness: Floats = np.exp(
        squared_distances(audio, landmarks) / -(KERNEL_WIDTH * audio.shape[1])
    )
    return likeness
