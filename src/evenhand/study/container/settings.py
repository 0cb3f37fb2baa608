"""`evaluation.yaml`: how an evaluation program scores a submission."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, FiniteFloat

from evenhand.core.errors import InputError

Platform: TypeAlias = Literal["grand-challenge", "codabench"]

SETTINGS_FILE = "evaluation.yaml"


class ForParticipants(InputError):
    """A message that names no case, file or truth, and so may be shown to whoever submitted."""


class EvaluationSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    platform: Platform
    score: dict[str, Any] = {}  # the arguments of `evenhand.score`
    penalties: dict[str, FiniteFloat] = {}  # metric -> what a missing score counts as on the leaderboard
    input_socket: str | None = None  # grand-challenge: the input whose name is the case id
    output_socket: str | None = None  # grand-challenge: the output to score
