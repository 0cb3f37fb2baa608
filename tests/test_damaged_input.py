"""No input gives a traceback: seeded damage to good files ends in a result or a message."""

import os
import random
import re
from pathlib import Path

import pytest

ROUNDS = int(os.environ.get("EVENHAND_DAMAGE_ROUNDS", "25"))
SCORES = "team,case,region,metric,value\n" + "".join(
    f"{team},c{case},liver,{metric},0.{(7 * case + 3 * ord(team)) % 97}\n"
    for team in "AB"
    for case in range(4)
    for metric in ("dice", "hd95")
)
FILES = {
    "scores.csv": SCORES,
    "cases.csv": "case,age,sex,patient\nc0,50,f,1\nc1,61,m,1\nc2,70,f,2\nc3,45,m,3\n",
    "answers.csv": "team,case,truth,probability\n"
    + "".join(f"{team},c{case},{case % 2},0.{case + 3}\n" for team in "AB" for case in range(4)),
    "reports.csv": 'case,text\nc0,"67 y/o F. A 2.3 x 1.8 cm mass in the pancreatic head."\nc1,No liver mass.\n',
    "card.yaml": "name: T\ndata: {countries: [Kenya], centres: 2}\ncohort: {sex: {f: 2, m: 2}, age_mean: 56}\n"
    "access: {available: true}\nlicences:\n  - source: site\n    licence: CC BY 4.0\n",
    "study.yaml": "scores: scores.csv\ncases: cases.csv\nrank: {scheme: mean, resamples: 50}\nsubgroups: {by: [sex]}\n",
}
TARGETS = [
    ("scores.csv", "rank scores.csv --resamples 50"),
    ("scores.csv", "plan scores.csv"),
    ("scores.csv", "subgroups scores.csv --cases cases.csv --by sex"),
    ("cases.csv", "subgroups scores.csv --cases cases.csv --by age --by sex --cluster patient --search"),
    ("cases.csv", "audit card.yaml --cases cases.csv"),
    ("answers.csv", "rank answers.csv --resamples 50"),
    ("answers.csv", "subgroups answers.csv --cases cases.csv --by sex"),
    ("reports.csv", "extract reports.csv"),
    ("card.yaml", "audit card.yaml"),
    ("card.yaml", "survey card.yaml"),
    ("study.yaml", "run study.yaml"),
]
ODD = [
    "",
    "NA",
    "inf",
    "-inf",
    "-1",
    "0",
    "1e308",
    "9" * 25,
    '"',
    ",",
    ";",
    "\n",
    "\0",
    "é",
    "mean",
    "[",
    "{}",
    "^.*$",
    "case",
    "true",
]


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        lines, words = text.splitlines(keepends=True) or [""], re.findall(r"[\w.]+", text) or ["x"]
        line, word = rng.choice(lines), rng.choice(words)
        text = rng.choice(
            [
                text.replace(word, rng.choice(ODD), 1),
                text.replace(word, rng.choice(ODD)),
                text.replace(word, rng.choice(words)),
                text.replace(line, "", 1),
                text + line,
                text[: rng.randint(0, len(text))],
            ]
        )
    return text


@pytest.mark.parametrize(("name", "command"), TARGETS)
def test_damage_ends_in_a_result_or_a_message(name, command, cli):
    for own, text in FILES.items():
        Path(own).write_text(text, "utf-8")
    assert cli(*command.split()).status == 0
    for seed in range(ROUNDS):
        text = damaged(FILES[name], random.Random(seed))
        Path(name).write_text(text, "utf-8")
        try:
            outcome = cli(*command.split())
        except Exception as error:
            raise AssertionError(f"seed {seed}: {text!r}") from error
        assert outcome.status == 0 or (outcome.status == 2 and outcome.err), text
