"""The first step: adding and removing files."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from evenhand.app.routes.workspaces import changing, find_workspace, new_workspace, receive_files, take_notice

files = Blueprint("files", __name__)


@files.get("/")
def start() -> ResponseReturnValue:
    return render_template("files.html", workspace=None)


@files.get("/study/<key>/files")
def show(key: str) -> ResponseReturnValue:
    workspace = find_workspace(key)
    with workspace.lock:
        return render_template("files.html", workspace=workspace, notice=take_notice(workspace))


@files.post("/study")
@files.post("/study/<key>/files")
def change(key: str | None = None) -> ResponseReturnValue:
    workspace = find_workspace(key) if key else new_workspace()
    with changing(workspace):
        receive_files(workspace)
        kind, _, name = request.form.get("remove", "").partition(":")
        with workspace.changing_files() as dropped:
            dropped.remove(kind, name)
            dropped.move(request.form.get("to-cases", ""), "scores", "cases")
        action, given = request.form.get("action"), {kind for kind, names in dropped.by_kind.items() if names}
        if action == "draft" or (action == "continue" and given == {"documents"}):
            return redirect(url_for("runs.show", key=workspace.key, number=workspace.start_draft()), 303)
        if action == "continue":
            dropped.check_complete()
            return redirect(url_for("reading.show", key=workspace.key), 303)
    return redirect(url_for(".show", key=workspace.key), 303)
