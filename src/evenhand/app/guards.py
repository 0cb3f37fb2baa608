"""The rule that the pages answer this computer's own tabs only, and the limits on what they take."""

from flask import Flask, Response, abort, request

from evenhand.files.disk import MIB

MAX_UPLOAD_BYTES = 1024 * MIB
MAX_FILES = 5000
_POLICY = "default-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
# A run's pages bring their own policy. The sandbox keeps their scripts away from these pages.
OUTPUT_POLICY = "sandbox allow-scripts allow-downloads allow-modals; frame-ancestors 'self'"


def guard(app: Flask) -> None:
    app.config.update(
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],  # another site's name can be made to point here
        MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES,
        MAX_FORM_PARTS=MAX_FILES,
    )
    app.before_request(_refuse_other_sites)
    app.after_request(_with_policies)


def _refuse_other_sites() -> None:
    own = request.host_url.rstrip("/")
    site = request.headers.get("Sec-Fetch-Site", "none")
    # The sandbox makes the report another site, and it links to its run's files. Their addresses hold the key.
    follows_a_link = request.endpoint == "runs.output" and request.headers.get("Sec-Fetch-Mode") == "navigate"
    if request.headers.get("Origin", own) != own or not (site in ("none", "same-origin") or follows_a_link):
        abort(403, "This page answers only to itself. Type or paste its address into the browser.")


def _with_policies(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers["Cache-Control"] = "no-store"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
