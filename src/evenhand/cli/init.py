"""`evenhand init`."""

import shlex
from pathlib import Path

from evenhand.terminal.display import say


def init(
    *scores: Path, cases: Path | None = None, record: list[Path] | None = None, out: Path = Path()
) -> None:
    """Write a card and a study file to fill in. A file that exists is never overwritten.

    Args:
        scores: Score tables or folders, for the study file to name.
        cases: A table with one row per case. Its counts and distributions go into the card.
        record: A Croissant, Hugging Face, Zenodo, DataCite or BIDS file of this data. Repeat for several.
        out: The folder to write into.
    """
    from evenhand.study.init import init

    written = init(scores, cases=cases, records=record or (), out=out)
    card, study = out / "card.yaml", out / "study.yaml"
    for path in (card, study):
        say(f"Wrote {path}." if path in written else f"Kept {path}, which exists already.")
    say(f'Fill in {card}, starting with "access" and "licences". Then run:')
    say(
        "  " + shlex.join(["evenhand", "audit", str(card), *(["--cases", str(cases)] if cases else [])]),
        "bold",
    )
    if scores:
        say("Or, for the ranking and subgroups too:")
        say("  " + shlex.join(["evenhand", "run", str(study)]), "bold")
