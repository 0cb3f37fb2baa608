from pathlib import Path

from evenhand.terminal.options import DEFAULT_OUTPUT, Output


def run(study: Path, /, *, allow_remote: bool = False, output: Output = DEFAULT_OUTPUT) -> int:
    """Run every part of a study file, into one report.

    Parameters
    ----------
    study
        A YAML file that names the inputs. `evenhand init` writes one.
    allow_remote
        Let the study send reports to a language model on another machine.
    """
    from evenhand.auditing.verb import gate_failed
    from evenhand.files.folder import PRIVATE_FOLDER
    from evenhand.study.run import run as run_study

    cache = output.out / PRIVATE_FOLDER / "cache"
    result = output.deliver(lambda: run_study(study, cache=cache, allow_remote=allow_remote))
    return int(gate_failed(result))
