"""`evenhand extract`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from evenhand.terminal.options import DEFAULT_OUTPUT, Output, named_texts

_MODEL = Parameter(group="Language model")


def extract(
    reports: list[Path],
    /,
    *,
    attributes: Path | None = None,
    review: list[Path] | None = None,
    labels: Path | None = None,
    column: list[str] | None = None,
    endpoint: Annotated[str | None, _MODEL] = None,
    model: Annotated[str | None, _MODEL] = None,
    allow_remote: Annotated[bool, _MODEL] = False,
    prefer: Annotated[Literal["rules", "model"], _MODEL] = "rules",
    workers: Annotated[int, _MODEL] = 4,
    timeout: Annotated[float, _MODEL] = 300,
    context: Annotated[int, _MODEL] = 4096,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Read case attributes from reports and image headers.

    Parameters
    ----------
    reports
        Tables with the columns case and text, JSON Lines or FHIR files, or folders of text, DICOM or NIfTI files.
    attributes
        A YAML file of your own attributes.
    review
        A review sheet with corrections. Repeat for each round.
    labels
        A table of true values, to measure precision and recall.
    column
        case=NAME or text=NAME: which column holds the ids or the reports.
    endpoint
        An OpenAI-compatible server, such as `http://127.0.0.1:8080/v1`. A key is read from `EVENHAND_API_KEY`.
    model
        The model's name on that server.
    allow_remote
        Let the reports go to an endpoint that is not on this machine.
    prefer
        Whose value is kept where the rules and the model disagree.
    workers
        How many requests to send at once.
    timeout
        Seconds to wait for one reply.
    context
        The tokens that the server allows for one request. Longer reports are split.
    """
    from evenhand.extraction.verb import extract as extract_verb
    from evenhand.files.folder import PRIVATE_FOLDER

    output.deliver(
        lambda: extract_verb(
            reports,
            endpoint=endpoint,
            model=model,
            allow_remote=allow_remote,
            prefer=prefer,
            attributes=attributes,
            review=review or (),
            labels=labels,
            columns=named_texts("--column", column or ()),
            workers=workers,
            timeout=timeout,
            context=context,
            cache=output.out / PRIVATE_FOLDER / "cache" if endpoint else None,
        )
    )
