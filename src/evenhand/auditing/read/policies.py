"""A venue's policy and a reference population, from YAML or JSON files or dictionaries."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.auditing.policy import Policy
from evenhand.auditing.representation import Population
from evenhand.files.documents import Model, read_document, validated

DocumentLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def read_policy(policy: DocumentLike) -> Policy:
    return _read(Policy, policy, "the policy")


def read_population(population: DocumentLike) -> Population:
    return _read(Population, population, "the population")


def _read(model: type[Model], given: DocumentLike, name: str) -> Model:
    if isinstance(given, Mapping):
        return validated(model, dict(given), name)
    return validated(model, read_document(Path(given)), str(given))
