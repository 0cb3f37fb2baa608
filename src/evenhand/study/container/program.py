"""What runs on the platform: one submission in, the platform's result files out."""

import json
import math
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.words import counted
from evenhand.files.disk import visible_files
from evenhand.files.documents import read_document, validated
from evenhand.files.folder import write_atomically
from evenhand.files.tabular import TABLE_SUFFIXES
from evenhand.inputs.platforms.grand_challenge import OWN_MARK, lists_jobs
from evenhand.metrics.loading import named_by
from evenhand.results.arguments import step_arguments
from evenhand.scoring.running import TRANSIENT
from evenhand.scoring.tasks import TASKS
from evenhand.scoring.verb import score
from evenhand.study.container.jobs import linked_outputs, output_table
from evenhand.study.container.leaderboard import leaderboard_means
from evenhand.study.container.settings import EvaluationSettings, ForParticipants
from evenhand.study.container.templating import rendered
from evenhand.version import __version__

_TEAM = "submission"
# grand-challenge shows participants the last line alone, and other messages may name the hidden cases.
_LAST_LINE = (
    "The submission could not be scored. Check that it has a file or a row for each case, named and formatted "
    "as the challenge asks. The organisers can see the reason in the log."
)


def main(settings_path: Path, submission: Path, references: Path, output: Path) -> int:
    try:
        settings = validated(EvaluationSettings, read_document(settings_path), str(settings_path))
        supplied = {"references": references, "predictions": submission}
        # The program holds no code but evenhand's, so its settings can name none.
        with (
            tempfile.TemporaryDirectory() as scratch,
            named_by(settings_path, settings_path.parent, allow_code=False),
        ):
            tables = _scored(
                settings, step_arguments(score, settings.score, supplied, settings_path), Path(scratch)
            )
        for name, text in _result_files(settings, tables).items():
            write_atomically(output / name, text.encode())
    except (InputError, OSError) as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        if not isinstance(error, ForParticipants):
            print(_LAST_LINE, file=sys.stderr)
        return 2
    except Exception:
        traceback.print_exc()
        print(_LAST_LINE, file=sys.stderr)
        return 1
    return 0


def _scored(
    settings: EvaluationSettings, arguments: dict[str, Any], scratch: Path
) -> dict[str, pl.DataFrame]:
    submission, references = arguments.pop("predictions"), arguments.pop("references")
    listing = submission / "predictions.json"
    has_jobs = listing.is_file() and ((jobs := read_document(listing)) == [] or lists_jobs(jobs))
    if (task := TASKS.get(arguments.get("task", ""))) and not task.prepare:
        given = output_table(listing, settings) if has_jobs else _only_table(submission, "The submission")
        tables = score(_only_table(references, "The ground truth"), given, **arguments).tables
        if tables["scores"]["team"].n_unique() > 1:
            raise ForParticipants("The submission holds several models' predictions. Submit those of one.")
        if "task" in tables["scores"].columns:
            raise ForParticipants(
                "The ground truth holds several tasks or parts. Give each phase its own table."
            )
    else:
        (linked := scratch / "linked").mkdir()
        (nobody := scratch / "nobody").mkdir()
        # Beside a team that submits nothing, a rightly empty mask gets a score. So every submission is
        # averaged over the same cases, and a false structure costs.
        teams = {
            _TEAM: linked_outputs(listing, settings, linked) if has_jobs else submission,
            "nobody": nobody,
        }
        made = score(_unwrapped(references), teams, **arguments).tables
        tables = {name: made[name].filter(team=_TEAM) for name in ("scores", "means", "problems")}
    if crashed := tables["problems"].filter(pl.col("problem").is_in(TRANSIENT)).height:
        raise ForParticipants(
            f"The evaluation ran out of memory on {counted(crashed, 'case')}. Tell the organisers."
        )
    if "region" not in tables["scores"].columns:
        tables["scores"] = tables["scores"].with_columns(region=pl.lit(""))
    return tables


def _result_files(settings: EvaluationSettings, tables: dict[str, pl.DataFrame]) -> dict[str, str]:
    means = leaderboard_means(tables["means"], tables["scores"], settings.penalties)
    results: dict[tuple[str, str], dict[str, Any]] = {}
    for case, region, metric, value in (
        tables["scores"].select("case", "region", "metric", "value").iter_rows()
    ):
        entry = results.setdefault((case, region), {"case": case} | ({"region": region} if region else {}))
        # As text, since grand-challenge would store an infinity as null.
        entry[metric] = value if value is None or math.isfinite(value) else str(value)
    problems = tables["problems"].select("case", "problem", "detail").to_dicts()
    document = {
        OWN_MARK: __version__,
        "aggregates": means,
        "problems": problems,
        "results": list(results.values()),
    }
    files = {"metrics.json": json.dumps(document, indent=1, allow_nan=False)}
    if settings.platform == "codabench":
        files["detailed_results.html"] = rendered("detailed_results.html", means=means, problems=problems)
        files["scores.json"] = json.dumps(means, indent=1, allow_nan=False)
    return files


def _only_table(folder: Path, owner: str) -> Path:
    tables = [path for path in visible_files(folder) if path.name.lower().endswith(TABLE_SUFFIXES)]
    if len(tables) != 1:
        raise ForParticipants(
            f"{owner} holds {counted(len(tables), 'table')}. It needs one CSV file, with a row for each case."
        )
    return tables[0]


def _unwrapped(folder: Path) -> Path:
    """Packing a folder rather than its files adds a level."""
    files = visible_files(folder)
    tops = {path.relative_to(folder).parts[0] for path in files}
    return _unwrapped(inner) if len(tops) == 1 and (inner := folder / tops.pop()).is_dir() else folder
