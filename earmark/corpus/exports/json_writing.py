"""Records as JSON, one on each line."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice

import orjson

RECORDS_PER_CHUNK = 1000
# JSON allows these as they are, but a terminal obeys some, and others end a line for some readers.
_UNSAFE = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8\xa9]|\xef\xbf[\xbe\xbf]")
_dumps = partial(orjson.dumps, option=orjson.OPT_NAIVE_UTC)

Records = Iterable[Mapping[str, object]]


def json_lines(records: Records) -> Iterator[bytes]:
    return (chunk + b"\n" for chunk in _joined(records, b"\n"))


def json_array(records: Records) -> Iterator[bytes]:
    yield b"["
    for count, chunk in enumerate(_joined(records, b",\n")):
        yield (b",\n" if count else b"\n") + chunk
    yield b"\n]\n"


def _joined(records: Records, separator: bytes) -> Iterator[bytes]:
    remaining = iter(records)
    while chunk := separator.join(map(_dumps, islice(remaining, RECORDS_PER_CHUNK))):
        if b"\x7f" in chunk or not chunk.isascii():
            chunk = _UNSAFE.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), chunk)
        yield chunk
