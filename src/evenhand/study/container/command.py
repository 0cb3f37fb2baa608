from pathlib import Path
from typing import Literal

from evenhand.scoring.command import Repeated, mask_settings
from evenhand.terminal.display import say
from evenhand.terminal.options import named_numbers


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
    from evenhand.study.container.folder import write_container

    score = {
        "task": task,
        "convention": convention,
        **mask_settings(metric, tolerance, region),
    }
    given = {name: value for name, value in score.items() if value or value == 0}
    write_container(
        platform, out, given, named_numbers("--penalty", penalty or []), input_socket, output_socket
    )
    say(f"Wrote the evaluation program. {out / 'README.md'} says how to try it and upload it.")
