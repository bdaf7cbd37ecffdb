"""`/health`, for a load balancer or a monitor."""

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from earmark.middleware import Handler


def health_check(get_response: Handler) -> Handler:
    """Answers ahead of the host and HTTPS checks, which a probe from inside would fail."""

    def respond(request: HttpRequest) -> HttpResponse:
        if request.path != "/health":
            return get_response(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
        except Error:
            return JsonResponse({"status": "the database is not available"}, status=503)
        return JsonResponse({"status": "ok"})

    return respond
