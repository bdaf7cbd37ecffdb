"""What decides an export's tables besides its judgments: methods, exclusions and corrections."""

from annotation.bulk import CHUNK
from annotation.models import Annotator, Judgment, Study
from crowdtruth.errors import InputError
from crowdtruth.keywords import split_keywords
from crowdtruth.languages import find_language
from crowdtruth.settings import Settings
from earmark.corpus.exports.json_line import Line
from earmark.corpus.importing.outcome import counted
from earmark.corpus.importing.storable import storable
from earmark.results.models import Correction

ON_ANNOTATORS = (Correction.Kind.EXCLUDE, Correction.Kind.RESTORE)


class Decisions:
    """Gathered while an export is read, and applied as its import is published.

    They never overrule the study's own: they count only for annotators who are new, for sounds
    that had no judgments, and for the methods of a study that had none.
    """

    def __init__(self, study: Line) -> None:
        spam, clustering, language = map(study.text, ("spam", "clustering", "language"))
        try:
            self.methods = Settings(spam, clustering, find_language(language).code)
        except InputError as error:
            raise study.error(str(error)) from None
        # Only ever shown. A file must not choose what the server reads.
        self.vectors = storable(study.text("vectors"))[:200]
        self.excluded: set[str] = set()
        self.of_annotators: dict[str, Correction] = {}
        self.of_sounds: list[tuple[str, Correction]] = []

    def note_verdict(self, annotator: str, *, excluded: bool) -> None:
        """The default filter asks more of someone whom it has excluded before."""
        if excluded and self.methods.spam == "default":
            self.excluded.add(annotator)

    def note_correction(self, line: Line) -> None:
        kind = line.text("kind")
        if kind not in Correction.Kind.values:
            raise line.error(f"a correction is one of {', '.join(Correction.Kind.values)}.")
        correction = Correction(kind=kind, summary=storable(line.text("summary")))
        if kind in ON_ANNOTATORS:
            self.of_annotators[storable(line.text("annotator"))] = correction
            return
        correction.tags = line.mapping("tags")
        for word in (*correction.tags, *correction.tags.values()):
            if split_keywords(word) != [word]:
                raise line.error(f"{word!r:.60} is not one keyword in lower case.")
        self.of_sounds.append((storable(line.text("sound")), correction))

    def apply(self, study: Study) -> list[str]:
        """Returns what to tell the user."""
        corrections = [*self._decide_annotators(study), *self._correct_sounds(study)]
        for correction in corrections:
            correction.study = study
        Correction.objects.bulk_create(corrections, CHUNK)
        notes = [f"Took over {counted(len(corrections), 'correction')}."] if corrections else []
        return notes + self._adopt_methods(study)

    def _decide_annotators(self, study: Study) -> list[Correction]:
        newcomers = study.all_annotators.filter(import_number=study.tally.last_import)
        pks = dict(newcomers.filter(corrections=None).values_list("pseudonym", "pk"))
        decided = {name: each for name, each in self.of_annotators.items() if name in pks}
        by_hand = {name for name, each in decided.items() if each.kind == Correction.Kind.EXCLUDE}
        excluded = [pks[name] for name in (self.excluded | by_hand) & pks.keys()]
        for start in range(0, len(excluded), CHUNK):
            Annotator.objects.filter(pk__in=excluded[start : start + CHUNK]).update(excluded=True)
        for name, correction in decided.items():
            correction.annotator_id = pks[name]
        return list(decided.values())

    def _correct_sounds(self, study: Study) -> list[Correction]:
        earlier = Judgment.objects.filter(import_number__lt=study.tally.last_import)
        unjudged = study.sounds.filter(corrections=None).values_list("pk", flat=True)
        corrections = []
        for source_id, correction in self.of_sounds:
            correction.sound_id = unjudged.filter(source_id=source_id).first()
            if correction.sound_id and not earlier.filter(sound=correction.sound_id).exists():
                corrections.append(correction)
        return corrections

    def _adopt_methods(self, study: Study) -> list[str]:
        methods = self.methods
        said = f"spam {methods.spam}, clustering {methods.clustering}, language {methods.language}"
        if self.vectors:
            said += f", on the text vectors {self.vectors}"
        if study.all_judgments.filter(import_number__lt=study.tally.last_import).exists():
            return [f"The study keeps its own methods. The export was made with {said}."]
        Study.objects.filter(pk=study.pk).update(**vars(methods))
        return [f"The study now has the methods of the export, which was made with {said}."]
