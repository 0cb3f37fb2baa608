import re
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from evenhand.cli.options import named_numbers, named_texts
from evenhand.cli.terminal import say

Repeated = Annotated[list[str] | None, Parameter(show_default=False)]


def container(
    platform: Literal["grand-challenge", "codabench"],
    *,
    task: str | None = None,
    metric: Repeated = None,
    convention: str = "surface-distance",
    tolerance: Repeated = None,
    region: Repeated = None,
    penalty: Repeated = None,
    input_socket: str | None = None,
    output_socket: str | None = None,
    out: Path = Path("evenhand-evaluation"),
) -> None:
    """Write an evaluation program for grand-challenge or Codabench.

    Parameters
    ----------
    platform
        Where it will run.
    task
        As for `evenhand score`. By default this follows from the metrics, or is segmentation.
    metric
        As for `evenhand score`. Repeat for several.
    convention
        The tool whose numbers to reproduce.
    tolerance
        As for `evenhand score`: MM, or REGION=MM.
    region
        As for `evenhand score`: NAME=LABEL,LABEL.
    penalty
        METRIC=VALUE: what a missing score counts as on the leaderboard. 373 mm for distances by default.
    input_socket
        grand-challenge: the slug of the input that is named after the case.
    output_socket
        grand-challenge: the slug of the output to score, where there are several.
    out
        The folder to write.
    """
    from evenhand.verbs.container.folder import write_container

    score = {
        "task": task,
        "metrics": [name for entry in metric or [] for name in entry.split(",")],
        "convention": convention,
        "tolerance": named_numbers(
            "--tolerance", [one if "=" in one else f"*={one}" for one in tolerance or []]
        ),
        "regions": {
            name: re.split("[,+]", labels) for name, labels in named_texts("--region", region or []).items()
        },
    }
    given = {name: value for name, value in score.items() if value}
    write_container(
        platform, out, given, named_numbers("--penalty", penalty or []), input_socket, output_socket
    )
    say(f"Wrote the evaluation program. {out / 'README.md'} says how to try it and upload it.")
