"""Does the result still hold?"""

import polars as pl

from evenhand.core.part import Part
from evenhand.core.words import counted
from evenhand.pages.blocks import Section, Table

_SHOWN = 8


def build(part: Part) -> Section:
    checks = part.tables["checks"]
    failed = checks.filter(~pl.col("holds"))
    kinds = checks["check"].to_list()
    changed = checks.filter(pl.col("holds").is_null())
    if failed.is_empty():
        same = "every number that the change leaves alone" if changed.height else "the same numbers"
        holds = "holds as far as it can be checked" if changed.height else "holds"
        answers = [
            f"The result {holds}: its {counted(kinds.count('input'), 'input')} and "
            f"{counted(kinds.count('file'), 'file')} are unchanged, and a rerun gives {same}."
        ]
    else:
        answers = [
            f"The result does not hold: {failed.height:,} of {counted(checks['holds'].count(), 'check')} failed."
        ]
        if set(failed["check"]) == {"input"}:
            answers.append("A rerun gives the same numbers, but not from the same input.")
        answers += [f"{name}: {detail}." for name, detail in failed.select("name", "detail").rows()[:_SHOWN]]
        if failed.height > _SHOWN:
            answers.append(f"The table of checks lists {failed.height - _SHOWN:,} more; --out writes it.")
    answers += [
        f"The method of {name} has changed: {detail}, so they were not checked. That does not make them false. "
        "Run the command again for those of the current method."
        for name, detail in changed.select("name", "detail").rows()
    ]
    table = Table(
        "checks",
        "Checks",
        checks.with_columns(failed=~pl.col("holds").fill_null(True)).sort("holds", maintain_order=True),
        {"check": "Check", "name": "Of", "holds": "Holds", "detail": "Difference"},
        emphasis="failed",
    )
    files = {"checks.csv": "Each input, file and table that was checked, and whether it holds."}
    return Section("Does it still hold?", answers, [table], files=files)
