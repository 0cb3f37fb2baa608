"""The workspaces of the running page, and what every route does with one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import abort, current_app, request

from evenhand.app.dropped import KINDS
from evenhand.app.workspace import Workspace
from evenhand.core.errors import InputError
from evenhand.core.words import quoted


def new_workspace() -> Workspace:
    workspace = Workspace(Path(current_app.config["ROOT"]))
    current_app.config["WORKSPACES"][workspace.key] = workspace
    return workspace


def find_workspace(key: str) -> Workspace:
    workspace: Workspace = current_app.config["WORKSPACES"].get(key) or abort(404)
    return workspace


@contextmanager
def changing(workspace: Workspace) -> Iterator[None]:
    """What the user cannot do is said on the page that follows."""
    with workspace.lock:
        try:
            yield
        except InputError as error:
            workspace.notice = workspace.files.shown(str(error))


def receive_files(workspace: Workspace) -> None:
    sent = (
        (kind, file.filename or "", file.read()) for kind in KINDS for file in request.files.getlist(kind)
    )
    with workspace.changing_files() as files:
        if replaced := files.add(sent):
            workspace.notice = f"{quoted(replaced)} took the place of the earlier file of that name."


def take_notice(workspace: Workspace) -> str:
    notice, workspace.notice = workspace.notice, ""
    return notice
