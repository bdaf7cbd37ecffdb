"""What decides an export's tables besides its judgments: methods, exclusions and corrections."""

from django.db.models import Exists, OuterRef

from annotation.bulk import CHUNK
from annotation.models import Annotator, Judgment, Study
from crowdtruth.errors import InputError
from crowdtruth.keywords import split_keywords
from crowdtruth.languages import find_language
from crowdtruth.settings import Settings
from earmark.corpus.exports.json_line import Line
from earmark.corpus.importing.outcome import counted
from earmark.database.storable import storable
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
        self.decided: set[str] = set()
        # Each with the pseudonym or the sound's id that it is about, oldest first.
        self.corrections: list[tuple[str, Correction]] = []

    def note_verdict(self, annotator: str, *, excluded: bool) -> None:
        """The default filter asks more of someone whom it has excluded before."""
        if excluded and self.methods.spam == "default":
            self.excluded.add(annotator)

    def note_correction(self, line: Line) -> None:
        kind = line.text("kind")
        if kind not in Correction.Kind.values:
            raise line.error(f"a correction is one of {', '.join(Correction.Kind.values)}.")
        tags = line.mapping("tags")
        for word in (*tags, *tags.values()):
            if split_keywords(word) != [word]:
                raise line.error(f"{word!r:.60} is not one keyword in lower case.")
        subject = storable(line.text("annotator" if kind in ON_ANNOTATORS else "sound"))
        if kind in ON_ANNOTATORS:
            if subject in self.decided:
                raise line.error(f"there is a decision on {subject!r:.40} already.")
            self.decided.add(subject)
            if kind == Correction.Kind.EXCLUDE:
                self.excluded.add(subject)
        summary = storable(line.text("summary"))
        self.corrections.append((subject, Correction(kind=kind, tags=tags, summary=summary)))

    def apply(self, study: Study) -> list[str]:
        """Returns what to tell the user."""
        number = study.tally.last_import
        new = study.all_annotators.filter(import_number=number, corrections=None)
        newcomers = dict(new.values_list("pseudonym", "pk"))
        excluded = [newcomers[name] for name in self.excluded & newcomers.keys()]
        for start in range(0, len(excluded), CHUNK):
            Annotator.objects.filter(pk__in=excluded[start : start + CHUNK]).update(excluded=True)
        earlier = Judgment.objects.filter(sound=OuterRef("pk"), import_number__lt=number)
        untouched = study.sounds.filter(~Exists(earlier), corrections=None)
        taken = []
        for subject, correction in self.corrections:
            correction.study = study
            if correction.kind in ON_ANNOTATORS:
                correction.annotator_id = newcomers.get(subject)
            else:
                correction.sound = untouched.filter(source_id=subject).first()
            if correction.annotator_id or correction.sound_id:
                taken.append(correction)
        Correction.objects.bulk_create(taken, CHUNK)
        notes = [f"Took over {counted(len(taken), 'correction')}."] if taken else []
        return notes + self._adopt_methods(study)

    def _adopt_methods(self, study: Study) -> list[str]:
        methods = self.methods
        said = f"spam {methods.spam}, clustering {methods.clustering}, language {methods.language}"
        if self.vectors:
            said += f", on the text vectors {self.vectors}"
        if study.all_judgments.filter(import_number__lt=study.tally.last_import).exists():
            return [f"The study keeps its own methods. The export was made with {said}."]
        Study.objects.filter(pk=study.pk).update(**vars(methods))
        return [f"The study now has the methods of the export, which was made with {said}."]
