"""What `audit` and `draft` return."""

from typing import Any

from evenhand.files.documents import parse_yaml
from evenhand.results.result import Result, TableAttribute


class Audit(Result):
    """What the audit found in each card, and in the cases table if one was given.

    >>> result = evenhand.audit({"name": "Liver", "licences": "CC BY-NC 4.0"})
    >>> result.reuse.filter(answer="no")["question"].to_list()
    ['May I sell a model trained on it?']
    """

    summary = TableAttribute("Each card's stars, licence, counts of findings, and whether it `passed`.")
    findings = TableAttribute("Each problem: its rule, level, evidence, fix and any waiver.")
    stars = TableAttribute("The five parts of each card's reusability grade, with the reasons.")
    reuse = TableAttribute("Whether users may train on, sell from, share or merge the data, and why.")
    documentation = TableAttribute("Whether each item of the checklist is reported, and what to add.")
    design = TableAttribute(
        "The metrics, the ranking and the rule for missing cases, with a protocol's pitfalls."
    )
    skipped = TableAttribute("Only if some files could not be read: each with its problem.")
    origins = TableAttribute("The countries of origin, with their shares of the world's population.")
    checks = TableAttribute("With `cases`: each figure that the card states, beside that of the table.")
    composition = TableAttribute("With `cases`: the number and share of cases in each group.")
    population = TableAttribute("With `population`: each group's share beside the population's, tested.")
    shift = TableAttribute("With both splits: each group's share of training and of test cases, tested.")
    overlap = TableAttribute("Only if some patients are in several splits: their cases.")


class Draft(Result):
    """Cards drafted from documents, with the words behind each value. `save` writes the cards.

    >>> from pathlib import Path
    >>> _ = Path("README.md").write_text("# Liver\\n\\nModality: CT")
    >>> evenhand.draft("README.md").evidence.select("field", "value", "place").rows()
    [('name', 'Liver', 'line 1'), ('task.modalities', 'CT', 'line 3')]
    """

    drafts = TableAttribute("Each card's licence, how many of its fields are filled, and its file.")
    evidence = TableAttribute("Each value with its quotation, file and place, and whether it was used.")
    not_found = TableAttribute("The fields that are left for a person to look for.")
    skipped = TableAttribute("Only if some files could not be read: each with its problem.")

    def _as_argument(self, name: str) -> Any:
        files = {path: data for part in self._parts for path, data in part.files.items()}
        if name != "cards" or not files:
            return super()._as_argument(name)
        return [parse_yaml(data.decode(), path) for path, data in files.items()]
