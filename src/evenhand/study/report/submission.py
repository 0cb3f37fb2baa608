"""Is the submission ready?"""

from evenhand.core.part import Part
from evenhand.core.words import counted
from evenhand.pages.blocks import Section, Table

_SHOWN = 20

_FILES = {"problems.csv": "What is wrong with the submission."}


def build(part: Part) -> Section:
    problems, cases = part.tables["problems"], counted(part.facts["cases"], "case")
    if problems.is_empty():
        return Section(
            "Is the submission ready?",
            [f"The submission has {cases}, and fits the layout."],
            [],
            files=_FILES,
        )
    answers = [f"The submission has {cases} and {counted(problems.height, 'problem')}."]
    answers += [f"{file}: {detail}" if file else detail for file, _, detail in problems.rows()[:_SHOWN]]
    if problems.height > _SHOWN:
        answers.append(f"problems.csv lists {problems.height - _SHOWN:,} more.")
    table = Table(
        "problems", "Problems", problems, {"file": "File", "problem": "Problem", "detail": "Detail"}
    )
    return Section("Is the submission ready?", answers, [table], files=_FILES)
