"""How well each clustering method matches a labelled file.

    python -m benchmarks.clustering [FILE] [--vectors SOURCE] [--language CODE] [--mistakes]

The file has the columns `sound`, `keyword`, `same` and `related`. Within a sound, keywords with
equal `same` should be merged, those with equal `related` may be, and merging any others is wrong.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from benchmarks import SHARED
from crowdtruth.clustering import Vectors, cluster
from embeddings.text_vectors import load_text_vectors

LABELLED = SHARED / "vu" / "keyword-groups.csv"


@dataclass(frozen=True)
class Label:
    same: str
    related: str


@dataclass
class Score:
    """Counts of pairs of keywords within a sound, and the pairs that went wrong."""

    same: int = 0
    merged: int = 0
    missed: list[tuple[str, str]] = field(default_factory=list)
    unrelated: list[tuple[str, str]] = field(default_factory=list)

    @property
    def found(self) -> float:
        """The share of the pairs labelled `same` that were merged."""
        return (self.same - len(self.missed)) / max(self.same, 1)

    @property
    def wrong(self) -> float:
        """The share of the merged pairs that are not even `related`."""
        return len(self.unrelated) / max(self.merged, 1)


def read_labels(path: Path) -> list[dict[str, Label]]:
    """Each sound's keywords with their labels, in the order of the file."""
    sounds: dict[str, dict[str, Label]] = defaultdict(dict)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            sounds[row["sound"]][row["keyword"]] = Label(row["same"], row["related"])
    return list(sounds.values())


def score(
    sounds: Sequence[dict[str, Label]], method: str, language: str, vectors: Vectors
) -> Score:
    """Cluster the labelled sounds, counting each keyword once, and compare with the labels."""
    result = Score()
    clustered = cluster([dict.fromkeys(labels, 1) for labels in sounds], method, language, vectors)
    for labels, merges in zip(sounds, clustered, strict=True):
        for one, other in combinations(labels, 2):
            same = labels[one].same == labels[other].same
            merged = merges[one].tag == merges[other].tag
            result.same += same
            result.merged += merged
            if same and not merged:
                result.missed.append((one, other))
            if merged and labels[one].related != labels[other].related:
                result.unrelated.append((one, other))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, default=LABELLED)
    parser.add_argument("--vectors", help="a MiniLM folder or a word2vec file")
    parser.add_argument("--language", default="en")
    parser.add_argument("--mistakes", action="store_true", help="list the default's mistakes")
    arguments = parser.parse_args()
    if not arguments.file.is_file():
        parser.error(f"There is no labelled file at {arguments.file}.")
    sounds, vectors = read_labels(arguments.file), load_text_vectors(arguments.vectors)

    print("| Method | Found | Wrong |\n|---|---|---|")
    for method in ("paper", "default"):
        result = score(sounds, method, arguments.language, vectors)
        print(
            f"| {method} | {result.found:.2f} of {result.same} pairs "
            f"| {result.wrong:.1%} of {result.merged} pairs |"
        )
    if arguments.mistakes:
        for name, pairs in (("missed", result.missed), ("wrong", result.unrelated)):
            for one, other in pairs:
                print(f"{name}: {one} | {other}")


if __name__ == "__main__":
    main()
