"""The confirmed form to a study file."""

import re
from collections.abc import Mapping
from typing import Any

from evenhand.app.preview import OfferedAttribute, Preview
from evenhand.app.workspace import Workspace
from evenhand.core.errors import InputError
from evenhand.core.words import quoted
from evenhand.study.read.study_file import STUDY_VERSION


def study_from(workspace: Workspace, reading: Preview, form: Mapping[str, str]) -> dict[str, Any]:
    answers = {name: form.get(f"metric:{name}", "") for name in reading.metrics}
    if unanswered := [
        name for name, answer in answers.items() if answer not in ("higher", "lower", "ignore")
    ]:
        raise InputError(f"Say whether a higher or a lower {quoted(unanswered)} is better, or leave it out.")
    if set(answers.values()) == {"ignore"}:
        raise InputError("Every metric is left out. Keep at least one.")
    cluster = form.get("cluster", "")
    by = [
        _grouping(attribute, form.get(f"edges:{attribute.name}", ""))
        for attribute in reading.attributes
        if f"by:{attribute.name}" in form and attribute.name != cluster
    ]
    study: dict[str, Any] = {
        "version": STUDY_VERSION,
        "title": form.get("title", "").strip(),
        **{kind: names[0] if len(names) == 1 else sorted(names) for kind, names in workspace.inputs.items()},
        **reading.options,
        "metrics": {name: answer for name, answer in answers.items() if answer != "ignore"},
        "ignore": [
            *reading.options.get("ignore", ()),
            *(name for name, answer in answers.items() if answer == "ignore"),
        ],
        "missing": form.get("missing", ""),
        "cluster": cluster,
    }
    study = {name: value for name, value in study.items() if value}
    if "scores" in study and ("cases" in study or by):
        study["subgroups"] = {"by": by} if by else False
    return study


def _grouping(attribute: OfferedAttribute, edges: str) -> str:
    if re.search(r"\d,\d", edges):
        raise InputError(
            f'The cut points "{edges}" for {attribute.name} could hold a decimal comma. Put a space between '
            "numbers, and use a decimal point: 1.5 3."
        )
    numbers = re.split(r"[\s,;]+", edges.strip(" ,;"))
    return f"{attribute.name}:{','.join(numbers)}" if any(numbers) else attribute.name
