"""What the pages' forms share."""

from django.http import HttpRequest, QueryDict

PASSWORD_HELP = "At least 8 characters, and not a common password."


def submitted(request: HttpRequest) -> QueryDict | None:
    """What binds a form: the data of a POST, even an empty one."""
    return request.POST if request.method == "POST" else None
