"""`evenhand audit`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from evenhand.terminal.options import DEFAULT_OUTPUT, Output


def audit(
    *cards: Annotated[Path, Parameter(required=True)],
    cases: list[Path] | None = None,
    population: Path | None = None,
    policy: Path | None = None,
    merge_with: list[str] | None = None,
    fail_on: str | None = None,
    output: Output = DEFAULT_OUTPUT,
) -> int | None:
    """Is the benchmark fair? Check a card's licence, access, documentation and data.

    Args:
        cards: Cards, or folders of them; "evenhand init" writes one. A Croissant, Hugging Face, Zenodo,
            DataCite or BIDS file can stand in for a card.
        cases: A table with one row per case, to hold the card against.
        population: A YAML file with the shares of age, sex or other groups, to compare the cases with.
        policy: A venue's YAML file of allowed licences and required items.
        merge_with: A licence name or another card: may the two data sets be merged? Repeat for several.
        fail_on: Exit with 1 on a finding of this level or worse: note, warning or error. The categories
            uncertain, pseudo-open and non-compliant are steps from warning to error.
    """
    from evenhand.auditing.verb import audit, gate_failed

    result = output.deliver(
        lambda: audit(
            list(cards),
            cases=cases,
            policy=policy,
            population=population,
            merge_with=merge_with or (),
            fail_on=fail_on,
        )
    )
    return 1 if gate_failed(result) else None
