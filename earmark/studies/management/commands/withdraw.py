from argparse import ArgumentParser
from typing import Any

from earmark.commands import EarmarkCommand, find_study
from earmark.jobs.work import run_now
from earmark.studies.ledger import unpaid
from earmark.studies.withdrawal import erase_withdrawn, find_annotator, rebuild_now, withdraw


class Command(EarmarkCommand):
    help = "Erase a participant from a study's judgments, runs and models, for good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STUDY")
        parser.add_argument(
            "who",
            metavar="PERSON",
            nargs="?",
            help="a pseudonym or a platform id; without one, finish the withdrawals that wait",
        )

    def handle(self, name: str, who: str | None, **_: Any) -> None:
        study = find_study(name)
        if who is not None:
            person = find_annotator(study, who)
            if amount := unpaid(person):
                payee = person.platform_id or person.pseudonym
                self.stdout.write(f"{payee} is still owed {amount} {study.currency}: pay by hand.")
            withdraw(person, None)
        run_now(erase_withdrawn, study)
        done = "No withdrawal is waiting any more." if who is None else "The person is erased."
        self.stdout.write(f"{done} Earlier backups and exports still hold their data.")
        rebuild_now(study)
