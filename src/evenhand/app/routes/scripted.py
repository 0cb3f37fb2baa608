"""The routes for a script: one request sends the files, and one sends all answers and waits for the report."""

import shutil

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from evenhand.app.answers import IGNORE, NO_CLUSTER, Answers
from evenhand.app.routes import runs
from evenhand.app.routes.reading import reading_page
from evenhand.app.routes.workspaces import changing, find_workspace, new_workspace, receive_files
from evenhand.app.workspace import Workspace
from evenhand.core.errors import InputError

scripted = Blueprint("scripted", __name__)


@scripted.post("/")
def upload() -> ResponseReturnValue:
    workspace = new_workspace()
    try:
        receive_files(workspace)
        workspace.files.check_complete()
    except InputError as error:
        shutil.rmtree(workspace.folder, ignore_errors=True)
        return render_template("files.html", workspace=None, notice=str(error)), 400
    return redirect(url_for("reading.show", key=workspace.key), 303)


@scripted.post("/study/<key>")
def confirm(key: str) -> ResponseReturnValue:
    workspace = find_workspace(key)
    with changing(workspace):
        workspace.answers = _answers(workspace)
        if request.form.get("action") == "run":
            run = workspace.runs[workspace.start_report()]
            run.wait()
            if run.state == "failed":
                raise InputError(run.problem)
            return redirect(url_for(".result", key=key), 303)
    return reading_page(workspace)


@scripted.get("/study/<key>/result")
def result(key: str) -> ResponseReturnValue:
    return runs.show(key, _last_report(key))


@scripted.get("/study/<key>/<any('report.html', 'study.yaml', 'study.zip'):name>")
def download(key: str, name: str) -> ResponseReturnValue:
    return (runs.output if name == "report.html" else runs.download)(key, _last_report(key), name)


def _answers(workspace: Workspace) -> Answers:
    """Here "role:case" names the column of cases, or none, and what the form leaves out is not wanted."""
    sent = Answers(request.form.to_dict())
    chosen = {column: role for role, column in sent.named("role").items()}
    found = workspace.tables[0].score_roles if workspace.tables else {}
    roles = {
        column: IGNORE
        for column, role in found.items()
        if sent.fields.get(f"role:{role}") == "" and column not in chosen
    }
    roles |= {column: role for column, role in chosen.items() if found.get(column) != role}
    answers = Answers({"only-ticked": "on"})
    answers.update((name, texts) for name, texts in request.form.lists() if name != "action")
    answers.update((f"column:{column}", [role]) for column, role in roles.items())
    answers.fields |= {name: "on" for name in request.form if name.startswith("by:")}
    answers.fields["cluster"] = sent["cluster"] or NO_CLUSTER
    return answers


def _last_report(key: str) -> int:
    done = [number for number, run in find_workspace(key).runs.items() if run.study and run.state == "done"]
    return done[-1] if done else abort(404)
