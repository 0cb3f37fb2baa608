"""A commented study file, prefilled from the user's tables."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from evenhand.inputs.cases import read_cases
from evenhand.study.read.study_file import STUDY_VERSION

_TEMPLATE = """\
# Run this with: evenhand run study.yaml
# Paths start from this file's folder. A section takes the arguments of the Python function of its name.
version: {version}
title: Benchmark results

{scores}
{cases}
card: {card}

# What a missing score counts as: worst, drop or error.
missing: worst
# The direction of each metric that is not well known.
# metrics: {{my_metric: lower}}
# Cases that share a value in this column of the cases table are not independent.
# cluster: patient

# rank:
#   scheme: permranker

# Left out, the attributes are chosen for you. "age:40,65" cuts a number at your own edges.
# subgroups:
#   by: {attributes}
#   search: true
"""


def study_template(scores: Sequence[Path], cases: Path | None, card: Path, folder: Path) -> str:
    def relative(path: Path) -> str:
        return Path(os.path.relpath(path, folder)).as_posix()

    return _TEMPLATE.format(
        version=STUDY_VERSION,
        scores=f"scores: {_yaml([relative(path) for path in scores])}"
        if scores
        else "# scores: [scores.csv]",
        cases=f"cases: {_yaml(relative(cases))}" if cases else "# cases: cases.csv",
        card=_yaml(relative(card)),
        attributes=_yaml(read_cases(cases).attributes[:8] if cases else ["sex", "age:40,65"]),
    )


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
