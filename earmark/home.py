"""The folder that holds an installation's state."""

import os
from pathlib import Path


def home() -> Path:
    """`EARMARK_HOME`, made on first use and open to its owner alone."""
    folder = Path(os.environ.get("EARMARK_HOME") or "earmark-data").expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
