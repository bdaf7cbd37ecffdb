"""Tables that sort and page on the server, for pages and for the API."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from rest_framework.pagination import PageNumberPagination

ROWS_PER_PAGE = 50

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Column:
    """A table's column. With a `key` it sorts, as `?sort=key` or `?sort=-key`."""

    label: str
    key: str = ""
    field: str = ""  # What to order by, where that is not the key.
    numeric: bool = False


@dataclass(frozen=True)
class Listing:
    """What `_table_head.html` and `_pager.html` show."""

    page: Page[Any]
    columns: Sequence[Column]
    sort: str


def sort_key(request: HttpRequest, columns: Sequence[Column], default: str) -> str:
    """The order that the request asks for, if the table has it."""
    asked = request.GET.get("sort", "")
    return asked if asked.removeprefix("-") in {c.key for c in columns if c.key} else default


def ordered(rows: QuerySet[Row], columns: Sequence[Column], sort: str) -> QuerySet[Row]:
    """`rows` in the order of `sort`. Ties go the same way, so that one index serves both ways."""
    sign = "-" if sort.startswith("-") else ""
    column = next(c for c in columns if c.key == sort.removeprefix("-"))
    return rows.order_by(sign + (column.field or column.key), sign + "pk")


def listing(
    request: HttpRequest, rows: QuerySet[Any], columns: Sequence[Column], default: str
) -> Listing:
    """The page of `rows` that the request asks for."""
    sort = sort_key(request, columns, default)
    pages = Paginator(ordered(rows, columns, sort), ROWS_PER_PAGE)
    return Listing(pages.get_page(request.GET.get("page")), columns, sort)


class ApiPages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
