"""A synthetic field of challenges, each task screened twice. No challenge in it exists."""

import copy
import random
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import yaml

Document = dict[str, Any]

SCREENERS = ("screener-1", "screener-2")
_VENUES = {"Synthetic Congress": 6, "Synthetic Symposium": 3, "Synthetic Workshop": 1}
_SUBJECTS = {
    ("MRI", "brain"): 28, ("MRI", "heart"): 6, ("MRI", "prostate"): 4, ("CT", "lung"): 10, ("CT", "liver"): 8,
    ("CT", "brain"): 3, ("endoscopy", "colon"): 12, ("histopathology", "breast"): 7,
    ("histopathology", "colon"): 3, ("fundus photography", "eye"): 9, ("ultrasound", "heart"): 4,
}  # fmt: skip
_COUNTRIES = {"US": 50, "CN": 14, "DE": 12, "NL": 9, "GB": 9, "FR": 5, "IN": 3, "AU": 2, "BR": 2, "NG": 1}
# How each set of terms limits access, what it states where, and how common it is.
TERMS: dict[str, tuple[tuple[str, ...], tuple[str, ...], int]] = {
    "open": ((), ("CC BY 4.0",), 16),
    "share-alike": ((), ("CC BY-SA 4.0",), 4),
    "non-commercial": ((), ("CC BY-NC 4.0",), 8),
    "no derivatives": ((), ("CC BY-NC-ND 4.0",), 10),
    "open, behind a login": (("registration",), ("CC BY 4.0",), 12),
    "on request": (("registration", "approval", "agreement"), ("CC BY-NC-SA 4.0",), 16),
    "for participants": (("registration", "context_limited"), ("CC BY-NC 4.0",), 8),
    "two licences": ((), ("CC BY 4.0", "CC BY-NC 4.0"), 12),
    "no licence": ((), (), 9),
    "withdrawn": (("unavailable",), ("CC BY 4.0",), 5),
}
# The chance that each is described, in the first year. It rises by two points a year.
_DESCRIBED = {
    "data": {"device_models": 0.5, "metadata": 0.7},
    "splits": {"method": 0.15},
    "annotation": {"protocol": 0.35, "tools": 0.5, "variability": 0.2},
    "cohort": {"population": 0.5, "clinical_information": 0.55, "selection": 0.45, "eligibility": 0.45,
               "sex": 0.25, "age": 0.05},
    "ethics": {"approval": 0.6, "deidentification": 0.55},
}  # fmt: skip
_FIRST_YEAR, _LAST_YEAR = 2018, 2025


def write_field(folder: Path, *, tasks: int, seed: int) -> None:
    """Write two cards for each task. The second screener misreads a field now and then."""
    folder.mkdir(parents=True, exist_ok=True)
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    for index, card in enumerate(screened(true_cards(tasks, seed), seed)):
        text = yaml.dump(card, Dumper=dumper, sort_keys=False, default_flow_style=None)
        path = folder / f"task-{index // len(SCREENERS) + 1:04}-{card['screener']}.yaml"
        path.write_text(f"# Synthetic: this challenge does not exist.\n{text}", "utf-8")


def true_cards(tasks: int, seed: int) -> list[Document]:
    return list(islice(_tasks(random.Random(seed)), tasks))


def screened(cards: list[Document], seed: int) -> list[Document]:
    """The first screener is always right."""
    rng, screenings = random.Random(seed + 1), []
    for card in cards:
        second = copy.deepcopy(card)
        if rng.random() < 0.1:
            second["access"]["registration"] = not card["access"]["registration"]
        if rng.random() < 0.05:
            second["licences"] = [{"source": "website", "licence": "CC0 1.0"}]
        if rng.random() < 0.08:
            second["splits"]["training"] += 10
        if rng.random() < 0.15:
            section = rng.choice(list(_DESCRIBED))
            name = rng.choice(list(_DESCRIBED[section]))
            second[section][name] = "partial"
        screenings += [{**one, "screener": name} for one, name in zip((card, second), SCREENERS, strict=True)]
    return screenings


