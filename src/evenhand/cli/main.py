"""The `evenhand` command."""

import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from evenhand.core.errors import InputError
from evenhand.terminal.display import progress_bars
from evenhand.version import __version__

COMMANDS = {
    "demo": "Make a synthetic challenge and its report.",
    "run": "Run every part of a study file, into one report.",
    "rank": "Who really won? Rank teams case by case and test every gap.",
    "subgroups": "For whom does it fail? Results by size, site, demographics and protocol.",
    "audit": "Is the benchmark fair? Check a card's licence, access, documentation and data.",
    "score": "Score predictions against references.",
    "metrics": "List the metrics, and which way each is better.",
    "extract": "Read case attributes from reports and image headers.",
    "plan": "How many cases does it take to tell two teams apart?",
    "survey": "Review a whole field from many cards.",
    "init": "Write a card and a study file to fill in.",
    "explain": "Explain a rule of the audit.",
    "report": "Draw a stored result again, and export its figures and tables.",
    "verify": "Run a stored result again and say whether it still holds.",
    "container": "Write an evaluation program for grand-challenge or Codabench.",
    "app": "Open a local page that needs no code.",
}
_HOMES = {
    "rank": "ranking.command",
    "subgroups": "subgrouping.command",
    "audit": "auditing.command",
    "explain": "auditing.command",
    "score": "scoring.command",
    "metrics": "scoring.command",
    "extract": "extraction.command",
    "survey": "surveying.command",
    "container": "study.container.command",
}


def build_app() -> App:
    app = App(
        name="evenhand",
        help="Fair benchmarking of medical-imaging AI.",
        version=__version__,
        default_parameter=Parameter(negative=()),
    )
    for order, (name, summary) in enumerate(COMMANDS.items()):
        home = _HOMES.get(name, f"cli.{name}")
        app.command(f"evenhand.{home}:{name}", name=name, help=summary, sort_key=order)
    app.register_install_completion_command()
    return app


def run(arguments: Sequence[str]) -> int:
    """Return the exit status: 0 done, 1 a gate failed, 2 bad input or usage."""
    try:
        with progress_bars():
            status = build_app()(list(arguments), exit_on_error=False, result_action="return_value")
    except CycloptsError:
        return 2
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except OSError as error:
        print(f"{error.filename or 'evenhand'}: {error.strerror or error}.", file=sys.stderr)
        return 2
    except MemoryError:
        print("Out of memory. Close other programs, or split the input by task.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. Earlier results are whole; run the command again to finish.", file=sys.stderr)
        return 130
    return status or 0


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    sys.exit(run(sys.argv[1:]))
