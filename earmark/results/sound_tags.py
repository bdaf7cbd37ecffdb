"""One sound's tags as they stand now: the latest run's, with any corrections made since."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from annotation.models import Sound
from crowdtruth.clustering import Merge
from crowdtruth.corrections import correct
from crowdtruth.results import Keyword, Tag
from earmark.results.earlier_merges import unpack
from earmark.results.models import Correction, Run
from earmark.results.runs import Results, results_of
from earmark.results.sound_rows import SoundScores, scores_of


@dataclass(frozen=True)
class SoundReview:
    sound: Sound
    scores: SoundScores | None
    tags: list[Tag]
    corrections: list[Correction]
    """Those that stand, oldest first."""
    pending: bool
    """The tags show a correction, or an undo, that the scores do not have yet."""


def review(sound: Sound, run: Run | None) -> SoundReview:
    made = list(sound.corrections.select_related("user").order_by("pk"))
    standing = [correction for correction in made if not correction.undone]
    results = results_of(run) if run else None
    index = results.analysis.sounds.ids.find(sound.source_id) if results else None
    if run is None or results is None or index is None:
        return SoundReview(sound, None, [], standing, pending=False)
    tags = results.analysis.tags_of(index)
    pending = any(correction.undone == (correction.pk in run.corrections) for correction in made)
    if pending:
        overrides = {keyword: tag for each in standing for keyword, tag in each.tags.items()}
        tags = _regrouped(results, index, correct(_uncorrected(results, index, tags), overrides))
    return SoundReview(sound, scores_of(results.analysis, index), tags, standing, pending)


def _uncorrected(results: Results, index: int, tags: list[Tag]) -> dict[str, Merge]:
    if packed := results.uncorrected[index]:
        return unpack(json.loads(packed))
    return {
        keyword.text: Merge(tag.label, keyword.step) for tag in tags for keyword in tag.keywords
    }


def _regrouped(results: Results, index: int, merges: Mapping[str, Merge]) -> list[Tag]:
    """The tags under these merges, in the order that a run gives them. UAS has to wait for one."""
    analysis = results.analysis
    answers = [
        set(analysis.judgments.keywords_of(judgment))
        for judgment in analysis.by_sound[index].tolist()
        if analysis.kept[judgment]
    ]
    typed = Counter(sorted(keyword for answer in answers for keyword in answer))
    given = Counter(sorted(tag for answer in answers for tag in {merges[k].tag for k in answer}))
    under: dict[str, list[Keyword]] = {label: [] for label in given}
    for keyword, count in typed.most_common():
        under[merges[keyword].tag].append(Keyword(keyword, count, merges[keyword].step))
    return [Tag(label, n, float("nan"), tuple(under[label])) for label, n in given.most_common()]
