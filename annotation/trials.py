"""The recordings of the listening checks, and their right answers.

A trial's answer follows from its name and the site's secret key, so it is never stored or sent.
"""

from django.utils.crypto import salted_hmac

from annotation import signals

CHOICES = {"volume": signals.BEEP_COUNTS, "headphones": range(1, signals.NOISES + 1)}
# Guessing passes six headphone trials once in 729 times (Milne et al. 2021).
COUNTS = {"volume": 1, "headphones": 6, "practice": 1}


def names(step: str, sitting: str) -> list[str]:
    """The trials of a step. Each `sitting`, which is any text, gets different ones."""
    seed = salted_hmac("sitting", sitting).hexdigest()[:12]
    return [f"{step}-{seed}-{number}" for number in range(COUNTS[step])]


def answer(name: str) -> int:
    choices = CHOICES[name.partition("-")[0]]
    return choices[_secret(name) % len(choices)]


def recording(name: str) -> bytes:
    """A trial as a WAV file."""
    match name.partition("-")[0]:
        case "volume":
            return signals.wav(signals.beeps(answer(name)))
        case "headphones":
            return signals.wav(signals.huggins(answer(name), _secret(name)))
        case _:
            return signals.wav(signals.bell())


def _secret(name: str) -> int:
    return int(salted_hmac("trial", name).hexdigest(), 16)
