"""Write an evaluation program's folder, with this very version of evenhand inside it."""

import io
import re
import sys
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from evenhand.core.errors import InputError, check_choice
from evenhand.core.metric import Metric
from evenhand.core.options import option
from evenhand.core.words import quoted
from evenhand.files.disk import visible_files
from evenhand.files.folder import write_files
from evenhand.metrics.choosing import requested
from evenhand.metrics.lesions import LESION_PENALTY
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.metrics.registry import find_metric
from evenhand.scoring.jobs import TaskKind
from evenhand.scoring.read.submissions import Submissions
from evenhand.scoring.recipe import checked_number, make_recipe
from evenhand.scoring.tasks import TASKS, task_of
from evenhand.scoring.tasks.masks import SEGMENTATION
from evenhand.study.container.settings import SETTINGS_FILE, EvaluationSettings, Platform
from evenhand.study.container.templating import rendered
from evenhand.version import __version__

_PACKAGE = Path(__file__).parents[2]


def write_container(
    platform: Platform,
    out: Path,
    score: Mapping[str, Any],
    penalties: Mapping[str, float],
    input_socket: str | None = None,
    output_socket: str | None = None,
) -> None:
    """`score` holds arguments of `evenhand.score`, which are checked now rather than on the platform."""
    if platform == "codabench" and (input_socket or output_socket):
        raise InputError(
            f"Only grand-challenge has sockets. Leave out {option('input_socket')} and {option('output_socket')}."
        )
    task, metrics = _task_and_metrics(score)
    own_penalties = {metric.name: LESION_PENALTY for metric in metrics if metric.unit == "mm"}
    names = [metric.name for metric in metrics]
    for name, value in penalties.items():
        usual = metric.name if (metric := find_metric(name, task.takes)) else name
        check_choice(f"metric for {option('penalty')}", usual, names if task.prepare else ())
        own_penalties[usual] = checked_number("penalty", value)
    settings = EvaluationSettings(
        platform=platform,
        score={"task": task.name, "metrics": names}
        | {k: v for k, v in score.items() if k not in ("task", "metrics")},
        penalties=own_penalties,
        input_socket=input_socket,
        output_socket=output_socket,
    )
    values = {
        "platform": platform,
        "version": __version__,
        "python": "{}.{}".format(*sys.version_info),
        "from_table": not task.prepare,
        "directions": {metric.name: metric.direction for metric in metrics},
        "settings": yaml.safe_dump(
            settings.model_dump(exclude_none=True), sort_keys=False, allow_unicode=True
        ),
    }
    program = {
        name: rendered(name, **values).encode() for name in ("evaluate.py", SETTINGS_FILE)
    } | _own_source()
    files = {name: rendered(name, **values).encode() for name in ("Dockerfile", "README.md")}
    files["requirements.txt"] = _requirements().encode()
    if platform == "codabench":
        program["metadata.yaml"] = b"command: python3 /app/program/evaluate.py /app/input /app/output\n"
        files["scoring_program.zip"] = _zipped(program)
    write_files(out, files | program, command="container")


def _task_and_metrics(score: Mapping[str, Any]) -> tuple[TaskKind, list[Metric]]:
    requests = requested(score.get("metrics"))
    if users := [request.name for request in requests if request.function]:
        raise InputError(f"An evaluation program holds only the built-in metrics, and not {quoted(users)}.")
    names = [request.name for request in requests]
    check_choice("task", score.get("task") or SEGMENTATION.name, TASKS)
    task = TASKS.get(score.get("task", "")) or task_of(names)
    if task is None and names and (metric := find_metric(names[0])):
        raise InputError(f"{option('metrics', names[:1])} needs {option('task', metric.takes)}.")
    given = {name: score[name] for name in ("convention", "tolerance", "regions") if name in score}
    recipe = make_recipe(task or SEGMENTATION, Submissions({}, {}, {}, []), metrics=requests, **given)
    return recipe.task, [
        metric for metric in recipe.metrics if not (isinstance(metric, MaskMetric) and metric.curve_with)
    ]


def _own_source() -> dict[str, bytes]:
    """evenhand is not on PyPI, where its name could bring someone else's code."""
    files = {
        f"evenhand/{path.relative_to(_PACKAGE).as_posix()}": path.read_bytes()
        for path in visible_files(_PACKAGE)
        if "__pycache__" not in path.parts
    }
    if licence := metadata.distribution("evenhand").read_text("licenses/LICENSE"):
        files["evenhand/LICENSE"] = licence.encode()
    return files


def _requirements() -> str:
    """Pinned to what is installed, so that the platform computes what this computer does."""
    lines = []
    for requirement in metadata.requires("evenhand") or ():
        wanted, _, marker = requirement.partition(";")
        # grand-challenge turns every image into MHA, which the itk extra reads.
        if "extra" not in marker or "itk" in marker:
            name = re.split(r"[^\w.-]", wanted)[0]
            with suppress(metadata.PackageNotFoundError):
                wanted = f"{name}=={metadata.version(name).partition('+')[0]}"
            lines.append(wanted.strip())
    return "".join(f"{line}\n" for line in sorted(lines, key=str.lower))


def _zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # a fixed date, so that the bytes repeat
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
