"""The second step: how the files are read, and the answers that change it."""

from functools import cache

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from evenhand.app.answers import NO_CLUSTER
from evenhand.app.columns import shown_columns, truth_values
from evenhand.app.routes.workspaces import changing, find_workspace, take_notice
from evenhand.app.workspace import Workspace
from evenhand.core.reading import condensed_lines, with_short_names
from evenhand.protocols.protocol import find_protocol, shipped_names

reading = Blueprint("reading", __name__)
_BUTTONS = ("action", "to-cases", "gather")


@reading.get("/study/<key>")
def show(key: str) -> ResponseReturnValue:
    return reading_page(find_workspace(key))


@reading.post("/study/<key>/answers")
def change(key: str) -> ResponseReturnValue:
    workspace = find_workspace(key)
    with changing(workspace):
        workspace.answers.update(item for item in request.form.lists() if item[0] not in _BUTTONS)
        if name := request.form.get("to-cases"):
            with workspace.changing_files() as files:
                files.move(name, "scores", "cases")
        if name := request.form.get("gather"):
            with workspace.changing_files() as files:
                files.gather(name)
        if request.form.get("action") == "run":
            return redirect(url_for("runs.show", key=key, number=workspace.start_report()), 303)
    return ("", 204) if request.form.get("action") == "keep" else redirect(url_for(".show", key=key), 303)


def reading_page(workspace: Workspace) -> str:
    with workspace.lock:
        preview = workspace.preview()
        other_lines = [line for line in preview.lines if not line.item.startswith('column "')]
        return render_template(
            "reading.html",
            workspace=workspace,
            answers=workspace.answers,
            preview=preview,
            notice=take_notice(workspace),
            columns={table: shown_columns(table, preview) for table in workspace.tables},
            classes=truth_values(workspace.tables, preview, workspace.answers),
            lines=sorted(condensed_lines(with_short_names(other_lines)), key=lambda line: not line.decisive),
            protocols=_protocol_titles(),
            no_cluster=NO_CLUSTER,
        )


@cache
def _protocol_titles() -> dict[str, str]:
    return {name: find_protocol(name).rules.title for name in shipped_names()}
