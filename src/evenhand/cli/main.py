"""The `evenhand` command."""

import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from evenhand.core.errors import InputError
from evenhand.terminal.display import progress_bars
from evenhand.version import __version__

# Each command's module is loaded only when it runs, so that this list is quick to print.
COMMANDS = {
    "demo": ("study", "Make a synthetic challenge and its report."),
    "run": ("study", "Run every part of a study file, into one report."),
    "evaluate": ("study.evaluation", "Score and rank by a challenge's protocol, or check a submission."),
    "protocols": ("study.evaluation", "List the protocols, print one, or review your own."),
    "rank": ("ranking", "Who really won? Rank teams case by case and test every gap."),
    "subgroups": ("subgrouping", "For whom does it fail? Results by size, site, demographics and protocol."),
    "audit": ("auditing", "Is the benchmark fair? Check a card's licence, access, documentation and data."),
    "draft": ("auditing", "Draft a card from a challenge's own documents, with a quotation for each value."),
    "score": ("scoring", "Score predictions against references."),
    "metrics": ("scoring", "List the metrics, and which way each is better."),
    "extract": ("extraction", "Read case attributes from reports and image headers."),
    "try-model": ("extraction", "Measure a language model on a small set of labelled reports."),
    "plan": ("ranking", "How many cases does it take to tell two teams apart?"),
    "survey": ("surveying", "Review a whole field from many cards."),
    "init": ("study.init", "Write a card and a study file to fill in."),
    "explain": ("auditing", "Explain a rule of the audit."),
    "report": ("study", "Draw a stored result again, and export its figures and tables."),
    "verify": ("study", "Run a stored result again and say whether it still holds."),
    "container": ("study.container", "Write an evaluation program for grand-challenge or Codabench."),
    "app": ("app", "Open a local page that needs no code."),
}


def build_app() -> App:
    app = App(
        name="evenhand",
        help="Fair benchmarking of medical-imaging AI.",
        version=__version__,
        default_parameter=Parameter(negative=()),
    )
    for order, (name, (package, summary)) in enumerate(COMMANDS.items()):
        app.command(
            f"evenhand.{package}.command:{name.replace('-', '_')}", name=name, help=summary, sort_key=order
        )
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
