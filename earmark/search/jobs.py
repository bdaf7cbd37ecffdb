"""The jobs that train and evaluate, and asking for them. Their work loads SciPy; this does not."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from annotation.models import Study
from earmark.jobs.kinds import job
from earmark.jobs.models import Job
from earmark.jobs.queue import enqueue
from earmark.jobs.work import Work
from earmark.search.models import Version
from earmark.search.versions import go_back, live_version, prune
from earmark.studies.log import record
from embeddings.methods import Settings

LANE = "training"


@job("Training", lane=LANE)
def train(work: Work, *, vectors: str | None = None, **settings: Any) -> int:
    """Train a version, put it live if it is no worse than the live one, and return its number."""
    from earmark.search.training import train_version

    try:
        return train_version(work, Settings(**settings), vectors).number
    finally:
        prune(work.study)


@job("Indexing the sounds", lane=LANE)
def catch_up(work: Work) -> None:
    """Have the live model search the study as it is now, after going back to an older one."""
    from earmark.search.gathering import gather
    from earmark.search.training import index_anew

    if live := live_version(work.study):
        index_anew(work, live, gather(work, as_before(live)["vectors"]))
        prune(work.study)


@job("Comparing the methods", lane=LANE)
def evaluate(work: Work, *, vectors: str | None = None, **plan: Any) -> dict[str, Any]:
    from earmark.search.evaluating import evaluate_study

    return evaluate_study(work, vectors, **plan)


def absolute(vectors: str | None) -> str | None:
    """A command's `--vectors`, as a worker in another folder will find them."""
    return str(Path(vectors).expanduser().resolve()) if vectors else None


def source_of(vectors: str | None) -> str:
    """Where `earmark.vectors.text_vectors(vectors)` finds them. Empty for the default."""
    return absolute(vectors or os.environ.get("EARMARK_VECTORS")) or ""


def as_before(version: Version | None) -> dict[str, Any]:
    """The arguments that train a version like this one again."""
    if version is None:
        return {}
    # After a move to another machine the path is gone, and the installation's vectors are used.
    there = version.vectors_source and Path(version.vectors_source).exists()
    return asdict(version.settings) | {"vectors": version.vectors_source if there else None}


def request_training(study: Study, user: User, **settings: Any) -> Job:
    """A setting that is left out stays as the live model has it."""
    arguments = as_before(live_version(study)) | settings
    record(study, user, "model", f"Asked for training ({arguments.get('method', 'default')})")
    return enqueue(train, study, **arguments)


def request_version(study: Study, number: int, user: User) -> None:
    go_back(study, number, user)
    enqueue(catch_up, study)


def request_evaluation(study: Study, **plan: Any) -> Job:
    return enqueue(evaluate, study, vectors=as_before(live_version(study)).get("vectors"), **plan)
