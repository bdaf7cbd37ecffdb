import logging
import os
import signal
import sys
from typing import Any

from earmark.commands import EarmarkCommand
from earmark.jobs.work import drain


class Command(EarmarkCommand):
    help = "Do the jobs that are waiting, then stop."

    def handle(self, **_: Any) -> None:
        logging.getLogger("earmark").setLevel(logging.INFO)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        # Annotators come first.
        os.nice(10)
        drain()
