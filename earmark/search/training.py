"""Training a version, and the gate that it must pass to go live."""

import logging
from dataclasses import asdict

from django.db import transaction
from django.db.models import Max

from crowdtruth.errors import InputError
from earmark.jobs.work import Work
from earmark.search.gathering import Gathered, gather
from earmark.search.jobs import source_of
from earmark.search.model_files import model_of, store_model, text_vectors_of
from earmark.search.models import Version
from earmark.search.versions import live_version, make_live
from earmark.vectors import text_vectors
from embeddings.collection import Kind
from embeddings.methods import Settings
from embeddings.model import Trained, apply, compare, train
from embeddings.word_model import Embed

logger = logging.getLogger(__name__)


def train_version(work: Work, settings: Settings, vectors: str | None) -> Version:
    embed = text_vectors(vectors)
    data = gather(work, vectors)
    work.progress("Learning the words", 0.1)
    trained = train(
        data.collection,
        embed,
        settings,
        lambda share: work.progress("Learning the words", 0.1 + 0.6 * share),
    )
    version = _describe(work, data, trained)
    version.vectors, version.vectors_source = embed.name, source_of(vectors)

    work.progress("Testing on held-out queries", 0.7)
    live = live_version(work.study)
    rival = _rival(live)
    scores = [asdict(each) for each in compare(data.collection, (trained, embed), *rival)]
    version.scores, version.rival_scores, *_ = *scores, None, None
    version.rival = live.number if live else None

    work.progress("Indexing the sounds", 0.8)
    store_model(version, apply(trained, data.collection, embed))
    with transaction.atomic():
        version.save()
        if version.passed:
            make_live(work.study, version.number)
    if live and not version.passed:
        # The better word vectors stay, but new sounds must not wait for a luckier night.
        index_anew(work, live, data)
    version.refresh_from_db()
    return version


def index_anew(work: Work, version: Version, data: Gathered) -> None:
    """Give a version the study as it is now to search. What it learned stays the same."""
    # A new analysis can change the tags, and who is kept, without a new revision.
    if (version.indexed_revision, version.run) == (data.revision, data.run):
        return
    work.progress("Indexing the sounds for the live model", 0.9)
    trained = model_of(version).trained
    store_model(version, apply(trained, data.collection, text_vectors_of(version)))
    version.indexed_revision = data.revision
    version.save(update_fields=["token", "indexed_revision"])


def _describe(work: Work, data: Gathered, trained: Trained) -> Version:
    collection = data.collection
    return Version(
        study=work.study,
        number=(work.study.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
        **asdict(trained.settings),
        revision=data.revision,
        indexed_revision=data.revision,
        run=data.run,
        sounds=len(collection),
        with_audio=int(collection.has_audio.sum()),
        judgments=int(collection.count(Kind.KEYWORDS).sum()),
        words=len(collection.words),
    )


def _rival(live: Version | None) -> list[tuple[Trained, Embed]]:
    """The live model, unless it can no longer be used, in which case anything is better."""
    try:
        return [(model_of(live).trained, text_vectors_of(live))] if live else []
    except (InputError, FileNotFoundError) as error:
        logger.warning("The live model cannot be compared with: %s", error)
        return []
