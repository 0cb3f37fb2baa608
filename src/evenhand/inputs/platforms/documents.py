"""Tell which tool wrote a JSON or YAML file."""

from typing import Any

from evenhand.core.errors import InputError
from evenhand.files.archives import Member
from evenhand.files.disk import to_utf8, too_large
from evenhand.files.documents import MAX_JSON_BYTES, MAX_YAML_BYTES, parse_json, parse_yaml
from evenhand.inputs.platforms.brats import read_brats_json
from evenhand.inputs.platforms.grand_challenge import lists_jobs, read_grand_challenge
from evenhand.inputs.platforms.medperf import read_medperf
from evenhand.inputs.platforms.nested import leaves, may_be_label, names_a_metric
from evenhand.inputs.platforms.nnunet import read_nnunet
from evenhand.inputs.platforms.tool_scores import AveragesAlone, ToolScores
from evenhand.inputs.score_layout import TableOptions

DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")


class NoScores(InputError):
    """A document about something else."""


def read_tool_document(member: Member, options: TableOptions) -> ToolScores:
    source = member.source
    document = parsed(member)
    if lists_jobs(document):
        raise NoScores(
            f"{source} is grand-challenge's list of jobs, which holds no scores. Name the metrics.json that the "
            'evaluation wrote, or write an evaluation with "evenhand container grand-challenge".'
        )
    if isinstance(document, dict) and "evenhand_version" in document:
        raise NoScores(f"{source} is a result of evenhand. Name the table of scores instead.")
    known = (
        read_nnunet(document, source)
        or read_brats_json(document, source)
        or read_grand_challenge(document, source, options)
    )
    if known:
        return known
    usual_name = member.place.stem.lower() in ("metrics", "results", "scores", "result-info")
    scored = usual_name or names_a_metric(document, source, options.book)
    if (scored or member.named) and (shaped := read_medperf(document, source, options)):
        return shaped
    if isinstance(document, dict) and (scored or "aggregates" in document):
        if any(may_be_label(key) for keys, _ in leaves(document, source) for key in keys):
            raise AveragesAlone(
                source, 'Small numbers were read as labels. If they are cases, put them under "cases".'
            )
        raise AveragesAlone(source)
    raise NoScores(
        f"{source} holds no scores case by case. Name a table of scores, or a result file of grand-challenge, "
        "nnU-Net, BraTS, MONAI or MedPerf."
    )


def parsed(member: Member) -> Any:
    data = to_utf8(member.read(), member.source)
    # Some benchmarks write JSON into results.yaml, and YAML would read its NaN and 1e-05 as text.
    is_json = member.place.suffix.lower() == ".json" or data.lstrip().startswith(b'{"')
    limit = MAX_JSON_BYTES if is_json else MAX_YAML_BYTES
    if len(data) > limit:
        raise too_large(member.source, limit)
    return (parse_json if is_json else parse_yaml)(data.decode(), member.source)
