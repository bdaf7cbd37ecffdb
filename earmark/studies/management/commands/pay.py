from argparse import ArgumentParser
from typing import Any

from annotation.models import PayList
from annotation.pay_lists import list_text, unlisted
from crowdtruth.errors import InputError
from earmark.commands import EarmarkCommand, find_study
from earmark.studies import ledger


class Command(EarmarkCommand):
    help = "Print a study's ledger as CSV, or make and keep its lists for approval and bonuses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STUDY")
        add = parser.add_mutually_exclusive_group().add_argument
        add("--new", choices=PayList.Kind.values, help="put all that is due on a list; print it")
        add("--lists", action="store_true", help="show the lists that were made")
        add("--show", type=int, metavar="LIST", help="print a list again")
        add("--paid", type=int, metavar="LIST", help="mark a list as paid")
        add("--cancel", type=int, metavar="LIST", help="drop a list that was never paid")

    def handle(self, name: str, new: str | None, lists: bool, **options: Any) -> None:
        study = find_study(name)
        number = next(
            (options[k] for k in ("show", "paid", "cancel") if options[k] is not None), None
        )
        if new:
            made = ledger.make_list(study, None, new)
            self.stdout.write(list_text(made))
            advice = f"Once it is paid: earmark pay {study.slug} --paid {made.pk}"
            if unlisted(study, new).exists():
                advice += "\nPeople from another study on Prolific are still due: make another."
            self.stderr.write(f"Made {ledger.described(made)}. {advice}", str)
        elif lists:
            for each in study.pay_lists.order_by("pk"):
                self.stdout.write(f"{ledger.described(each)}: {'' if each.paid_at else 'not '}paid")
        elif number is None:
            for chunk in ledger.ledger_csv(study):
                self.stdout.write(chunk, ending="")
        elif (chosen := study.pay_lists.filter(pk=number).first()) is None:
            raise InputError(f"This study has no list {number}. See --lists.")
        elif options["show"]:
            self.stdout.write(list_text(chosen))
        elif options["paid"]:
            ledger.mark_paid(chosen, None)
            self.stdout.write("The list is marked as paid.")
        else:
            ledger.cancel_list(chosen, None)
            self.stdout.write("The list is cancelled, and its lines are due again.")
