"""The study file: the inputs of one report, and the settings of each part."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from evenhand.core.errors import InputError
from evenhand.files.documents import read_document, validated

STUDY_VERSION = 1


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_section(value: Any) -> Any:
    return {} if value is True else value


Names = Annotated[list[str], BeforeValidator(as_list)]
# The arguments of a verb; false leaves the part out.
Step = Annotated[dict[str, Any] | Literal[False] | None, BeforeValidator(_as_section)]


class Study(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    version: Literal[1] = 1
    title: str | None = None
    seed: int = Field(default=0, ge=0)

    scores: Names = []
    cases: Names = []
    card: Names = []

    # Shared by ranking and subgroups.
    truth: str | None = None
    threshold: float | None = None
    positive: str | None = None
    metrics: dict[str, str] | None = None
    penalties: dict[str, float] | None = None
    only: Names | None = None
    regions: Names | None = None
    ignore: Names | None = None
    columns: dict[str, str] | None = None
    missing: Literal["worst", "drop", "error"] | None = None
    cluster: str | None = None

    score: Step = None
    extract: Step = None
    rank: Step = None
    subgroups: Step = None
    audit: Step = None
    survey: Step = None


SHARED_FIELDS = {
    *("truth", "threshold", "positive", "metrics", "penalties", "only", "regions", "ignore", "columns"),
    *("missing", "cluster"),
}


def read_study(path: Path) -> Study:
    document = read_document(path)
    if isinstance(document, dict):
        document = without_blanks(document)
        if isinstance(document.get("version"), int) and document["version"] > STUDY_VERSION:
            raise InputError(
                f"{path} is a study of version {document['version']}. Upgrade evenhand to read it."
            )
    return validated(Study, document, str(path))


def without_blanks(fields: dict[Any, Any]) -> dict[str, Any]:
    """Read field names in any letter case or as flags are spelt, and an empty field as one left out."""
    return {
        str(name).strip().lower().replace("-", "_"): value
        for name, value in fields.items()
        if value is not None
    }
