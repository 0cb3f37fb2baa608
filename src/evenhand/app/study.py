"""The reading and the answers to a study file."""

from typing import Any

import yaml

from evenhand.app.answers import IGNORE, Answers
from evenhand.app.dropped import STUDY_FILE, DroppedFiles
from evenhand.app.preview import Preview
from evenhand.app.questions import asked_questions
from evenhand.core.errors import InputError
from evenhand.core.words import quoted
from evenhand.study.read.study_file import STUDY_VERSION

_HEADING = f"# Keep this file beside the files that it names, and run: evenhand run {STUDY_FILE}\n"


def study_text(files: DroppedFiles, preview: Preview, answers: Answers) -> str:
    if preview.problem:
        raise InputError("The report was not made, as the files cannot be read yet.")
    inputs = {kind: files.arguments(kind) for kind in ("scores", "cases", "truth", "card")}
    study: dict[str, Any] = {
        "version": STUDY_VERSION,
        "title": answers["title"],
        **{kind: names[0] if len(names) == 1 else names for kind, names in inputs.items()},
    }
    if inputs["scores"]:
        options = (
            preview.options
            | _metrics(preview, answers)
            | {"missing": answers["missing"], "cluster": preview.cluster}
        )
        study |= {"protocol": preview.protocol} | {
            name: value for name, value in options.items() if name not in preview.fixed
        }
        if answers["rank-by"] in preview.rankable:
            study["rank"] = {"metrics": [answers["rank-by"]]}
    study = {name: value for name, value in study.items() if value not in ("", [], {})}
    subgroups = _subgroups(preview, answers, has_cases=bool(inputs["cases"]))
    if inputs["scores"] and (inputs["cases"] or subgroups or preview.case_columns):
        study["subgroups"] = subgroups
    return _HEADING + yaml.safe_dump(study, sort_keys=False, allow_unicode=True)


def _metrics(preview: Preview, answers: Answers) -> dict[str, Any]:
    if not preview.metrics:
        return {}
    said = {name: answers[f"metric:{name}"] or known for name, known in preview.metrics.items()}
    if unanswered := [name for name, answer in said.items() if answer not in ("higher", "lower", IGNORE)]:
        raise InputError(f"Say whether a higher or a lower {quoted(unanswered)} is better, or leave it out.")
    if set(said.values()) == {IGNORE}:
        raise InputError("Every metric is left out. Keep at least one.")
    left_out = [name for name, answer in said.items() if answer == IGNORE]
    if left_out and "ignore" in preview.fixed:
        raise InputError(f"The protocol says what is left out. Keep {quoted(left_out)}, or go without it.")
    return {
        "metrics": {name: answer for name, answer in said.items() if answer != IGNORE},
        "ignore": [*preview.options.get("ignore", ()), *left_out],
    }


def _subgroups(preview: Preview, answers: Answers, *, has_cases: bool) -> dict[str, Any] | bool:
    """A validation comes with the subgroups, and needs no attribute."""
    groups, questions = _groups(preview), asked_questions(preview.questions, answers)
    if groups or not preview.can_validate:
        return groups | questions or False
    # Given no attribute, `subgroups` chooses its own. Only those beside the predictions can be kept from it.
    if not (unticked := [name for name in preview.case_columns if name != preview.cluster]):
        return questions or True
    if not has_cases:
        return {"ignore": [*(preview.options | preview.fixed).get("ignore", ()), *unticked], **questions}
    if questions:
        raise InputError("To answer your questions, tick an attribute or remove the table of cases.")
    return False


def _groups(preview: Preview) -> dict[str, Any]:
    chosen = [attribute for attribute in preview.attributes if attribute.is_chosen]
    for attribute in chosen:
        if attribute.problem:
            raise InputError(f"{attribute.name}: {attribute.problem}")
    settings = {
        "by": [attribute.request for attribute in chosen],
        "reference": {attribute.name: attribute.reference for attribute in chosen if attribute.reference},
    }
    return {name: value for name, value in settings.items() if value}
