"""The three pages, and the rule that they answer this computer's own tabs only."""

import re
import secrets
import shutil
from pathlib import Path

from flask import Flask, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from evenhand.app.answers import field_value
from evenhand.app.preview import inspect
from evenhand.app.study import study_from
from evenhand.app.workspace import Workspace
from evenhand.core.errors import InputError
from evenhand.files.disk import MIB

MAX_UPLOAD_BYTES = 1024 * MIB
MAX_FILES = 5000
_KINDS = ("scores", "cases", "truth", "card")
_POLICY = "default-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
# The report brings its own policy. The sandbox keeps its script away from these pages.
_REPORT_POLICY = "sandbox allow-scripts allow-downloads allow-modals; frame-ancestors 'self'"
_EXPLANATIONS = {
    404: "This study is no longer here. Drop the files in again.",
    413: f"That is past the limit of {MAX_UPLOAD_BYTES // MIB:,} MiB or {MAX_FILES:,} files. Drop in the "
    "tables alone, without the images.",
    500: "Something went wrong in evenhand. The terminal that started it shows the details.",
}


def create_app(root: Path) -> Flask:
    """Keep each study in a folder of its own below `root`."""
    app = Flask(__name__)
    app.config.update(
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],  # another site's name can be made to point here
        MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES,
        MAX_FORM_PARTS=MAX_FILES,
    )
    app.before_request(_refuse_other_sites)
    app.after_request(_with_policies)
    app.register_error_handler(HTTPException, _explained)
    app.add_template_filter(_without_flags, "without_flags")
    app.add_template_filter(field_value, "field_value")
    studies: dict[str, Workspace] = {}

    @app.get("/")
    def start() -> ResponseReturnValue:
        return render_template("start.html")

    @app.post("/")
    def upload() -> ResponseReturnValue:
        key = secrets.token_hex(16)  # other users of this computer cannot guess it
        workspace = Workspace(root / key / "study")
        try:
            _receive(workspace)
        except InputError as error:
            shutil.rmtree(root / key, ignore_errors=True)
            return render_template("start.html", problem=str(error)), 400
        studies[key] = workspace
        return redirect(url_for("confirm", key=key), 303)

    @app.route("/study/<key>", methods=["GET", "POST"])
    def confirm(key: str) -> ResponseReturnValue:
        workspace = studies.get(key) or abort(404)
        with workspace.lock:
            if request.method == "POST":
                workspace.form = request.form.to_dict()
            reading = inspect(workspace, workspace.form)
            if request.form.get("action") == "run" and not reading.problem:
                try:
                    workspace.run(study_from(workspace, reading, workspace.form))
                    return redirect(url_for("result", key=key), 303)
                except InputError as error:
                    reading.problem = str(error)
        return render_template(
            "confirm.html",
            reading=reading,
            form=workspace.form,
            inputs=workspace.inputs,
            problem=reading.problem,
        )

    @app.get("/study/<key>/result")
    def result(key: str) -> ResponseReturnValue:
        return render_template("result.html", key=key, study=finished(key).study.read_text("utf-8"))

    @app.get("/study/<key>/<any('report.html', 'study.yaml', 'study.zip'):name>")
    def download(key: str, name: str) -> ResponseReturnValue:
        workspace = finished(key)
        with workspace.lock:
            if name == "study.zip":
                return send_file(workspace.bundle(), as_attachment=True, download_name=name)
            if name == "study.yaml":
                return send_file(workspace.study, as_attachment=True)
            return send_file(workspace.report), {"Content-Security-Policy": _REPORT_POLICY}

    def finished(key: str) -> Workspace:
        return studies[key] if key in studies and studies[key].report.exists() else abort(404)

    return app


def _receive(workspace: Workspace) -> None:
    for kind in _KINDS:
        workspace.add(kind, ((file.filename or "", file.stream) for file in request.files.getlist(kind)))
    if not workspace.inputs.keys() & {"scores", "card"}:
        raise InputError("Drop in the scores, or a card to audit.")
    if len(workspace.inputs.get("truth", ())) > 1:
        raise InputError("Give the true labels as one table.")


def _refuse_other_sites() -> None:
    own = request.host_url.rstrip("/")
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own) != own or site not in ("none", "same-origin"):
        abort(403, "This page answers only to itself. Type or paste its address into the browser.")


def _with_policies(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers["Cache-Control"] = "no-store"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def _explained(error: HTTPException) -> ResponseReturnValue:
    if error.code not in _EXPLANATIONS:
        return Response(error.description, error.code, mimetype="text/plain")
    return render_template("start.html", problem=_EXPLANATIONS[error.code]), error.code


def _without_flags(message: str) -> str:
    """Leave out the sentences that advise a flag or a parameter."""
    sentences = re.split(r"(?<=[.?])\s+", message)
    return (
        " ".join(sentence for sentence in sentences if not re.search(r"\s--[a-z]|`\w+`|\w=[{\[\"]", sentence))
        or message
    )
