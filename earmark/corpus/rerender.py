"""New renditions, after a study has changed how its sounds are played."""

from annotation.models import Sound, Study
from crowdtruth.errors import InputError
from earmark import files
from earmark.corpus.audio.preparing import prepare, rendition_name
from earmark.corpus.importing import LANE
from earmark.jobs.kinds import job
from earmark.jobs.work import Work


@job("Preparing the audio again", lane=LANE)
def render_again(work: Work) -> int:
    """Bring every rendition in line with `lossless` and `levelled`. Returns how many changed."""
    study = work.study
    sounds = study.sounds.exclude(original="")
    stale = [
        sound
        for sound in sounds.values_list("pk", "source_id", "original", "rendition", named=True)
        if sound.rendition != rendition_name(sound.original, study)
    ]
    results = prepare(work, [(sound.original, sound.source_id) for sound in stale])
    for done, (sound, result) in enumerate(zip(stale, results, strict=True)):
        work.progress("Preparing audio", done / len(stale))
        if isinstance(result, InputError):
            raise result
        Sound.objects.filter(pk=sound.pk).update(rendition=rendition_name(sound.original, study))
        # In an open study, a task on someone's screen may still point to the old file.
        if study.state != Study.State.OPEN:
            files.delete(sound.rendition)
    return len(stale)
