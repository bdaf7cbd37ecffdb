from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from earmark.commands import EarmarkCommand
from earmark.server import serve


class Command(EarmarkCommand):
    help = "Serve the site, and run its jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")

    def handle(self, host: str, port: int, **_: Any) -> None:
        serve(host, port, self.announce)

    def announce(self, address: str) -> None:
        self.stdout.write(f"Earmark is at {address}")
        if not User.objects.exists():
            self.stdout.write("Nobody can sign in yet. Make an account with: earmark admin NAME")
