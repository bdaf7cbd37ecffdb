from annotation.models import Study
from earmark.studies.state_command import StateCommand


class Command(StateCommand):
    help = "Stop handing out a study's tasks for now."
    state = Study.State.PAUSED
