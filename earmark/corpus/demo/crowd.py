"""Simulated annotators: a dozen who listen, with the odd typo, and one who does not."""

import random
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from earmark.corpus.records import AnnotatorRecord, JudgmentRecord, Record

LISTENERS = 12
# With the spammer's, that leaves each sound three or four of its ten slots.
LISTENERS_PER_SOUND = 6
SPAM = ("good", "nice sound", "good", "ok", "good, nice")
TYPO_SHARE = 0.08
WHERE = "The demo"


def simulated_crowd(
    keywords: Mapping[str, list[str]], durations: Mapping[str, float], now: datetime
) -> Iterator[Record]:
    """Judgments of the sounds in `keywords`, which has each one's likeliest keywords first."""
    chance = random.Random(1)
    heard: list[list[str]] = [[] for _ in range(LISTENERS)]
    for sound in keywords:
        for listener in chance.sample(heard, LISTENERS_PER_SOUND):
            listener.append(sound)
    spammed = chance.sample(list(keywords), len(keywords) * 3 // 4)
    for number, sounds in enumerate([*heard, spammed], 1):
        name, listens = f"simulated-{number:02}", sounds is not spammed
        yield AnnotatorRecord(name, WHERE, simulated=True)
        moment = now - timedelta(minutes=chance.uniform(30, 300))
        for sound in chance.sample(sounds, len(sounds)):
            plays = chance.choice((1, 1, 2, 3)) if listens else 1
            listened = plays * durations[sound] if listens else min(durations[sound], 0.4)
            seconds = listened + (chance.uniform(5, 16) if listens else chance.uniform(1, 2))
            moment += timedelta(seconds=seconds)
            yield JudgmentRecord(
                sound,
                name,
                _answer(keywords[sound], chance) if listens else chance.choice(SPAM),
                WHERE,
                row=number,
                created_at=moment,
                plays=plays,
                seconds=round(seconds, 1),
                listened=round(listened, 1),
                pastes=0 if listens else chance.randrange(2),
            )


def _answer(keywords: list[str], chance: random.Random) -> str:
    weights = [1 / rank for rank in range(1, len(keywords) + 1)]
    chosen = dict.fromkeys(chance.choices(keywords, weights, k=chance.choice((2, 2, 3, 3, 4))))
    text = ", ".join(_typed(keyword, chance) for keyword in chosen)
    return text.capitalize() if chance.random() < 0.2 else text


def _typed(keyword: str, chance: random.Random) -> str:
    if len(keyword) < 6 or chance.random() > TYPO_SHARE:
        return keyword
    at = chance.randrange(2, len(keyword) - 1)
    return keyword[:at] + keyword[at] * chance.choice((0, 2)) + keyword[at + 1 :]
