"""The ways to see a file as a grid of text: one for each separator, or one for each sheet."""

import csv
import re
import warnings
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from crowdtruth.errors import InputError
from crowdtruth.text_files import encoding_of

DELIMITERS = ",;\t|"
# A sheet with all of Excel's million rows of judgments unpacks to about a third of this.
MAX_WORKBOOK_BYTES = 2**30
MAX_SHEETS = 10

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_SAVE_AS = "Save it as CSV UTF-8 or as an Excel workbook (.xlsx)."

Records = Generator[list[str], None, None]
# Called with a row's index, a grid gives its rows from there on, and insists on sound quoting.
# Called with None it gives all rows leniently, to find the header among them.
Grid = Callable[[int | None], Records]


def grids(path: Path, name: str) -> list[Grid]:
    """Every reading of the file that could hold its table."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}.") from None
    if start == b"PK\x03\x04":
        with _workbook(path, name) as workbook:
            sheets = range(min(len(workbook.worksheets), MAX_SHEETS))
        return [partial(_sheet, path, name, index) for index in sheets]
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{name} is an old or password-protected Excel file. {_SAVE_AS}")
    encoding = encoding_of(path, name)
    with path.open(encoding=encoding, errors="replace") as text:
        first_line = text.readline(1000)
    if "\0" in first_line:
        raise InputError(f"{name} is not a table of text. {_SAVE_AS}")
    declared = _SEP_LINE.fullmatch(first_line)
    delimiters = declared[1] if declared and declared[1] not in '"\n' else DELIMITERS
    return [partial(_delimited, path, name, encoding, delimiter) for delimiter in delimiters]


def _delimited(path: Path, name: str, encoding: str, delimiter: str, start: int | None) -> Records:
    number = 0
    errors = "replace" if start is None else "strict"
    with path.open(encoding=encoding, errors=errors, newline="") as file:
        try:
            above = list(islice(csv.reader(file, delimiter=delimiter), start or 0))
            number = len(above)
            # Where the header has a space after each separator, so will the rows.
            spaced = bool(above) and any(cell.startswith(" ") for cell in above[-1][1:])
            strict = start is not None
            for cells in csv.reader(
                file, delimiter=delimiter, strict=strict, skipinitialspace=spaced
            ):
                number += 1
                # A table copied from a chat or a wiki comes between lines of backticks.
                yield [] if len(cells) == 1 and cells[0].startswith("```") else cells
        except csv.Error:
            if start is not None:
                raise InputError(
                    f"{name}, row {number + 1}: a quotation mark is not closed or has text after "
                    f"it, or a cell is longer than {csv.field_size_limit():,} characters. Put the "
                    'whole cell in quotation marks, and write "" for one inside it.'
                ) from None
        except UnicodeError:
            raise InputError(
                f"{name}, row {number + 1} or soon after: the text is not in the same encoding "
                f"as the rows above. {_SAVE_AS}"
            ) from None


def _sheet(path: Path, name: str, index: int, start: int | None) -> Records:
    with _workbook(path, name) as workbook:
        sheet = workbook.worksheets[index]
        sheet.reset_dimensions()  # Some programs record a size that is too small.
        for values in islice(sheet.iter_rows(values_only=True), start, None):
            yield [_text(value) for value in values]


@contextmanager
def _workbook(path: Path, name: str) -> Iterator[Any]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file:
            if (
                sum(part.file_size for part in zipfile.ZipFile(file).infolist())
                > MAX_WORKBOOK_BYTES
            ):
                raise InputError(f"{name} unpacks to more than 1 GB. Save it as CSV UTF-8.")
            with warnings.catch_warnings(action="ignore"):  # They are about styles.
                workbook = load_workbook(file, read_only=True, data_only=True)
            with closing(workbook):
                yield workbook
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in any of zip's and XML's many ways.
        raise InputError(f"{name} cannot be read as an Excel workbook. {_SAVE_AS}") from error


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return str(unescape(value))
    return "" if value is None else str(value)
