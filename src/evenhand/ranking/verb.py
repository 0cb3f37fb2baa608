"""`evenhand.rank` and `evenhand.plan`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Unpack, cast

from evenhand.core.errors import InputError
from evenhand.core.missing import Missing
from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.predictions import Predictions
from evenhand.core.scores import Scores
from evenhand.files.tabular import TableLike
from evenhand.inputs.given import (
    Scored,
    given_cases,
    given_scores,
    read_given,
    read_pilot,
    with_attributes,
    with_team,
)
from evenhand.inputs.operating_points import OperatingPoints, RuleLike, ThresholdLike
from evenhand.inputs.scores import ReadOptions, ScoresLike
from evenhand.protocols.protocol import Protocol, ProtocolLike, find_protocol
from evenhand.ranking.analysis import rank_predictions, rank_scores
from evenhand.ranking.official import ProtocolFacts, official_figures
from evenhand.ranking.planning import plan_cases
from evenhand.ranking.result import Plan, Ranking
from evenhand.ranking.schemes import SCHEMES, SchemeName, find_scheme
from evenhand.ranking.settings import RankingSettings, check_share
from evenhand.ranking.steps import is_composed
from evenhand.results.recording import Seed, as_seed, verb
from evenhand.stats.ranks import Ties
from evenhand.validating.facts import SizingFacts, ValidationSettings, asked, checked_margins


@verb
def rank(
    scores: ScoresLike,
    *,
    protocol: ProtocolLike | None = None,
    allow_code: bool = False,
    scheme: SchemeName = "permranker",
    missing: Missing = "worst",
    ties: Ties | None = None,
    weights: Mapping[str, float] | None = None,
    cases: TableLike | Sequence[TableLike] | None = None,
    cluster: str | None = None,
    equal_clusters: bool = False,
    truth: TableLike | None = None,
    threshold: ThresholdLike = 0.5,
    at: RuleLike | None = None,
    tuning: TableLike | None = None,
    positive: str | None = None,
    alpha: float = 0.05,
    resamples: int | None = None,
    rng: Seed = 0,
    **reading: Unpack[ReadOptions],
) -> Ranking:
    """Rank teams, test every gap, and show how firm the ranking is.

    Args:
        scores: Per-case scores or predictions: files or a folder. In Python also a frame, or what `score` returns.
        protocol: Rank as a challenge does: a name that `evenhand protocols` lists, or a protocol file.
        allow_code: Run the Python files that the protocol names as metrics.
        scheme: How scores become a ranking: the name of a scheme. In a name that ends in :Q, put a quantile such as
            0.05. With :challenger, a missing score is ranked as challengeR does. Or steps of your own, as in
            "mean over cases, rank, mean over regions and metrics".
        missing: A missing score counts as the worst, is left out for every team (drop), or is an error.
        ties: The rank that tied teams share. By default "min", and "average" within PermRanker's cells.
        weights: The weight of a metric or a region, by name; 1 where not given.
        cases: The table of cases that holds the clusters, the sites or the truth, where the scores' does not.
        cluster: Cases that share a value in this column, such as a patient, are resampled and permuted together.
        equal_clusters: Each cluster counts equally, however many cases it has.
        truth: The table of true labels, for predictions.
        threshold: The score from which a prediction counts as positive: one for all, or one for each TEAM,
            LABEL or TEAM/LABEL, with "*" for the rest.
        at: Choose each team's threshold by a rule instead: specificity=0.9, sensitivity=0.9 or youden.
        tuning: Predictions for other cases, on which `at` chooses. By default it chooses on these.
        positive: The positive class, where its name does not make that plain.
        alpha: The level of the tests; intervals cover 1 - alpha.
        resamples: Bootstrap resamples: by default 1,000, or fewer where they would take long. 0 for none.
        rng: The seed of the resamples.

    Returns:
        A `Ranking`, with the tables `leaderboard`, `pairs` and `schemes` among others.

    Examples:
        >>> import polars as pl
        >>> scores = pl.DataFrame({"team": ["A", "B"] * 8, "case": sorted([*range(8)] * 2), "dice": [0.9, 0.7] * 8})
        >>> evenhand.rank(scores).pairs.select("better", "worse", "p_value").rows()
        [('A', 'B', 0.0078125)]
    """
    chosen: dict[str, Any] = {
        "scheme": scheme, "missing": missing, "ties": ties, "weights": weights, "cluster": cluster,
        "equal_clusters": equal_clusters, "threshold": threshold, "positive": positive, "alpha": alpha,
        "resamples": resamples, "at": at, **reading,
    }  # fmt: skip
    if protocol is None:
        return Ranking(_ranked(scores, cases, truth, tuning, as_seed(rng), None, **chosen))
    found, is_scored = find_protocol(protocol), isinstance(scores, Scored)
    with found.following(rank, chosen, allow_code=allow_code, with_scoring=not is_scored) as chosen:
        return Ranking(_ranked(scores, cases, truth, tuning, as_seed(rng), found, **chosen))


def _ranked(
    scores: ScoresLike,
    cases: TableLike | Sequence[TableLike] | None,
    truth: TableLike | None,
    tuning: TableLike | None,
    seed: int,
    protocol: Protocol | None,
    threshold: ThresholdLike,
    at: RuleLike | None,
    positive: str | None,
    **chosen: Any,
) -> list[Part]:
    own = {field.name: chosen.pop(field.name) for field in fields(RankingSettings) if field.name in chosen}
    figures = protocol.rules.figures if protocol else {}
    stepped = list(filter(is_composed, figures.values()))
    schemes = [find_scheme(name) for name in (own["scheme"], *stepped)]
    own["weights"] = dict(own["weights"] or {})
    settings = RankingSettings(**own, seed=seed)
    groupings = [settings.cluster, *(scheme.site_column for scheme in schemes)]
    reading = with_attributes(cast(ReadOptions, chosen), groupings, scores, truth if cases is None else cases)
    given = read_given(scores, cases, truth, OperatingPoints.of(threshold, at, tuning), positive, reading)
    read = given if isinstance(given, Scores) else given.predictions
    table = given_cases(read, scores, cases, groupings, reading) if any(groupings) else None
    if isinstance(given, Scores):
        part = rank_scores(given, table, settings)
    else:
        part = rank_predictions(*given, table, settings)
    parts: list[Part] = [part]
    if isinstance(read, Predictions) and read.own_thresholds:
        from evenhand.validating.analysis import validate_whole  # it tells the thresholds; few runs need it

        shared = ValidationSettings(missing=settings.missing, cluster=settings.cluster, seed=seed)
        parts.append(validate_whole(read, table, shared))
    if not protocol:
        return parts
    by_case = given if isinstance(given, Scores) else None
    if not by_case and isinstance(scores, Scored) and stepped:
        by_case = given_scores(scores, {})
    rules, official = protocol.rules, official_figures(figures, part, by_case, table)
    source = ", ".join(filter(None, rules.source.model_dump().values())) if rules.source else ""
    facts = ProtocolFacts(
        protocol.name, rules.title, source, rules.verified, rules.unverified, rules.quirks, figures
    )
    return [*parts, Part("protocol", facts=facts, tables={"official": official})]


rank.__doc__ = str(rank.__doc__).replace("the name of a scheme", ", ".join(SCHEMES))


@verb
def plan(
    scores: ScoresLike,
    *,
    teams: Sequence[str] | None = None,
    power: float = 0.8,
    missing: Missing = "worst",
    weights: Mapping[str, float] | None = None,
    cases: TableLike | Sequence[TableLike] | None = None,
    cluster: str | None = None,
    equal_clusters: bool = False,
    truth: TableLike | None = None,
    threshold: ThresholdLike = 0.5,
    at: RuleLike | None = None,
    tuning: TableLike | None = None,
    positive: str | None = None,
    goal: Mapping[str, float] | None = None,
    non_inferior_to: str | None = None,
    prevalence: float | Mapping[str, float] | None = None,
    margin: float | Mapping[str, float] | None = None,
    alpha: float = 0.05,
    rng: Seed = 0,
    **reading: Unpack[ReadOptions],
) -> Plan:
    """From a pilot, find the cases needed to tell two teams apart, to meet a goal, or to show non-inferiority.

    Args:
        scores: The pilot's per-case scores or predictions: files or a folder. In Python also a frame, or what
            `score` returns.
        teams: The two teams to separate, by default the first and the second; or those to ask a question of.
        power: The wanted chance of finding the gap.
        missing: A missing score counts as the worst, is left out for every team (drop), or is an error.
        weights: The weight of a metric or a region, by name; 1 where not given.
        cases: The table of cases that holds the cluster column, where the scores' does not.
        cluster: Cases that share a value in this column, such as a patient, are collected together.
        equal_clusters: Each cluster counts equally, however many cases it has.
        truth: The table of true labels, for predictions.
        threshold: The score from which a prediction counts as positive: one for all, or one for each TEAM,
            LABEL or TEAM/LABEL, with "*" for the rest.
        at: Choose each team's threshold by a rule instead: specificity=0.9, sensitivity=0.9 or youden.
        tuning: Predictions for other cases, on which `at` chooses. By default it chooses on these.
        positive: The positive class, where its name does not make that plain.
        goal: For a classifier, the least value that a metric must be shown to have.
        non_inferior_to: The model or reader that the other teams must not fall behind by more than the margin.
        prevalence: The share of positive cases at which a goal for PPV or NPV holds: one, or one by label.
        margin: That of non-inferiority: one number, or one for each metric. By default 0.05.
        alpha: The level of the two-sided test.
        rng: The seed of the simulated test sets.

    Returns:
        A `Plan`, with the table `plan` and, from scores, `detectable`.

    Examples:
        >>> import polars as pl
        >>> pilot = pl.DataFrame({"team": ["A", "B"] * 8, "case": sorted([*range(8)] * 2), "dice": [0.9, 0.7] * 8})
        >>> evenhand.plan(pilot).plan["cases_needed"].item()
        6
    """
    settings = RankingSettings(
        "permranker", missing, None, dict(weights or {}), cluster, equal_clusters, alpha, seed=as_seed(rng)
    )
    check_share("power", power, 0.5, 0.99, "0.8")
    if teams and (isinstance(teams, str) or not (goal or non_inferior_to or len(set(teams)) == 2)):
        raise InputError(
            f"Name two different teams, as in {option('teams', ['A', 'B'])}, or none for the first two."
        )
    if margin is not None and non_inferior_to is None:
        raise InputError(f"{option('margin')} is for {option('non_inferior_to')}. Add that, or leave it out.")
    reading = with_attributes(reading, [cluster], scores, truth if cases is None else cases)
    reading = with_team(reading, non_inferior_to, scores)
    given = read_pilot(scores, cases, truth, OperatingPoints.of(threshold, at, tuning), positive, reading)
    read, requests = (given, []) if isinstance(given, Scores) else given
    table = given_cases(read, scores, cases, [cluster], reading) if cluster else None
    tasks, names = () if isinstance(read, Scores) else read.tasks, [request.name for request in requests]
    shared: dict[str, Any] = {"missing": missing, "cluster": cluster, "seed": settings.seed}
    questions = asked(
        goal, non_inferior_to, checked_margins(margin), prevalence, None, tasks=tasks, metrics=names, **shared
    )
    if isinstance(read, Scores):
        return Plan([replace(plan_cases(read, table, teams or (), power, settings), doubts=read.doubts)])
    if weights or equal_clusters:
        raise InputError(
            f"{option('weights')} and {option('equal_clusters')} are for scores. Leave them out."
        )
    from evenhand.validating.sizing import size_study

    return Plan([size_study(read, table, teams or (), names, questions, SizingFacts(power, alpha))])
