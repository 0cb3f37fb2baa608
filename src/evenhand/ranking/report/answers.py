"""The ranking in sentences."""

import math

import polars as pl

from evenhand.core.words import counted, listed, number_text, p_text
from evenhand.ranking.report.view import RankedTaskView, RankingView, firsts

TOP_PLACES = 3


def opening(view: RankingView) -> list[str]:
    if view.doubts:
        return ["No winner is named until that is settled. The tables show the input as it was read."]
    if len(view.tasks) > 1:
        return _across_tasks(view)
    task = view.tasks[0]
    return [text for text in (winner(task), missing(task), schemes(task), stability(task)) if text]


def winner(task: RankedTaskView) -> str:
    board, tier, pairs = task.board, task.top_tier, task.frame("pairs")
    first = board.row(0, named=True)
    if board.height == 1:
        return f"{first['team']} is the only team, so there is nothing to compare it with."
    if len(tier) == 1:
        pair = pairs.row(0, named=True)
        return (
            f"{first['team']} is the sole winner on these {task.sample}: it beats the runner-up, {pair['worse']} "
            f"({task.meaning} {_score(first['score'])} against {_score(board['score'][1])}; "
            f"{'' if task.ranking.scheme.is_tested else f'{task.tested}, '}adjusted {p_text(pair['p_adjusted'])})."
        )
    among = pairs.filter(pl.col("better").is_in(tier) & pl.col("worse").is_in(tier))
    if (disputed := among.filter(pl.col("verdict") == "disputed")).height:
        pair = disputed.row(0, named=True)
        ahead, behind = (pair["better"], pair["worse"])[:: -1 if pair["gap"] else 1]
        return (
            f"No single winner: {listed(tier)} share the top tier. {ahead} does better than {behind} "
            f"{task.tested} (adjusted {p_text(pair['p_adjusted'])}), but this scheme does not place it higher."
        )
    if len(task.leaders) == board.height:
        return f"No winner: all {board.height:,} teams tie on {_these(task)}."
    if needed := _units_needed(task):
        return (
            f"No single winner: {_lead(task)}, but {task.sample} cannot show any gap to be real. "
            f"With {board.height:,} teams that takes at least {counted(needed, task.ranking.settings.unit)}."
        )
    p = p_text(float(among["p_adjusted"].to_numpy().min()))
    p = p.replace("=", "≥") if len(tier) > 2 and p != "p = 1" else p
    text = f"No single winner: {listed(tier)} cannot be told apart on {_these(task)} (adjusted {p})."
    rest = board.height - len(tier)
    wins = pairs.filter(pl.col("better").is_in(tier) & (pl.col("verdict") == "better")).height
    if rest and wins == rest * len(tier):
        others = f"the other {rest:,}" if rest > 1 else board.filter(pl.col("tier").ne_missing(1))["team"][0]
        return f"{text} {'Both' if len(tier) == 2 else 'All of them'} beat {others}."
    return f"{text} On the leaderboard, {_lead(task)}."


def missing(task: RankedTaskView) -> str:
    table, settings = task.frame("missing"), task.ranking.settings
    if table.is_empty():
        return ""
    lacking = table.filter(pl.col("missing") > 0)
    total, noun = int(lacking["missing"].sum()), "prediction" if task.ranking.predictions else "score"
    who = listed(lacking["team"], most=3) if lacking.height <= 4 else f"{lacking.height:,} teams"
    text = f"{who} {'lacks' if lacking.height == 1 else 'lack'} {counted(total, noun)}"
    text += " in all" if lacking.height > 1 else ""
    if settings.missing == "drop":
        text += ", which are left out for every team." if total > 1 else ", which is left out for every team."
        instead = f"Counting them as {task.ranking.stand_in} instead"
    else:
        text += f", which {'count' if total > 1 else 'counts'} as {task.ranking.stand_in}."
        instead = "Leaving them out for every team instead"
    instead = instead if total > 1 else instead.replace("them", "it")
    if table["rank_if_drop"].null_count() or task.ranking.doubts:
        return text
    if changes := policy_changes(task):
        return f"{text} {instead} would change the top places: {listed(changes)}."
    return f"{text} {instead} would not change the top places."


def policy_changes(task: RankedTaskView) -> list[str]:
    moves, table = _policy_moves(task)[:3], task.frame("missing")
    other = "tier_if_worst" if task.ranking.settings.missing == "drop" else "tier_if_drop"
    if table.is_empty() or table[other].null_count():
        return moves
    tier = table.filter(pl.col(other) == 1)["team"].to_list()
    if len(tier) == 1 and tier != task.top_tier:
        return [*moves[:2], f"{tier[0]} becomes the sole winner"]
    if len(tier) > 1 and len(task.top_tier) == 1:
        return [*moves[:2], "there is no longer a sole winner"]
    return moves


def _policy_moves(task: RankedTaskView) -> list[str]:
    """The teams that the other policy moves into, out of or within the top places, the largest move first."""
    table = task.frame("missing")
    if table.is_empty() or table["rank_if_drop"].null_count():
        return []
    now, then = ("rank_if_worst", "rank_if_drop")[:: -1 if task.ranking.settings.missing == "drop" else 1]
    best = pl.min_horizontal(now, then)
    moved = table.filter((pl.col(now) != pl.col(then)) & (best <= TOP_PLACES))
    moved = moved.sort(best > 1, -(pl.col(now) - pl.col(then)).abs(), then, maintain_order=True)
    return [
        f"{team} {'rises' if after < before else 'falls'} from {ordinal(before)} to {ordinal(after)}"
        for team, before, after in moved.select("team", now, then).iter_rows()
    ]


