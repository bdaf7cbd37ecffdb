from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from earmark.commands import EarmarkCommand
from earmark.studies.editing import create
from earmark.studies.options import add_settings, given_settings, save_settings


class Command(EarmarkCommand):
    help = "Make a study, with any of its settings."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STUDY")
        add_settings(parser)

    def handle(self, name: str, standard_consent: bool, **options: Any) -> None:
        given = {"title": name} | given_settings(options)
        with transaction.atomic():
            study = create(name, None)
            saved = save_settings(study, given, standard_consent)
        self.stdout.write("\n".join([f"Made the draft {study.slug}.", *saved.notes]))
        self.stdout.write(f"Next, add sounds: earmark import_sounds {study.slug} FOLDER")
