"""Progress of long work, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

# Called with the name of a stage, and how much of the work is done, from 0 to 1.
Progress = Callable[[str, float], None]


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """A bar that appears once the work has taken a second."""
    with tqdm(
        total=1.0,
        delay=1,
        miniters=0,
        mininterval=0.2 if sys.stderr.isatty() else 5,
        leave=False,
        bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed}",
    ) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(min(fraction, 1.0) - bar.n)

        yield show
