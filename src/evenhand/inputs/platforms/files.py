"""Pick the platforms' files out of what was given, and pass over those that only repeat them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import quoted
from evenhand.files.archives import Member
from evenhand.files.grid import Grid
from evenhand.files.sources import Table
from evenhand.inputs.platforms.brats import CSV_TOOL, JSON_TOOL, read_brats_table
from evenhand.inputs.platforms.documents import DOCUMENT_SUFFIXES, NoScores, read_tool_document
from evenhand.inputs.platforms.joining import tool_score_columns
from evenhand.inputs.platforms.medperf import is_medperf_copy
from evenhand.inputs.platforms.monai import is_monai_aggregate, read_monai, refuse_monai_aggregate
from evenhand.inputs.platforms.nnunet import is_gathered
from evenhand.inputs.platforms.teams import team_path, telling_part
from evenhand.inputs.platforms.tool_scores import AveragesAlone, ToolScores
from evenhand.inputs.score_layout import ScoreColumn, TableOptions


class PlatformFiles:
    """Collects every team's file, since a team's name and a blank's meaning depend on the other teams'."""

    def __init__(self, options: TableOptions, notes: list[str]) -> None:
        self._options, self._notes = options, notes
        self._found: list[tuple[Path, ToolScores]] = []

    def take_documents(self, given: Sequence[Table]) -> list[Table]:
        """Read the JSON and YAML files, and return the tables that are left."""
        beside: dict[Path, list[str]] = defaultdict(list)
        for file in given:
            if isinstance(file, Member):
                beside[file.place.parent].append(file.place.name)
        tables: list[Table] = []
        passed: list[tuple[Member, InputError | None]] = []
        for file in given:
            if not isinstance(file, Member):
                tables.append(file)
            elif any(
                copy(file.place.name, beside[file.place.parent])
                for copy in (is_monai_aggregate, is_medperf_copy)
            ):
                passed.append((file, None))
            elif file.place.suffix.lower() not in DOCUMENT_SUFFIXES:
                refuse_monai_aggregate(file)
                tables.append(file)
            else:
                try:
                    self._found.append((file.place, read_tool_document(file, self._options)))
                except (AveragesAlone, NoScores) as error:
                    passed.append((file, error))
        self._pass_over(passed, tables)
        return tables

    def take_table(self, table: Table, grid: Grid) -> bool:
        """Keep the table if a platform wrote it."""
        if not isinstance(table, Member) or grid.sheet or self._options.columns.keys() - {"case"}:
            return False
        file = read_brats_table(grid) or read_monai(grid, table.place.name, self._options.book)
        if file:
            self._found.append((table.place, file))
        return file is not None

    def score_columns(self) -> list[ScoreColumn]:
        kept = []
        originals = {team_path(place, None) for place, _ in self._found if not is_gathered(place)}
        for place, file in self._found:
            if file.tool == JSON_TOOL and self._has_csv_of(place):
                self._notes.append(f"{file.source}: did not read it, as the CSV beside it is made from it.")
                record_reading(file.source, "file", NOT_USED, "the CSV beside it is made from it")
            elif is_gathered(place) and team_path(place, None) in originals:
                self._notes.append(f"{file.source}: did not read it, as the folds have the same cases.")
                record_reading(file.source, "file", NOT_USED, "the folds have the same cases")
            else:
                kept.append((place, file))
        return tool_score_columns(kept, self._options, self._notes)

    def _has_csv_of(self, json: Path) -> bool:
        near = [(place, file.tool) for place, file in self._found if place.parent == json.parent]
        own_folder = len(near) == 2 < len(self._found)
        return any(
            tool == CSV_TOOL and (own_folder or telling_part(place.stem) == telling_part(json.stem))
            for place, tool in near
        )

    def _pass_over(self, passed: list[tuple[Member, InputError | None]], tables: list[Table]) -> None:
        """Aggregates may lie beside a team's scores. Where they stand in their place, a team would vanish."""
        documents = [place for place, _ in self._found]
        read = [*documents, *(table.place for table in tables if isinstance(table, Member))]
        errors = sorted(
            (error for _, error in passed if error), key=lambda error: isinstance(error, NoScores)
        )
        if errors and not (documents or tables):
            raise errors[0]
        for file, error in passed:
            near = [place for place in read if place.is_relative_to(file.place.parent)]
            name = telling_part(file.place.stem)
            a_teams_own = not near or (
                name not in ("", "postprocessing")
                and any(place.parent == file.place.parent for place in documents)
                and not any(telling_part(place.stem) in (name, "") for place in near)
            )
            if error and (file.named or (isinstance(error, AveragesAlone) and a_teams_own)):
                raise error
        for file, _ in passed:
            record_reading(file.source, "file", NOT_USED, "it has no further scores of single cases")
        if passed:
            names = quoted((file.source for file, _ in passed), most=3)
            self._notes.append(f"Found no further scores of single cases in {names}.")
