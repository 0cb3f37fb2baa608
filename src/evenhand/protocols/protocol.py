"""The protocol file. Its `score` and `rank` hold arguments of those verbs, and are checked against them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import BaseModel, BeforeValidator, Field, create_model

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.predictions import Kind
from evenhand.files.disk import record_input
from evenhand.files.documents import parse_yaml, read_document, validated
from evenhand.files.folder import sha256
from evenhand.metrics.loading import named_by
from evenhand.results.arguments import (
    StudyFields,
    as_list,
    given_values,
    model_fields,
    readable_fields,
    without_blanks,
)
from evenhand.results.parameters import parameters

PROTOCOL_VERSION = 1
SHIPPED = Path(__file__).with_name("challenges")
# A protocol may be someone else's, so it names no input and does not say where the work runs.
_OF_THE_RUN = ("workers", "memory", "scheduler")
_FOR_SCORING = {"threshold", "at", "positive", "predicts", "ignore_labels", "multilabel"}
_SUFFIXES = (".yaml", ".yml", ".json")
ProtocolLike: TypeAlias = str | os.PathLike[str]
Texts = Annotated[list[str], BeforeValidator(as_list)]


class Source(StudyFields):
    """What defines the protocol."""

    name: str = Field(description="The paper, page or repository.")
    path: str = Field(default="", description="The place in it.")
    commit: str = Field(default="", description="Its commit or version.")


class Layout(StudyFields):
    """What one team submits."""

    files: str = Field(
        default="", description="The name of a case's file, in which * and ? stand for its id."
    )
    count: int | None = Field(default=None, ge=1, description="How many cases there are.")
    labels: list[int] = Field(default=[], description="The labels that a mask may hold beside 0.")
    columns: Texts = Field(default=[], description="The columns of a table, that of the case first.")
    range: tuple[float, float] | None = Field(default=None, description="The lowest and highest value.")


class Rules(StudyFields):
    """A challenge's protocol, from its submissions to its leaderboard."""

    version: Literal[1] = Field(description="Of this format.")
    title: str
    source: Source | None = None
    verified: Texts = Field(default=[], description="What was checked against the official code.")
    unverified: Texts = Field(default=[], description="What was not, or differs from it.")
    quirks: Texts = Field(
        default=[], description="What the official code does that a reader would not expect."
    )
    needs: list[Literal["evaluation_masks"]] = Field(
        default=[], description="The inputs beside the references without which the scores would differ."
    )
    layout: Layout = Layout()
    score: dict[str, Any] | None = Field(
        default=None, description="Left out where scores come from elsewhere."
    )
    rank: dict[str, Any] = Field(default={})
    figures: dict[str, str] = Field(
        default={},
        description="The challenge's own figures by name: a pooled metric, or steps as in a scheme.",
    )


@dataclass(frozen=True)
class Protocol:
    name: str
    path: Path
    rules: Rules

    def arguments(
        self, verb: Callable[..., Any], given: Mapping[str, Any] = {}, *, with_scoring: bool = False
    ) -> dict[str, Any]:
        """Its arguments for `score` or `rank`, with the `given` ones, which must not contradict them.

        `with_scoring` is for a verb that may have to score tables of predictions itself.
        """
        section, model = getattr(self.rules, verb.__name__), section_model(verb)
        if section is None:
            raise InputError(
                f"The protocol {self.name} ranks scores that are computed elsewhere. "
                f"Give them to `evenhand rank --protocol {self.name}`."
            )
        if self.rules.score is not None and (
            late := sorted(_FOR_SCORING & without_blanks(self.rules.rank).keys())
        ):
            raise InputError(
                f'{self.path}: "{late[0]}" acts when predictions are scored. Move it under "score".'
            )
        scoring = without_blanks(self.rules.score or {}) if with_scoring else {}
        shared = model.model_fields.keys() if scoring.get("task") in get_args(Kind) else ["penalties"]
        section = {name: value for name, value in scoring.items() if name in shared} | without_blanks(section)
        checked = validated(model, section, f"{self.path}, {verb.__name__}")
        own, defaults = given_values(checked, parameters(verb), self.path), _defaults(verb)
        for need in self.rules.needs if given else ():  # a review gives no inputs
            if need in defaults and given.get(need) is None:
                raise InputError(f"The protocol {self.name} needs {option(need)} beside the references.")
        for name in sorted(own.keys() & given.keys()):
            if given[name] not in (defaults[name], own[name]):
                raise InputError(
                    f"The protocol {self.name} sets {option(name)}. Leave it out, or change a copy of the protocol."
                )
        return {**given, **own}

    @contextmanager
    def following(
        self,
        verb: Callable[..., Any],
        given: Mapping[str, Any],
        *,
        allow_code: bool,
        with_scoring: bool = False,
    ) -> Iterator[dict[str, Any]]:
        """The `arguments`. Inside the block, a metric's file that the protocol names starts from its folder."""
        arguments = self.arguments(verb, given, with_scoring=with_scoring)
        is_own = "metrics" in arguments and not given.get("metrics")
        with named_by(self.path, self.path.parent, allow_code=allow_code) if is_own else nullcontext():
            yield arguments


def find_protocol(given: ProtocolLike) -> Protocol:
    """A YAML or JSON file, or else the name of a protocol that comes with evenhand."""
    path = Path(given)
    if is_file(path):
        return _checked(path.stem, path, read_document(path))
    name, names = path.name.lower(), shipped_names()
    if name not in names:
        raise InputError(
            f'No protocol is named "{path.name}". {suggest(name, names)} A file\'s name ends in .yaml.'
        )
    path = SHIPPED / f"{name}.yaml"
    text = path.read_text("utf-8")
    record_input(
        f"<protocol {name}>", sha256(text.encode())
    )  # and not its path, which differs between machines
    return _checked(name, path, parse_yaml(text, name))


def is_file(given: ProtocolLike) -> bool:
    return Path(given).suffix.lower() in _SUFFIXES


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


@cache
def section_model(verb: Callable[..., Any]) -> type[BaseModel]:
    options = [one for one in parameters(verb) if not one.takes_paths and one.name not in _OF_THE_RUN]
    return create_model(verb.__name__, __base__=StudyFields, **model_fields(options, {}))


def shared_with(verb: Callable[..., Any], ranking: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `rank` that say which values count, so that `verb` sees the same."""
    names = set(section_model(verb).model_fields)
    if ".py:" in str(ranking.get("metrics")):  # such a file is found, and allowed, only inside `following`
        names.remove("metrics")
    return {name: value for name, value in ranking.items() if name in names}


def _defaults(verb: Callable[..., Any]) -> dict[str, Any]:
    return {parameter.name: parameter.default for parameter in parameters(verb)}


def _checked(name: str, path: Path, document: Any) -> Protocol:
    document = readable_fields(document, path, "protocol", PROTOCOL_VERSION)
    return Protocol(name, path, validated(Rules, document, str(path)))
