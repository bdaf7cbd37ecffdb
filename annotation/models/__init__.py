"""What collecting stores."""

from annotation.models.sounds import Sound
from annotation.models.studies import Member, Role, Study, Tally
from annotation.models.work import Annotator, Judgment, Task

__all__ = ["Annotator", "Judgment", "Member", "Role", "Sound", "Study", "Tally", "Task"]
