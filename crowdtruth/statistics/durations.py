"""Short, medium and long sounds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DurationClass:
    """The sounds that last more than `above` seconds and at most `up_to`. None is no limit."""

    key: str
    label: str
    above: float | None
    up_to: float | None


# The VU corpus sampled sounds of under 1, 5 to 6, and 17 to 21 seconds (section 2.3). These limits
# lie in the gaps, so they give the paper's classes and leave no other sound without one.
DURATION_CLASSES = (
    DurationClass("short", "Up to 2 s", None, 2),
    DurationClass("medium", "2 to 10 s", 2, 10),
    DurationClass("long", "Over 10 s", 10, None),
)
LIMITS = tuple(each.up_to for each in DURATION_CLASSES if each.up_to is not None)


def duration_class(seconds: float) -> DurationClass:
    """The class of a sound of known duration.

    >>> duration_class(2).key, duration_class(2.1).key, duration_class(60).label
    ('short', 'medium', 'Over 10 s')
    """
    return DURATION_CLASSES[sum(seconds > limit for limit in LIMITS)]
