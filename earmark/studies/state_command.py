"""What `open`, `pause` and `close` share."""

from argparse import ArgumentParser
from typing import Any

from annotation.models import Study
from earmark.commands import EarmarkCommand, find_study
from earmark.studies.addresses import study_link
from earmark.studies.states import set_state


class StateCommand(EarmarkCommand):
    state: Study.State

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STUDY")

    def handle(self, name: str, **_: Any) -> None:
        study = find_study(name)
        self.stdout.write(set_state(study, None, self.state))
        if self.state == Study.State.OPEN:
            self.stdout.write(f"The link for annotators: {study_link(study)}")
