"""`evenhand.evaluate`: from submissions to the official leaderboard."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

import evenhand
from evenhand.core.errors import InputError
from evenhand.core.options import in_protocol, option
from evenhand.core.part import Provenance
from evenhand.files.sources import each_source
from evenhand.files.tabular import TableLike
from evenhand.protocols.protocol import ProtocolLike, find_protocol, section_model, shared_with
from evenhand.ranking.schemes import find_scheme
from evenhand.results.recording import Seed, as_seed, verb
from evenhand.results.result import Result
from evenhand.scoring.verb import with_listed_cases
from evenhand.study.evaluation.submission import check_submission
from evenhand.study.result import Evaluation
from evenhand.subgrouping.groups import NoGroups


@verb
def evaluate(
    *,
    protocol: ProtocolLike,
    predictions: TableLike | Mapping[str, Any],
    references: TableLike | Mapping[str, Any] | None = None,
    cases: TableLike | Sequence[TableLike] | None = None,
    evaluation_masks: TableLike | None = None,
    excluded: TableLike | None = None,
    by: Sequence[str] = (),
    cluster: str | None = None,
    allow_code: bool = False,
    workers: int | None = None,
    cache: str | os.PathLike[str] | None = None,
    rng: Seed = 0,
) -> Evaluation:
    """Score and rank by a challenge's protocol, with tests, stability and subgroups, in one report.

    Args:
        protocol: A name that `evenhand protocols` lists, or a protocol file.
        predictions: A folder with one folder or table for each team, or one team's.
        references: The ground truth. Without it, one team's submission is only checked against the protocol's
            layout, and the command's exit status is 1 if it has problems.
        cases: A table of the cases' attributes, for subgroups. It also lists the cases to expect in a check, and
            for points and boxes all scans, with those that have no lesion.
        evaluation_masks: For synthesis and registration, the folder of masks within which scores are taken.
        excluded: For detection, the findings to ignore.
        by: The attributes to group by. By default, all that can be.
        cluster: Cases that share a value in this column, such as a patient, are resampled and permuted together.
        allow_code: Run the Python files that the protocol names as metrics.
        workers: By default, all cores.
        cache: A folder that lets a rerun resume.
        rng: The seed of the resamples.

    Returns:
        An `Evaluation`, with the tables `official`, `leaderboard`, `pairs` and `scores`; or `problems` alone.

    Examples:
        >>> truth = {"first": [[[1, 2, 3]]], "second": [[[1, 2, 2]]]}
        >>> teams = {"A": truth, "B": {"first": [[[1, 1, 3]]], "second": [[[1, 2, 2]]]}}
        >>> evenhand.evaluate(protocol="kits23", references=truth, predictions=teams).leaderboard["team"].to_list()
        ['A', 'B']
    """
    found = find_protocol(protocol)
    if references is None:
        if not isinstance(predictions, str | os.PathLike):
            raise InputError(f"Give {option('references')}, or the path of a submission to check.")
        return Evaluation([check_submission(found, Path(predictions), cases)], title=found.rules.title)
    fields = {name for step in (evenhand.score, evenhand.rank) for name in section_model(step).model_fields}
    ranking = found.arguments(evenhand.rank, {"cluster": cluster})  # a fault in it shows before the long work
    find_scheme(ranking.get("scheme", "permranker"))
    given = {"evaluation_masks": evaluation_masks, "excluded": excluded, "workers": workers, "cache": cache}
    tables = [] if cases is None else each_source(cases)
    with in_protocol(fields - {"cluster"}):
        with found.following(evenhand.score, given, allow_code=allow_code) as scoring:
            inputs = {"references": references, "predictions": predictions}
            scored = evenhand.score(**with_listed_cases(inputs | scoring, tables))
        shared: dict[str, Any] = {"cluster": ranking["cluster"], "rng": as_seed(rng)}
        results: list[Result] = [
            evenhand.rank(scored, protocol=protocol, allow_code=allow_code, cases=cases, **shared)
        ]
        notes = []
        if cases is not None or by:
            tables += [scored] if scored.tables.get("cases", pl.DataFrame()).width > 1 else []
            shared |= shared_with(evenhand.subgroups, ranking)
            try:
                results.append(evenhand.subgroups(scored, cases=tables or None, by=by, **shared))
            except NoGroups as error:  # a bare list of the scans must not cost the leaderboard
                notes.append(f"There are no subgroups. {' '.join(str(error).split())}")
    unstored = {name: value for name, value in scored._provenance.settings.items() if value == "<arrays>"}
    parts = [part for result in (*results, scored) for part in result._parts]
    parts[0] = replace(parts[0], notes=(*parts[0].notes, *notes))
    return Evaluation(parts, Provenance(settings=unstored), found.rules.title)