def _tasks(rng: random.Random) -> Iterator[Document]:
    for series in count(1):
        venue, subject = _pick(rng, _VENUES), _pick(rng, _SUBJECTS)
        first = rng.randint(_FIRST_YEAR, _LAST_YEAR)
        years = range(first, _LAST_YEAR + 1)[: _pick(rng, {1: 14, 2: 4, 3: 2})]
        for edition, year in enumerate(years, 1):
            challenge = _challenge(rng, f"Synthetic series {series}", edition, year, venue)
            terms = _pick(rng, {name: weight for name, (_, _, weight) in TERMS.items()})
            countries = sorted({_pick(rng, _COUNTRIES) for _ in range(rng.randint(1, 2))})
            for number in range(1, _pick(rng, {1: 5, 2: 3, 3: 1, 4: 1}) + 1):
                card = {"name": f"{challenge['name']}, task {number}", "challenge": dict(challenge)}
                yield card | _data(rng, subject, countries, year) | _terms(terms)


def _challenge(rng: random.Random, series: str, edition: int, year: int, venue: str) -> Document:
    challenge = {
        "name": f"{series} ({year})",
        "series": series,
        "edition": edition,
        "year": year,
        "venue": venue,
        "date": f"{year}-10",
        "website": "https://example.org/synthetic",
        "website_works": rng.random() < 0.95,
        "participants": rng.randint(3, 45),
        "submission_types": [_pick(rng, {"results": _LAST_YEAR + 1 - year, "container": 4, "code": 1})],
        "published": rng.random() < 0.6,
    }
    if challenge["published"]:
        challenge["publication_date"] = f"{year + rng.randint(1, 2)}-{rng.randint(1, 12):02}"
    if rng.random() < 0.6:
        challenge["awards"] = [award := _pick(rng, {"money": 4, "certificate": 3, "none": 1})]
        if award == "money" and rng.random() < 0.6:
            challenge |= {"prize_amount": 500 * rng.randint(1, 12), "prize_currency": "USD"}
    return challenge


def _data(rng: random.Random, subject: tuple[str, str], countries: list[str], year: int) -> Document:
    problem = _pick(rng, {"segmentation": 8, "classification": 4, "detection": 3, "registration": 1})
    training = round(rng.lognormvariate(5.6, 1.0)) + 10
    card: Document = {
        "task": {"problems": [problem], "modalities": [subject[0]], "body_regions": [subject[1]]},
        "data": {"centres": _pick(rng, {1: 6, 2: 2, 4: 1, 9: 1})},
        "splits": {
            "training": training,
            "validation": training // 4 if rng.random() < 0.7 else "not applicable",
            "test": training // 3,
        },
        "annotation": {},
        "cohort": {},
        "ethics": {},
    }
    if rng.random() < 0.9:
        card["data"]["countries"] = list(countries)
    if rng.random() < 0.6:
        card["data"]["devices"] = rng.randint(1, 4)
    if rng.random() < 0.7:
        card["annotation"] = {"annotators": rng.randint(2, 6), "annotators_per_case": rng.randint(1, 2)}
    for section, chances in _DESCRIBED.items():
        for name, chance in chances.items():
            if rng.random() < chance + 0.02 * (year - _FIRST_YEAR):
                card[section][name] = "reported"
    if rng.random() < 0.1:
        card["ethics"]["approval"] = "not applicable"
    return card


def _terms(name: str) -> Document:
    limits, licences, _ = TERMS[name]
    access = {flag: flag in limits for flag in ("registration", "approval", "context_limited", "agreement")}
    return {
        "description": f"A synthetic task ({name}).",
        "access": {"available": "unavailable" not in limits, **access, "bulk_download": True},
        "licences": [
            {"source": source, "licence": licence}
            for source, licence in zip(("website", "repository"), licences, strict=False)
        ],
        "promised_licence": "CC BY 4.0",
        "derived_from": [],
    }


def _pick(rng: random.Random, weights: dict[Any, int]) -> Any:
    return rng.choices(list(weights), list(weights.values()))[0]
