"""librosa's side of `benchmarks.features`. It runs in librosa's environment, without Earmark."""

import sys
import time

import librosa
import numpy as np


def separate_calls(samples: np.ndarray) -> dict[str, np.ndarray]:
    """At librosa's default rate, frame and hop, which are Earmark's too."""
    return {
        "mfcc": librosa.feature.mfcc(y=samples, n_mfcc=20, n_mels=64),
        "contrast": librosa.feature.spectral_contrast(y=samples),
        "zero-crossing rate": librosa.feature.zero_crossing_rate(samples),
        "centroid": librosa.feature.spectral_centroid(y=samples),
        "bandwidth": librosa.feature.spectral_bandwidth(y=samples),
    }


def main(source: str, target: str, rounds: str) -> None:
    clips = np.load(source)
    separate_calls(clips[0])  # Its first call compiles.
    seconds = []
    for _ in range(int(rounds)):
        started = time.process_time()
        results = [separate_calls(clip) for clip in clips]
        seconds.append(time.process_time() - started)
    # By default librosa floors mel bands 80 dB under the clip's peak. Earmark, which never holds
    # a whole clip, does not, so agreement is measured without that.
    for clip, result in zip(clips, results, strict=True):
        levels = librosa.power_to_db(librosa.feature.melspectrogram(y=clip, n_mels=64), top_db=None)
        result["mfcc"] = librosa.feature.mfcc(S=levels, n_mfcc=20)
    values = {name: np.array([result[name].T for result in results]) for name in results[0]}
    np.savez(target, allow_pickle=False, seconds=min(seconds), **values)


if __name__ == "__main__":
    main(*sys.argv[1:])
