from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from rtqa.errors import InputError

Handler = Callable[[HttpRequest], HttpResponse]

# Plotly and Swagger UI set styles from their scripts, and export images through blobs.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def protective_headers(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        # Any page or file may name a patient. Static files are served before this is reached.
        add_never_cache_headers(response)
        return response

    return middleware


class RefusalMiddleware(MiddlewareMixin):
    """Shows the message of an `InputError` that no view caught."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return render(request, "common/refused.html", {"reason": str(error)}, status=400)
        return None
