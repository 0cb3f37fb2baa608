"""`evenhand verify`."""

from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.terminal.display import say, show_summary


def verify(
    folder: Path,
    /,
    *,
    start: Path | None = None,
    endpoint: str | None = None,
    allow_remote: bool = False,
    out: Path | None = None,
) -> int | None:
    """Run a stored result again and say whether it still holds. The exit status is 1 if it does not.

    Parameters
    ----------
    folder
        The folder that holds result.json. It is only read.
    start
        The folder that the command ran in, if the result has moved away from it.
    endpoint
        The language model's server, if the result used one. The stored address is never used unasked.
    allow_remote
        Allow an endpoint outside this machine, as for `evenhand extract`.
    out
        Also write the checks, as a report and checks.csv, into this folder.
    """
    from evenhand.files.folder import check_writable
    from evenhand.study.verify import verify as check

    if out:
        if out.resolve() == (folder.parent if folder.is_file() else folder).resolve():
            raise InputError(f"The checks would replace the result in {out}. Choose another --out.")
        check_writable(out)
    result = check(folder, start=start, endpoint=endpoint, allow_remote=allow_remote)
    show_summary(result)
    if out:
        say(f"Report: {result.save(out)}", "bold")
    return None if result.checks["holds"].all() else 1
