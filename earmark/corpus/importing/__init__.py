"""The one way in: records become rows, all of them or none.

Everything is read and checked first. The rows are then written in small transactions under an
import number that hides them, and one last small transaction publishes that number.
"""

from earmark.corpus.importing.outcome import Outcome
from earmark.corpus.importing.publishing import (
    LANE,
    READING,
    audio_folder,
    finish_earlier,
    import_records,
)

__all__ = ["LANE", "READING", "Outcome", "audio_folder", "finish_earlier", "import_records"]
