"""What one frame of audio sounds like (Vijayakumar et al. 2017, section 4), from one spectrum.

MFCC, contrast, centroid, spread and zero crossings are defined as librosa defines them.
"""

from functools import cache

import numpy as np
from scipy import fft

from embeddings.arrays import Floats

RATE = 22_050
FRAME = 2048
BINS = FRAME // 2 + 1
FREQUENCIES = np.linspace(0, RATE / 2, BINS)
MEL_BANDS = 64
MFCCS = 20
FLOOR = 1e-10  # Under every logarithm and denominator, so that silence stays finite.

CONTRAST_EDGES = (0, 200, 400, 800, 1600, 3200, 6400, RATE)  # Octaves, in Hz.
CONTRAST_SHARE = 0.02  # Of a band's bins, in its peak and in its valley.
TONAL_BINS = 480  # Up to 5 kHz, above which partials give little pitch or roughness.
LOWEST_PITCH_BIN = 9  # About 100 Hz.
PARTIALS = 12  # The strongest peaks, whose pairs make the dissonance.

NAMES = (
    *(f"mfcc {number}" for number in range(MFCCS)),
    *(f"contrast {number}" for number in range(len(CONTRAST_EDGES) - 1)),
    *(f"moment {order}" for order in range(5)),
    "dissonance",
    "pitch salience",
    "zero-crossing rate",
)


def describe(frames: Floats, rate: int) -> Floats:
    """A row of `NAMES` for each frame. A frame lasts as long as `FRAME` samples do at `RATE`."""
    magnitudes = _spectra(frames)
    columns = (
        _mfcc(magnitudes),
        _contrast(magnitudes),
        _moments(magnitudes),
        _dissonance(magnitudes[:, :TONAL_BINS]),
        _pitch_salience(magnitudes[:, :TONAL_BINS]),
        _zero_crossings(frames) * rate / RATE,
    )
    return np.column_stack(columns).astype(np.float32)


def _spectra(frames: Floats) -> Floats:
    """Frames last equally long at any rate, so a bin is always the same frequency."""
    magnitudes: Floats = np.abs(fft.rfft(frames * _window(frames.shape[1]))[:, :BINS])
    if missing := BINS - magnitudes.shape[1]:
        return np.pad(magnitudes, ((0, 0), (0, missing)))
    return magnitudes


@cache
def _window(size: int) -> Floats:
    return (np.hanning(size + 1)[:-1] * FRAME / size).astype(np.float32)


def _decibels(power: Floats) -> Floats:
    levels: Floats = 10 * np.log10(np.maximum(power, FLOOR))
    return levels


def _mfcc(magnitudes: Floats) -> Floats:
    cepstra: Floats = fft.dct(_decibels(magnitudes**2 @ _mel_filters()), norm="ortho")
    return cepstra[:, :MFCCS]


@cache
def _mel_filters() -> Floats:
    """Triangles of equal area on Slaney's scale: linear up to 1 kHz (15 mel), then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, MEL_BANDS + 2)
    hertz = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    triangles = [
        np.interp(FREQUENCIES, hertz[i : i + 3], (0, 2 / (hertz[i + 2] - hertz[i]), 0))
        for i in range(MEL_BANDS)
    ]
    return np.column_stack(triangles).astype(np.float32)


def _contrast(magnitudes: Floats) -> Floats:
    """Each octave's peak over its valley."""
    edges = np.searchsorted(FREQUENCIES, CONTRAST_EDGES)
    contrasts = []
    for low, high in zip(np.maximum(edges[:-1] - 1, 0), edges[1:], strict=True):
        ends = max(1, round(CONTRAST_SHARE * (high - low)))
        band = np.sort(magnitudes[:, low : high - (high < BINS)])
        contrasts.append(_decibels(band[:, -ends:].mean(1)) - _decibels(band[:, :ends].mean(1)))
    return np.column_stack(contrasts)


def _moments(magnitudes: Floats) -> Floats:
    """The spectrum as a distribution: its mass in dB, centroid, spread, skewness and kurtosis.

    The last two run into the thousands for a pure tone, so they are compressed by asinh.
    """
    sums = magnitudes @ _powers_of_frequency()
    mass = np.maximum(sums[:, 0], FLOOR)
    mean, second, third, fourth = sums[:, 1:].T / mass
    variance = np.maximum(second - mean**2, 1)
    skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2
    shape = np.arcsinh(skewness), np.arcsinh(kurtosis)
    return np.column_stack((2 * _decibels(mass), mean, np.sqrt(variance), *shape))


@cache
def _powers_of_frequency() -> np.ndarray:
    return np.vander(FREQUENCIES, 5, increasing=True)


def _dissonance(magnitudes: Floats) -> Floats:
    """The roughness of the strongest partials' pairs, from 0 to 1.

    Plomp and Levelt's (1965) curve, in Sethares's (1993) form.
    """
    inner = magnitudes[:, 1:-1]
    peaks = inner * ((inner > magnitudes[:, :-2]) & (inner >= magnitudes[:, 2:]))
    bins = np.argpartition(peaks, -PARTIALS)[:, -PARTIALS:]
    heights = np.take_along_axis(peaks, bins, axis=1)
    heights /= np.maximum(heights.sum(axis=1, keepdims=True), FLOOR)
    roughness = _roughness().take(bins[:, :, None] * inner.shape[1] + bins[:, None, :])
    total: Floats = (heights[:, None, :] @ roughness @ heights[:, :, None]).ravel()
    return total


@cache
def _roughness() -> Floats:
    hertz = FREQUENCIES[1 : TONAL_BINS - 1]
    gap = 0.24 * np.abs(hertz[:, None] - hertz) / (0.021 * np.minimum.outer(hertz, hertz) + 19)
    curve = np.exp(-3.5 * gap) - np.exp(-5.75 * gap)
    scaled: Floats = (curve / curve.max()).astype(np.float32)
    return scaled


def _pitch_salience(magnitudes: Floats) -> Floats:
    """How well the spectrum matches itself when shifted (Ricard 2004).

    High for evenly spaced harmonics, and near 0 for noise and for a pure tone.
    """
    centred = magnitudes - magnitudes.mean(axis=1, keepdims=True)
    transform = fft.rfft(centred, 2 * TONAL_BINS)
    matches = fft.irfft(transform.real**2 + transform.imag**2)
    salience: Floats = matches[:, LOWEST_PITCH_BIN:TONAL_BINS].max(axis=1)
    salience /= np.maximum(matches[:, 0], FLOOR)
    return salience


def _zero_crossings(frames: Floats) -> Floats:
    negative = frames < -FLOOR
    changes = np.bitwise_count(np.packbits(negative[:, 1:] != negative[:, :-1], axis=1))
    share: Floats = changes.sum(axis=1) / frames.shape[1]
    return share
