"""Other tools to measure against, each in an environment of its own under `.bench/`."""

import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

PEERS = Path(__file__).resolve().parent.parent / ".bench"


def peer_python(name: str, pins: Sequence[str]) -> Path:
    """The Python of an environment that has these requirements. It is built on first use."""
    folder = PEERS / name
    python, record = folder / "bin" / "python", folder / "pins.txt"
    wanted = "\n".join(pins)
    if not record.exists() or record.read_text() != wanted:
        print(f"Installing {name} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True, symlinks=True)
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pins]
        subprocess.run([python, *install], check=True)
        record.write_text(wanted)  # Last, so that an install that broke off is made again.
    return python
