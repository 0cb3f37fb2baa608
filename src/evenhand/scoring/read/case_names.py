"""Which of a team's files belongs to which reference, when the two folders name cases differently."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass

Tokens = tuple[int | str, ...]


@dataclass(frozen=True)
class Match:
    names: tuple[str, ...]  # several where the team's files cannot be told apart
    how: str


def match_names(cases: Sequence[str], names: Collection[str]) -> dict[str, Match]:
    """Try ever looser readings of the names. One counts only where it tells a reference from all the others."""
    tokens = {name: _tokens(name) for name in (*cases, *names)}
    words = [{token for token in tokens[case] if isinstance(token, str)} for case in cases]
    telling = set.union(*words) - set.intersection(*words)
    identifying = {
        name: tuple(token for token in parts if isinstance(token, int) or token in telling)
        for name, parts in tokens.items()
    }
    cut_cases, cut_names = (_without_shared_ends(side, identifying) for side in (cases, list(names)))
    readings: list[tuple[str, Callable[[str], Hashable], Callable[[str], Hashable]]] = [
        ("same name", str, str),
        ("same words and numbers", tokens.get, tokens.get),
        ("same numbers", identifying.get, identifying.get),
        # One side at a time: "-000" on all references and "-001" on all predictions are different scans.
        ("same numbers, less an affix", identifying.get, cut_names.get),
        ("same numbers, less an affix", cut_cases.get, identifying.get),
    ]
    matches: dict[str, Match] = {}
    free = set(names)
    for how, case_key, name_key in readings:
        owners, offers = defaultdict(list), defaultdict(list)
        for case in cases:
            owners[case_key(case)].append(case)
        for name in sorted(free):
            offers[name_key(name)].append(name)
        for key, (case, *rivals) in owners.items():
            if key and not rivals and case not in matches and key in offers:
                matches[case] = Match(tuple(offers[key]), how)
                free -= set(offers[key])
    return matches


def _tokens(name: str) -> Tokens:
    parts = re.findall(r"[0-9]+|[^\W_0-9]+", unicodedata.normalize("NFKC", name).casefold())
    return tuple(int(part) if part.isascii() and part.isdigit() else part for part in parts)


def _without_shared_ends(names: Sequence[str], tokens: dict[str, Tokens]) -> dict[str, Tokens]:
    """Drop what all names start or end with, such as a model's number or nnU-Net's `_0000`."""
    cut = [tokens[name] for name in names]
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while len(cut) > 1 and all(len(parts) > 1 and parts[end] == cut[0][end] for parts in cut):
            cut = [parts[rest] for parts in cut]
    return dict(zip(names, cut, strict=True))
