"""Only the user's own tab may drive the app."""

import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug.wrappers import Response

LOOPBACK = ("127.0.0.1", "localhost")
REFUSAL = (
    "Open the whole address that `ceptron app` printed. It changes each time that the app starts, "
    "and your runs are kept."
)
HEADERS = {
    # Styles may be inline, since those of the pictures and of the report are.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "base-uri 'none'; object-src 'none'; form-action 'self'; frame-ancestors 'self'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def guarded(application: WSGIApplication, token: str) -> WSGIApplication:
    """Demand a token at the start of every path. A cookie would go to every other port too."""

    def guard(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Another site may point its own name at this machine.
        host, _, _ = environ.get("HTTP_HOST", "").partition(":")
        given = shift_path_info(environ) or ""
        if host in LOOPBACK and secrets.compare_digest(given.encode(), token.encode()):
            return application(environ, start_response)
        return Response(REFUSAL, 403, HEADERS)(environ, start_response)

    return guard
