"""grand-challenge's `predictions.json`, which lists the jobs of one submission."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from evenhand.core.errors import InputError
from evenhand.files.documents import read_document, validated
from evenhand.inputs.platforms.grand_challenge import lists_jobs


class _Socket(BaseModel):
    slug: str
    relative_path: str = ""
    kind: str = ""


class _Image(BaseModel):
    name: str


class JobValue(BaseModel):
    socket: _Socket = Field(
        validation_alias=AliasChoices("socket", "interface")
    )  # the second is the older name
    image: _Image | None = None
    file: str | None = None
    value: Any = None

    @property
    def name(self) -> str:
        return PurePosixPath(self.image.name if self.image else (self.file or "").partition("?")[0]).name

    @property
    def is_json(self) -> bool:
        """A small value stands in the job's record, and a large one in a file."""
        return not self.name or self.socket.relative_path.endswith(".json")


class ListedJob(BaseModel):
    pk: str
    inputs: list[JobValue]
    outputs: list[JobValue]
    status: str = "Succeeded"


class Jobs(BaseModel):
    jobs: list[ListedJob]


def listed_jobs(folder: Path) -> list[ListedJob]:
    """Empty unless the folder is a submission as the platform hands it to an evaluation."""
    listing = folder / "predictions.json"
    if not (listing.is_file() and any(path.is_dir() for path in folder.iterdir())):
        return []
    document = read_document(listing)
    return validated(Jobs, {"jobs": document}, str(listing)).jobs if lists_jobs(document) else []


def job_files(folder: Path, jobs: list[ListedJob]) -> Iterator[tuple[str, Path]]:
    """The name of each job's image, and its output. A job that failed has none."""
    for job in jobs:
        names = [value.name for value in job.inputs if value.image]
        if job.status != "Succeeded" or not job.outputs:
            continue
        path = folder / job.pk / "output" / job.outputs[0].socket.relative_path
        if len(names) != 1 or len(job.outputs) > 1 or not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{folder / 'predictions.json'}: the job {job.pk} must have one image, and one output in its folder. "
                "Otherwise name each file after its case."
            )
        yield names[0], path
