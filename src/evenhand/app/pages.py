"""The local page as a Flask application."""

import json
import re
from pathlib import Path

from flask import Blueprint, Flask, Response, render_template
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from evenhand.app.guards import MAX_FILES, MAX_UPLOAD_BYTES, guard
from evenhand.app.routes.files import files
from evenhand.app.routes.reading import reading
from evenhand.app.routes.runs import runs
from evenhand.app.routes.scripted import scripted
from evenhand.core.words import counted
from evenhand.files.disk import MIB

_EXPLANATIONS = {
    404: "This study is no longer here. Drop the files in again.",
    413: f"That is past the limit of {MAX_UPLOAD_BYTES // MIB:,} MiB or {MAX_FILES:,} files. Drop in the "
    "tables alone, without the images.",
    500: "Something went wrong in evenhand. The terminal that started it shows the details.",
}


def create_app(root: Path) -> Flask:
    """Keep each study in a folder of its own below `root`."""
    app = Flask(__name__)
    app.config.update(ROOT=root, WORKSPACES={})
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    guard(app)
    shared_style = Blueprint("report", "evenhand.pages", static_folder="assets", static_url_path="/assets")
    for routes in (files, reading, runs, scripted, shared_style):
        app.register_blueprint(routes)
    app.register_error_handler(HTTPException, _explained)
    app.add_template_filter(_without_flags, "without_flags")
    app.add_template_filter(json.dumps, "as_json")
    app.add_template_filter(zip)
    app.add_template_global(counted)
    return app


def stop_runs(app: Flask) -> None:
    for workspace in app.config["WORKSPACES"].values():
        for run in workspace.runs.values():
            run.stop()


def _explained(error: HTTPException) -> ResponseReturnValue:
    if error.code not in _EXPLANATIONS:
        return Response(error.description, error.code, mimetype="text/plain")
    return render_template("files.html", workspace=None, notice=_EXPLANATIONS[error.code]), error.code


def _without_flags(message: str) -> str:
    """Leave out the sentences that advise a flag or a parameter."""
    sentences = re.split(r"(?<=[.?])\s+", message)
    return (
        " ".join(sentence for sentence in sentences if not re.search(r"\s--[a-z]|`\w+`|\w=[{\[\"]", sentence))
        or message
    )
