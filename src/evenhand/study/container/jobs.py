"""grand-challenge's `predictions.json` to a folder, or a table, of one team's predictions."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from evenhand.core.errors import InputError, suggest
from evenhand.core.words import quoted
from evenhand.files.disk import visible_files
from evenhand.files.documents import read_document, validated
from evenhand.inputs.platforms.job_list import Jobs, JobValue
from evenhand.inputs.platforms.tool_scores import IMAGE_SUFFIX
from evenhand.study.container.settings import SETTINGS_FILE, EvaluationSettings, ForParticipants


def linked_outputs(listing: Path, settings: EvaluationSettings, folder: Path) -> Path:
    """Link each job's output into `folder`, under the name of its case."""
    for case, (path, _) in _outputs(listing, settings, files=True).items():
        found = visible_files(path) if path.is_dir() else [path] if path.exists() else []
        if len(found) == 1:  # else the case counts as missing
            suffix = match[0] if (match := IMAGE_SUFFIX.search(found[0].name)) else found[0].suffix
            (folder / f"{case}{suffix}").symlink_to(found[0].absolute())
    return folder


def output_table(listing: Path, settings: EvaluationSettings) -> pl.DataFrame:
    values = {}
    for case, (path, output) in _outputs(listing, settings, files=False).items():
        value = read_document(path) if path.is_file() else output.value
        if isinstance(value, list | dict):
            raise ForParticipants(
                f'The output "{output.socket.slug}" is not one number or label for each case.'
            )
        values[case] = value
    decimals = any(isinstance(value, float) for value in values.values())
    column = "probability" if decimals and settings.score.get("task") != "regression" else "prediction"
    texts = [None if value is None else str(value) for value in values.values()]
    return pl.DataFrame({"case": list(values), column: texts}, dict.fromkeys(("case", column), pl.String))


def _outputs(listing: Path, settings: EvaluationSettings, *, files: bool) -> dict[str, tuple[Path, JobValue]]:
    listed = validated(Jobs, {"jobs": read_document(listing)}, str(listing)).jobs
    jobs = [job for job in listed if job.status == "Succeeded"]
    if not jobs:
        raise ForParticipants("None of the algorithm's jobs succeeded, so there is nothing to score.")
    named = sorted({value.socket.slug for job in jobs for value in job.inputs if value.name})
    input_socket = _chosen("input_socket", settings.input_socket, named, named[:1])
    outputs = [value for job in jobs for value in job.outputs]
    fitting = [value for value in outputs if value.is_json != files] or outputs
    masks = [value for value in fitting if value.socket.kind == "Segmentation"]
    likely = masks if masks and settings.score.get("task") in (None, "segmentation") else fitting
    output_socket = _chosen("output_socket", settings.output_socket, _slugs(outputs), _slugs(likely))
    found: dict[str, tuple[Path, JobValue]] = {}
    for job in jobs:
        names = [value.name for value in job.inputs if value.socket.slug == input_socket]
        chosen = [value for value in job.outputs if value.socket.slug == output_socket]
        if not (names and chosen):
            continue
        case = IMAGE_SUFFIX.sub("", names[0])
        if case in found:
            raise InputError(
                f'Two jobs have the input "{names[0]}". Give each case\'s image a name of its own in the archive, '
                f"or set input_socket in {SETTINGS_FILE} to one of {quoted(named, last='or')}."
            )
        found[case] = listing.parent / job.pk / "output" / chosen[0].socket.relative_path, chosen[0]
    return found


def _slugs(values: Sequence[JobValue]) -> list[str]:
    return sorted({value.socket.slug for value in values})


def _chosen(setting: str, given: str | None, sockets: Sequence[str], likely: Sequence[str]) -> str:
    if given and given not in sockets:
        raise InputError(
            f'{SETTINGS_FILE}, {setting}: no job has the socket "{given}". {suggest(given, sockets)}'
        )
    if not given and len(likely) != 1:
        raise InputError(
            f"Set {setting} in {SETTINGS_FILE}. {suggest('', sockets) or 'The jobs have none that fits.'}"
        )
    return given or likely[0]
