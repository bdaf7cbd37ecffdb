"""One vector for a sound: the mean and variance of its frames' descriptors."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import ThreadpoolController

from embeddings import descriptors
from embeddings.arrays import Floats, chunks

HOPS_PER_FRAME = 4
FRAMES_AT_ONCE = 128
LOUDEST_SAMPLE = 100  # Forty decibels over full scale. Floating-point files can hold anything.

# Frames are summed by level, so that the silence around a sound can be left out at the end, when
# its loudest frame is known, without keeping every frame.
LEVEL_STEP = 5
LEVELS = np.arange(-200, 200, LEVEL_STEP)
AUDIBLE_RANGE = 50  # Decibels under the loudest frame.

# Beyond the paper: how far the first MFCCs move from frame to frame, which tells a crackle from
# a hiss of the same colour.
MOVING = 10
FRAME_NAMES = (*descriptors.NAMES, *(f"change of mfcc {number}" for number in range(MOVING)))
NAMES = tuple(f"{name} {figure}" for figure in ("mean", "variance") for name in FRAME_NAMES)
IN_THE_PAPER = np.array([not name.startswith("change") for name in NAMES])
_LEVEL = FRAME_NAMES.index("moment 0")
_THREADS = ThreadpoolController()


def audio_features(blocks: Iterable[Floats], rate: int) -> Floats:
    """The features in `NAMES`, from consecutive blocks of samples, in bounded memory.

    A block is mono, or has a row for each channel. Any rate will do; `descriptors.RATE` is fastest.
    """
    # The products are small, so further threads would only spin, and triple the processor time.
    with _THREADS.limit(limits=1, user_api="blas"):
        return _features(blocks, rate)


def _features(blocks: Iterable[Floats], rate: int) -> Floats:
    sums = np.zeros((len(LEVELS), 1 + 2 * len(FRAME_NAMES)))
    last = None
    for frames in frames_of(blocks, round(descriptors.FRAME * rate / descriptors.RATE)):
        described = descriptors.describe(frames, rate).astype(np.float64)
        moving = described[:, :MOVING]
        change = np.abs(np.diff(moving, axis=0, prepend=moving[:1] if last is None else last))
        last = moving[-1:]
        values = np.hstack((described, change))
        level = np.searchsorted(LEVELS, values[:, _LEVEL]).clip(max=len(LEVELS) - 1)
        at_level = level == np.arange(len(LEVELS))[:, None]
        sums += at_level @ np.hstack((np.ones((len(values), 1)), values, values**2))
    loudest = np.flatnonzero(sums[:, 0])[-1]
    audible = sums[max(0, loudest - AUDIBLE_RANGE // LEVEL_STEP) :].sum(axis=0)
    mean, mean_square = np.split(audible[1:] / audible[0], 2)
    return np.concatenate((mean, np.maximum(mean_square - mean**2, 0))).astype(np.float32)


def frames_of(blocks: Iterable[Floats], size: int) -> Iterator[Floats]:
    """Overlapping frames, the first centred on the first sample, however the blocks are cut."""
    hop = size // HOPS_PER_FRAME
    stride = FRAMES_AT_ONCE * hop
    span = stride + size - hop
    waiting = np.zeros(size // 2, np.float32)
    for block in blocks:
        for part in chunks(block.shape[-1], stride):
            waiting = np.concatenate((waiting, _mono(block[..., part])))
            if len(waiting) >= span:
                yield sliding_window_view(waiting[:span], size)[::hop]
                waiting = waiting[stride:]
    ending = np.concatenate((waiting, np.zeros(size - size // 2, np.float32)))
    yield sliding_window_view(ending, size)[::hop]


def _mono(block: Floats) -> Floats:
    samples = np.clip(block, -LOUDEST_SAMPLE, LOUDEST_SAMPLE).astype(np.float32, copy=False)
    samples[np.isnan(samples)] = 0
    mixed: Floats = samples.mean(axis=0) if samples.ndim > 1 else samples
    return mixed
