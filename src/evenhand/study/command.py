"""`evenhand demo`, `run`, `report` and `verify`."""

from pathlib import Path

import evenhand
from evenhand.core.errors import InputError
from evenhand.files.folder import PRIVATE_FOLDER, check_writable
from evenhand.study.pseudonym_key import KEY_FILE
from evenhand.terminal.commands import DEFAULT_OUT, Call, Out, command, delivered, named_texts
from evenhand.terminal.display import say, show_summary


@command(evenhand.demo, positional=False, without=["folder"])
def demo(call: Call, *, out: Out = DEFAULT_OUT) -> None:
    delivered(lambda: call(out / "inputs"), out)


@command(evenhand.run, without=["cache"])
def run(call: Call, *, out: Out = DEFAULT_OUT) -> int:
    from evenhand.auditing.verb import gate_failed  # slow to load, and no other command here needs it
    from evenhand.validating import facts as validation

    result = delivered(lambda: call(cache=out / PRIVATE_FOLDER / "cache"), out)
    return int(gate_failed(result) or validation.gate_failed(result._parts))


def _choices(entries: list[str]) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}
    for entry in entries:
        for name, value in named_texts("choose", [entry]).items():
            chosen.setdefault(name, []).append(value)
    return chosen


@command(evenhand.report, parsers={"choose": ("CHOICE=VALUE.", _choices)})
def report(call: Call, *, out: Path | None = None) -> None:
    """
    Args:
        out: Where to write. By default FOLDER, or FOLDER/public with --public or --pseudonyms.
    """
    given, source = call.keywords, _result_folder(call)
    if out:
        check_writable(out)
    out = out or (source / "public" if given.get("pseudonyms") or given.get("public") else source)
    result = call()
    page = result.save(out)
    for remark in result._remarks:
        say(f"Note: {remark}", "yellow")
    for flags, label, path in (
        (["figures"], "Figures", out / "figures"),
        (["tables"], "Tables", out / "tables"),
        (["methods"], "Methods", out / "methods.md"),
        (["feedback"], "Feedback, private to each team", source / "feedback"),
        (["pseudonyms", "feedback"], "Key, not for publication", source / KEY_FILE),
    ):
        if any(map(given.get, flags)):
            say(f"{label}: {path}")
    say(f"Report: {page}", "bold")


@command(evenhand.verify)
def verify(call: Call, *, out: Path | None = None) -> int:
    """
    Args:
        out: Also write the checks, as a report and checks.csv, into this folder.
    """
    if out:
        if out.resolve() == _result_folder(call).resolve():
            raise InputError(f"The checks would replace the result in {out}. Choose another --out.")
        check_writable(out)
    result = call()
    show_summary(result)
    if out:
        say(f"Report: {result.save(out)}", "bold")
    return int(not result.checks["holds"].all())


def _result_folder(call: Call) -> Path:
    path = Path(call.keywords["folder"])
    return path.parent if path.is_file() else path
