"""What collecting stores."""

from annotation.models.attempts import Attempts
from annotation.models.payments import PayList, Payment
from annotation.models.sounds import Sound
from annotation.models.studies import Member, Role, Study, Tally
from annotation.models.work import Annotator, Consent, Judgment, Outcome, Reason, Report, Task

__all__ = [
    "Annotator",
    "Attempts",
    "Consent",
    "Judgment",
    "Member",
    "Outcome",
    "PayList",
    "Payment",
    "Reason",
    "Report",
    "Role",
    "Sound",
    "Study",
    "Tally",
    "Task",
]
