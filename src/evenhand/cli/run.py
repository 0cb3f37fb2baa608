from pathlib import Path

from evenhand.cli.options import DEFAULT_OUTPUT, Output


def run(study: Path, /, *, output: Output = DEFAULT_OUTPUT) -> int:
    """Run every part of a study file, into one report.

    Parameters
    ----------
    study
        A YAML file that names the inputs. `evenhand init` writes one.
    """
    from evenhand.storage.folder import PRIVATE_FOLDER
    from evenhand.verbs.audit import gate_failed
    from evenhand.verbs.run import run as run_study

    result = output.deliver(lambda: run_study(study, cache=output.out / PRIVATE_FOLDER / "cache"))
    return int(gate_failed(result))
