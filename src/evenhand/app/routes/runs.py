"""The third step: a run, in progress or finished, and its files."""

from flask import (
    Blueprint,
    abort,
    redirect,
    render_template,
    request,
    send_file,
    send_from_directory,
    url_for,
)
from flask.typing import ResponseReturnValue

from evenhand.app.dropped import STUDY_FILE
from evenhand.app.guards import OUTPUT_POLICY
from evenhand.app.preview import check_cards
from evenhand.app.routes.workspaces import changing, find_workspace, take_notice
from evenhand.app.runs import Run

runs = Blueprint("runs", __name__, url_prefix="/study/<key>/runs/<int:number>")
_CARD, _DRAFTED_CARD = "card.yaml", "drafted-card.yaml"


@runs.get("")
def show(key: str, number: int) -> ResponseReturnValue:
    workspace, run = find_workspace(key), _run(key, number)
    state = run.state
    draft = (run.out / _CARD).read_text("utf-8") if state == "done" and not run.study else ""
    return render_template(
        "run.html",
        workspace=workspace,
        number=number,
        run=run,
        state=state,
        card=workspace.corrected_cards.get(number, draft),
        notice=take_notice(workspace),
    )


@runs.get("/state")
def state(key: str, number: int) -> ResponseReturnValue:
    return _run(key, number).state


@runs.post("/stop")
def stop(key: str, number: int) -> ResponseReturnValue:
    _run(key, number).stop()
    return redirect(url_for(".show", key=key, number=number), 303)


@runs.post("/card")
def keep_card(key: str, number: int) -> ResponseReturnValue:
    workspace = find_workspace(key)
    card = workspace.corrected_cards[number] = request.form["card"].replace("\r\n", "\n")
    if request.form.get("action") == "keep":
        return "", 204
    with changing(workspace), workspace.changing_files() as files:
        files.add([("card", _DRAFTED_CARD, card.encode())])
        check_cards(files)
        return redirect(url_for("reading.show", key=key), 303)
    return redirect(url_for(".show", key=key, number=number), 303)


@runs.get("/<any('study.yaml', 'study.zip'):name>")
def download(key: str, number: int, name: str) -> ResponseReturnValue:
    run = _finished(key, number)
    if name == STUDY_FILE:
        return send_from_directory(run.folder, name, as_attachment=True)
    return send_file(run.bundle(), as_attachment=True, download_name=name)


@runs.get("/out/<path:name>")
def output(key: str, number: int, name: str) -> ResponseReturnValue:
    response = send_from_directory(_finished(key, number).out, name, as_attachment=not name.endswith(".html"))
    response.headers["Content-Security-Policy"] = OUTPUT_POLICY
    return response


def _run(key: str, number: int) -> Run:
    return find_workspace(key).runs.get(number) or abort(404)


def _finished(key: str, number: int) -> Run:
    return run if (run := _run(key, number)).state == "done" else abort(404)
