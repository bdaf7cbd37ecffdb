"""Comparing the methods on a study, and keeping the result for the model's page."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from earmark.jobs.work import Work
from earmark.search.gathering import gather
from earmark.search.models import Evaluation
from earmark.vectors import text_vectors
from embeddings.evaluation import Plan, evaluate
from embeddings.word_tests import FoleyPair, WordPair


def evaluate_study(
    work: Work,
    vectors: str | None,
    *,
    seeds: int,
    foley: Sequence[tuple[str, str]],
    word_pairs: Mapping[str, Sequence[tuple[str, str, float]]],
) -> dict[str, Any]:
    embed = text_vectors(vectors)
    data = gather(work, vectors)
    plan = Plan(
        seeds=seeds,
        foley=[FoleyPair(*pair) for pair in foley],
        word_pairs={name: [WordPair(*p) for p in pairs] for name, pairs in word_pairs.items()},
    )
    result = asdict(evaluate(data.collection, embed, plan, work.progress))
    Evaluation(work.study.pk, revision=data.revision, vectors=embed.name, result=result).save()
    return result