def schemes(task: RankedTaskView) -> str:
    groups = task.frame("schemes").partition_by("scheme", as_dict=True)
    if len(groups) < 2 or task.board.height == 1 or task.ranking.doubts:
        return ""
    noun = "metric" if task.ranking.predictions else "ranking scheme"
    wins: dict[str, list[str]] = {}
    for (scheme,), entries in groups.items():
        for team in firsts(entries):
            wins.setdefault(team, []).append(task.ranking.label(scheme))
    always = [team for team, entries in wins.items() if len(entries) == len(groups)]
    if len(always) == task.board.height:
        return ""
    if always:
        alone = "is first" if len(wins) == 1 else "is first or tied first"
        verb = "share first place" if len(always) > 1 else alone
        return f"{listed(always)} {verb} under all {len(groups)} {noun}s."
    leader = task.leaders[0]
    others: dict[str, list[str]] = {}
    for (scheme,), entries in groups.items():
        if leader not in firsts(entries):
            others.setdefault(listed(firsts(entries), most=3), []).append(task.ranking.label(scheme))
    rest = [f"{teams} under {listed(names)}" for teams, names in others.items()]
    return (
        f"The {noun} matters: {leader} is first or tied first under {len(wins[leader])} of "
        f"{counted(len(groups), 'metric' if task.ranking.predictions else 'scheme')}. "
        f"Otherwise first place goes to {'; '.join(rest[:3])}{'; and so on' if len(rest) > 3 else ''}."
    )


def stability(task: RankedTaskView) -> str:
    if not task.facts.resamples or len(task.leaders) > 1 or task.board.height == 1:
        return ""
    first = task.board.row(0, named=True)
    text = f"{first['team']} comes first in {percent(first['chance_first'])} of resampled test sets"
    decisive = task.frame("decisive")
    units, teams = (decisive.filter((pl.col("removed") == "team") == side) for side in (False, True))
    if teams.height:
        return f"{text}; had {teams['removed_team'][0]} not entered, {teams['first_team'][0]} would lead."
    if units.height:
        removed = counted(units.height, f"particular {task.ranking.settings.unit}")
        return f"{text}; without {removed}, {units['first_team'][0]} would lead."
    return f"{text}."


def ordinal(place: float) -> str:
    if place != int(place):
        return f"place {place:g}"
    last = 0 if 11 <= place % 100 <= 13 else int(place) % 10
    return f"{int(place)}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(last, 'th') }"


def percent(share: float) -> str:
    return "over 99%" if 0.99 < share < 1 else "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def _score(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) else number_text(value)


def _these(task: RankedTaskView) -> str:
    return f"these {task.sample}" if task.facts.cases > 1 else "this one case"


def _lead(task: RankedTaskView) -> str:
    by = f" by {task.meaning}" if task.ranking.predictions else ""
    return f"{listed(task.leaders)} {'is' if len(task.leaders) == 1 else 'are'} placed first{by}"


def _units_needed(task: RankedTaskView) -> int:
    """The fewest units with which any pair could pass, if this task has fewer; else 0."""
    pairs = task.frame("pairs").height
    needed = math.ceil(math.log2(2 * pairs / task.ranking.settings.alpha))
    return needed if task.facts.units < needed else 0


def _across_tasks(view: RankingView) -> list[str]:
    consensus, tasks = view.frame("consensus"), len(view.tasks)
    leaders = firsts(consensus)
    texts = [
        f"{listed(leaders)} {'leads' if len(leaders) == 1 else 'share the lead of'} the consensus of {tasks} "
        f"tasks, with a mean place of {consensus['score'][0]:.3g}. The consensus itself is not tested."
    ]
    won: dict[str, list[str]] = {}
    for task in view.tasks:
        if len(task.top_tier) == 1 < task.board.height:
            won.setdefault(task.top_tier[0], []).append(task.name)
    wins = [f"{team} in {listed(names, most=3)}" for team, names in won.items()]
    still_open = tasks - sum(map(len, won.values()))
    if not won:
        texts.append("No task has a sole winner.")
    else:
        rest = f" {counted(still_open, 'task has', 'tasks have')} no sole winner." if still_open else ""
        more = f"; and {len(wins) - 5} more" if len(wins) > 5 else ""
        texts.append(f"Sole winners: {'; '.join(wins[:5])}{more}.{rest}")
    if total := int(view.frame("leaderboard")["missing"].sum()):
        moved = [task.name for task in view.tasks if policy_changes(task)]
        policy, other = ("left out for every team", f"counting as {view.stand_in}")
        if view.settings.missing != "drop":
            policy, other = (f"counted as {view.stand_in}", "leaving out for every team")
        effect = f"change the top places in {listed(moved)}" if moved else "not change the top places"
        if not moved and view.frame("missing")["rank_if_drop"].null_count():
            effect = "leave too little to rank"
        noun = "missing prediction" if view.predictions else "missing score"
        texts.append(f"{counted(total, f'{noun} is', f'{noun}s are')} {policy}; {other} would {effect}.")
    if skipped := consensus.filter(pl.col("tasks_entered") < tasks)["team"].to_list():
        texts.append(
            f"{listed(skipped, most=4)} did not enter every task; a skipped task counts as last place."
        )
    return texts
