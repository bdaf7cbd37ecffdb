"""The few parts that the demo's sounds are built from."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

RATE = 32_000

Signal = NDArray[np.float64]


def clock(seconds: float) -> Signal:
    """Each sample's time."""
    return np.arange(int(seconds * RATE)) / RATE


def tone(hertz: Signal, harmonics: int = 1) -> Signal:
    """A tone that follows a pitch. With many harmonics it is a sawtooth."""
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    return np.asarray(sum(np.sin(n * phase) / n for n in range(1, harmonics + 1)))


def noise(seconds: float, low: float, high: float, seed: int = 0) -> Signal:
    """Noise between two frequencies, with a standard deviation of 1."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=int(seconds * RATE)))
    hertz = np.arange(1, len(spectrum) + 1) / seconds
    band = np.fft.irfft(spectrum / (1 + (low / hertz) ** 4) / (1 + (hertz / high) ** 4))
    return np.asarray(band / band.std())


def fading(signal: Signal, seconds: float) -> Signal:
    """The signal, struck at once and falling by 9 dB in each span of `seconds`."""
    t = np.arange(len(signal)) / RATE
    return np.asarray(signal * np.exp(-t / seconds) * np.minimum(t / 0.001, 1))


def swelling(signal: Signal, sharpness: float = 1) -> Signal:
    """The signal, rising from silence and falling back."""
    return np.asarray(signal * np.abs(np.sin(np.linspace(0, np.pi, len(signal)))) ** sharpness)


def struck(partials: Iterable[float], ring: float) -> Signal:
    """A body that rings at these frequencies. The higher ones are softer and die sooner."""
    t = clock(6 * ring)
    parts = (
        fading(np.sin(2 * np.pi * f * t), ring / n**0.5) / n for n, f in enumerate(partials, 1)
    )
    return np.asarray(sum(parts))


def placed(seconds: float, events: Iterable[tuple[float, Signal]]) -> Signal:
    """Silence, with each (time, signal) added."""
    result = np.zeros(int(seconds * RATE))
    for start, signal in events:
        room = result[int(start * RATE) :][: len(signal)]
        room += signal[: len(room)]
    return result


def repeated(signal: Signal, every: float, times: int) -> Signal:
    seconds = every * (times - 1) + len(signal) / RATE + 0.1
    return placed(seconds, ((0.05 + n * every, signal) for n in range(times)))


def finished(signal: Signal) -> NDArray[np.float32]:
    """One channel at a comfortable level, which starts and ends without a click."""
    edges = np.minimum(np.arange(len(signal)), np.arange(len(signal))[::-1] / 10) / (0.002 * RATE)
    gain = min(0.7 / np.abs(signal).max(), 0.1 / signal.std())
    return np.asarray([signal * gain * np.minimum(edges, 1)], np.float32)
