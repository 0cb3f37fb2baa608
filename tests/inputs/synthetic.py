"""Synthetic tables of one hospital's cases, for the tests of how tables are read."""

import numpy as np
import polars as pl
import xlsxwriter

import evenhand

CASES = 120
TEAMS = ["Aster", "Birch", "Cedar"]  # the best first
_rng = np.random.default_rng(0)
IDS = [f"k{index:03}" for index in range(CASES)]
TRUTH = _rng.integers(0, 2, CASES)
COIN = _rng.integers(0, 2, CASES)
AGE = _rng.integers(30, 90, CASES)
TIME = _rng.gamma(3, 10, CASES).round(1)
LOGITS = {
    team: (TRUTH - 0.5) * skill + _rng.normal(size=CASES)
    for team, skill in zip(TEAMS, (3, 1.8, 1), strict=True)
}
SHARES = {team: (1 / (1 + np.exp(-logits))).round(4) for team, logits in LOGITS.items()}
LABELS = {team: (logits > 0).astype(int) for team, logits in LOGITS.items()}
TIMES = {
    team: (TIME * _rng.lognormal(0, spread, CASES)).round(2)
    for team, spread in zip(TEAMS, (0.1, 0.4, 0.9), strict=True)
}
DICE = {
    team: _rng.uniform(low, low + 0.3, CASES).round(4)
    for team, low in zip(TEAMS, (0.65, 0.5, 0.35), strict=True)
}


def wide(teams=None, **columns):
    return pl.DataFrame({"case": IDS, **columns, **(teams or {})})


def long(teams, heading, **columns):
    return pl.concat(wide(team=team, **columns, **{heading: values}) for team, values in teams.items())


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, frame in sheets.items():
            frame.write_excel(book, name)
    return path


def ranked(scores, **options):
    return evenhand.rank(scores, resamples=0, **options)


def board(result):
    return result.leaderboard.select("team", pl.col("score").round(9)).rows()
