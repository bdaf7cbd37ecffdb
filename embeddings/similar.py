"""Sounds that are alike, in what people say of them and in their audio."""

import numpy as np

from embeddings.arrays import Floats, Ints, unit
from embeddings.index import Index
from embeddings.search import Hit, hits


def similar_sounds(index: Index, sound: int, top: int) -> list[Hit]:
    scores = likeness(index, index.vectors[[sound]], index.audio[[sound]], slice(None))[0]
    scores[sound] = -np.inf
    return hits(index, scores, top)


def similar_to_clip(index: Index, features: Floats, top: int) -> list[Hit]:
    return hits(index, likeness(index, *heard(index, features), slice(None))[0], top)


def heard(index: Index, features: Floats) -> tuple[Floats, Floats]:
    """The vector and the audio of a clip that is not in the collection, each as one row."""
    audio = index.scaler(features[None])
    return index.listener(audio), unit(audio)[:, : index.audio.shape[1]]


def likeness(index: Index, vectors: Floats, audio: Floats, among: Ints | slice) -> Floats:
    """The mean of the cosines, between vectors and between audio, that both sounds have."""
    total = counted = np.zeros((1, 1), np.float32)
    for ours, theirs in (vectors, index.vectors[among]), (audio, index.audio[among]):
        size = np.sqrt(np.einsum("ij,ij->i", theirs, theirs))
        total = total + unit(ours) @ theirs.T / np.maximum(size, 1e-9)
        counted = counted + (ours.any(axis=1, keepdims=True) & (size > 0))
    return np.where(counted > 0, total / np.maximum(counted, 1), np.float32(-np.inf))
