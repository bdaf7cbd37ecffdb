"""Text that every database can store."""

import re

from django.db.models import Model

from crowdtruth.errors import InputError

# PostgreSQL cannot store NUL, and UTF-8 cannot hold half a surrogate pair. Keywords treat both
# as spaces.
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


def storable(text: str) -> str:
    return _UNSTORABLE.sub(" ", text)


def fitting(text: str, model: type[Model], field: str, where: str, what: str) -> str:
    """A name as it is, since two names must not become one. It has to fit its column."""
    longest = getattr(model._meta.get_field(field), "max_length", None)
    if longest and len(text) > longest:
        raise InputError(f"{where}: the {what} {text!r:.40}… has over {longest} characters.")
    if _UNSTORABLE.search(text):
        raise InputError(f"{storable(where)}: the {what} {text!r:.60} is not valid text.")
    return text
