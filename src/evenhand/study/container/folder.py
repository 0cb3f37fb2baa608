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
from evenhand.files.disk import visible_files
from evenhand.files.folder import write_files
from evenhand.geometry.conventions import LESION_PENALTY
from evenhand.metrics.classification import SET_METRICS, find_set_metric
from evenhand.metrics.registry import known_metric
from evenhand.scoring.catalogue import METRICS, task_of, usual_name
from evenhand.scoring.planning import checked_number, make_plan
from evenhand.scoring.read.submissions import Submissions
from evenhand.study.container.leaderboard import DISTANCES
from evenhand.study.container.settings import SETTINGS_FILE, TABLE_TASKS, Platform, Settings
from evenhand.study.container.templating import rendered
from evenhand.version import __version__

_PACKAGE = Path(__file__).parents[2]
_TABLE_DEFAULTS = {"classification": ["accuracy"], "regression": ["mae", "rmse"]}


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
        raise InputError("Only grand-challenge has sockets. Leave out --input-socket and --output-socket.")
    task, metrics = _task_and_metrics(score)
    own_penalties = {name: LESION_PENALTY for name in metrics if name in DISTANCES}
    for name, value in penalties.items():
        check_choice("metric for --penalty", usual_name(name), metrics if task not in TABLE_TASKS else ())
        own_penalties[usual_name(name)] = checked_number("--penalty", value)
    settings = Settings(
        platform=platform,
        score={"task": task, "metrics": metrics}
        | {k: v for k, v in score.items() if k not in ("task", "metrics")},
        penalties=own_penalties,
        input_socket=input_socket,
        output_socket=output_socket,
    )
    values = {
        "platform": platform,
        "version": __version__,
        "python": "{}.{}".format(*sys.version_info),
        "from_table": task in TABLE_TASKS,
        "directions": {name: metric.direction for name in metrics if (metric := known_metric(name))},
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


def _task_and_metrics(score: Mapping[str, Any]) -> tuple[str, list[str]]:
    names = list(score.get("metrics", ()))
    task = score.get("task") or task_of(names) or "segmentation"
    check_choice("task", task, (*METRICS, *TABLE_TASKS))
    if task in TABLE_TASKS:
        for name in names:
            if not find_set_metric(name):
                check_choice("metric", name, SET_METRICS)
        chosen = [metric.name for name in names if (metric := find_set_metric(name))]
        return task, chosen or _TABLE_DEFAULTS[task]
    if (
        names
        and not score.get("task")
        and usual_name(names[0]) not in METRICS[task]
        and find_set_metric(names[0])
    ):
        raise InputError(f"--metric {names[0]} needs --task classification or --task regression.")
    plan = make_plan(
        task,
        Submissions({}, {}, {}, []),
        metrics=names or (["tre"] if task == "registration" else []),
        convention=score.get("convention", "surface-distance"),
        tolerance=score.get("tolerance"),
        regions=score.get("regions"),
        lesions=(),
        min_lesion_volume=0,
        spacing=None,
    )
    return task, [name for name in plan.metrics if name != "froc"]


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
