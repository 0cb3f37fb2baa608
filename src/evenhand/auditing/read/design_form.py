"""MICCAI's structured design document, the form of the BIAS guideline (Maier-Hein et al. 2020)."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from evenhand.auditing import vocabulary
from evenhand.auditing.clauses import ADDRESS
from evenhand.auditing.drafts import QuotedValue
from evenhand.auditing.licences import LIMITS
from evenhand.auditing.short_answers import (
    Parser,
    Values,
    as_address,
    as_countries,
    as_short_text,
    as_split_sizes,
    as_terms,
    as_text,
    is_blank,
)
from evenhand.auditing.terms import read_terms
from evenhand.core.words import shortened
from evenhand.files.prose import CELL_BREAK, Passage, Prose

_LONGEST_ANSWER = 12_000
_FEWEST_QUESTIONS = 4  # of those below, for a document to count as the form
_LICENCES_AS_EXAMPLES = 6
_TASK = re.compile(r"(?m)^TASK(?: \d+)?: *(.+(?:\n(?!SUMMARY$).+){0,3})\nSUMMARY$")
# The guideline's own Word file numbers its items, and heads its parts in capitals.
_ITEM = r"(?:(?:CHALLENGE|MISSION|ASSESSMENT) [A-Z ]+\n)?Item \d+: "
_PROMPT = r"^Click (?:or tap )?here to enter text\W*$"  # which stays in a PDF made from that file
_FURNITURE = re.compile(
    r"Page \d+ of \d+|Biomedical Image Analysis ChallengeS \(BIAS\) Initiative|^Created at \d{4}-\S+ \(.*\)$|"
    + _PROMPT
)


@dataclass(frozen=True)
class FormQuestion:
    """In these patterns a space stands for any white space, and … for the rest of the printed question."""

    label: str
    question: str
    following: str  # how the line after the answer starts
    parse: Parser | None = None  # None where only a model can read the answer


@dataclass(frozen=True)
class FormTask:
    evidence: list[QuotedValue]
    answers: Prose  # without the form's own words, whose examples name licences and organs


def _terms(answer: str) -> Values:
    parsed = read_terms(answer)
    names = [licence.name for licence in parsed.licences]
    if (
        len(names) >= _LICENCES_AS_EXAMPLES
    ):  # a form of another year, whose examples were taken for the answer
        return {}
    # A name alone would make a limit in the same answer look like a broken promise.
    is_plain = len(names) == 1 and LIMITS.intersection(parsed.restrictions) <= parsed.licences[0].terms
    values: Values = {"promised_licence": names[0]} if is_plain else {}
    return values | {"licences": {"source": "design document", "licence": names, "terms": answer}}


def _text_or_none(field: str) -> Parser:
    """An answer such as "None" says that there is no such information, which reports the item."""
    return lambda answer: as_text(field)(answer if len(answer) > 4 else f'The form says "{answer}".')


_PART = r"[a-h]\) "
_OF_THE_CHALLENGE = (
    FormQuestion("Title", "Use the title to convey…mission.", f"Challenge acronym|{_PART}Prefer",
        as_text("challenge.name")),
    FormQuestion("Year", "(?m:^)Year\n(?:The challenge will take place in \\W*)?",
        "[A-Z]", as_short_text("challenge.year")),
)  # fmt: skip
_OF_EACH_TASK = (
    FormQuestion("Abstract", "Provide a summary of the challenge purpose…impact of the challenge.",
        "(?:Challenge k|K)eywords", as_text("description")),
    FormQuestion("Event", "Report the event…any\\).", f"{_PART}Report", as_short_text("challenge.venue")),
    FormQuestion("Website", "Provide the URL for the challenge website…any\\).", "Participation policies",
        as_address("challenge.website")),
    FormQuestion("Awards", "Define the award policy…prizes.", f"{_PART}Define"),
    FormQuestion("Ethics approval", "Indicate whether ethics approval is necessary…available\\).",
        "Data usage agreement", _text_or_none("ethics.approval")),
    FormQuestion("Data usage agreement",
        "Clarify how the data can be used…license applied.(?: Examples:…NonCommercial- ?NoDerivs\\))?"
        "(?: Please note that the data license…in the proposal.)?", "Code availability", _terms),
    FormQuestion("Task category", "State the task category\\(ies\\).?(?: Examples:…Tracking)?", "Cohorts",
        as_terms("task.problems", vocabulary.PROBLEMS)),
    FormQuestion("Challenge cohort", "Describe the challenge cohort…was acquired.", "Imaging modalit",
        as_text("cohort.population")),
    FormQuestion("Imaging technique", "Specify the imaging technique…challenge.", "Context information",
        as_terms("task.modalities", vocabulary.MODALITIES)),
    FormQuestion("Information on the images", "directly to the image data…volume\\).", f"{_PART}\\W*to the patient",
        _text_or_none("data.metadata")),
    FormQuestion("Information on the patient", "to the patient in general…history\\).", "Target entit",
        _text_or_none("cohort.clinical_information")),
    FormQuestion("Data origin", "Describe the data origin…challenge cohort.", f"{_PART}Describe the algorithm",
        as_terms("task.body_regions", vocabulary.BODY_REGIONS)),
    FormQuestion("Devices", "Specify the device\\(s\\) used…setting\\).", f"{_PART}Describe relevant",
        as_text("data.device_models")),
    FormQuestion("Centres", "Specify the center\\(s\\)…specify why.", f"{_PART}Describe relevant", as_countries),
    FormQuestion("Numbers of cases", "State the total number of training…test cases.",
        f"{_PART}(?:How much|Explain why)", as_split_sizes),
    FormQuestion("Reasons for the split", "Explain why a total number of cases…was chosen.", f"{_PART}Mention",
        lambda answer: as_text("splits.method")(f"partial: {answer}")),
    FormQuestion("Annotation", "Describe the method for determining the reference…number of annotators.",
        f"{_PART}Provide the instructions"),
    FormQuestion("Annotators' instructions", "Provide the instructions given to the annotators…annotation protocol.",
        f"{_PART}Provide details", as_text("annotation.protocol")),
    FormQuestion("Annotators", "Provide details on the subject\\(s\\)/algorithm…if necessary.",
        f"{_PART}Describe the method"),
    FormQuestion("Pre-processing", "Describe the method\\(s\\) used for pre- ?processing…if necessary.",
        "Sources of error"),
    FormQuestion("Errors of annotation", "Describe the most relevant possible error sources…if necessary.",
        f"{_PART}In an analogous"),
    FormQuestion("Metrics", "Define the metric\\(s\\) to assess…any\\).(?:…\\(AUC\\))??(?!\\W*Example)",
        f"{_PART}Justify", as_text("design.metrics")),
    FormQuestion("Ranking", "Describe the method used to compute a performance rank…score/ ?ranking."
        "(?: Ideally,…code.)?", f"{_PART}Describe the method", as_text("design.ranking")),
    FormQuestion("Missing results", "Describe the method\\(s\\) used to manage submissions…test cases.",
        f"{_PART}Justify", _text_or_none("design.missing_cases")),
)  # fmt: skip


def form_tasks(prose: Prose, file: str) -> list[FormTask]:
    """What the form says of each of its tasks; nothing if the document is not this form."""
    page = _Lines(prose)
    tasks = list(_TASK.finditer(page.text))
    bounds = [*(task.start() for task in tasks), len(page.text)] if tasks else [0, len(page.text)]
    shared = list(page.answers(_OF_THE_CHALLENGE, 0, bounds[0] or len(page.text)))
    found = []
    for number, (start, end) in enumerate(pairwise(bounds)):
        answers = list(page.answers(_OF_EACH_TASK, start, end))
        if len(answers) < _FEWEST_QUESTIONS:
            continue
        answers = [
            (question, answer) for question, answer in (*shared, *answers) if not is_blank(answer.text)
        ]
        evidence = [
            QuotedValue(field, value, shortened(answer.text, 1000), file, answer.place, "form")
            for question, answer in answers
            for field, value in (question.parse(answer.text) if question.parse else {}).items()
        ]
        title = next((item for item in evidence if item.field == "challenge.name"), None)
        if len(tasks) > 1 or (tasks and not title):
            task = " ".join(tasks[number][1].split())
            name = f"{title.value}: {task}" if title else task
            evidence.append(QuotedValue("name", name, task, file, page.place(start), "form"))
        elif title:
            evidence.append(replace(title, field="name"))
        passages = (replace(one, text=f"{question.label}: {one.text}") for question, one in answers)
        found.append(FormTask(evidence, Prose(prose.source, tuple(passages))))
    return found


class _Lines:
    """The document's lines, less the header and footer of each page."""

    def __init__(self, prose: Prose) -> None:
        pages = [passage for passage in prose.passages if passage.place.startswith("page")]
        repeats = Counter(line for page in pages for line in set(page.text.splitlines()))
        headers = {line for line, count in repeats.items() if count > 2 and count >= len(pages) - 1}
        lines = [
            (text, passage.place)
            for passage in prose.passages
            for line in passage.text.replace(CELL_BREAK, "\n").splitlines()
            if (line not in headers or passage is pages[0]) and (text := _FURNITURE.sub("", line).strip())
            if not is_blank(line) or line not in headers
        ]
        self.text = "\n".join(text for text, _ in lines)
        self._places = [place for _, place in lines]
        self._starts = list(accumulate((len(text) + 1 for text, _ in lines), initial=0))

    def place(self, offset: int) -> str:
        return self._places[min(bisect_right(self._starts, offset), len(self._places)) - 1]

    def answers(
        self, questions: tuple[FormQuestion, ...], start: int, end: int
    ) -> Iterator[tuple[FormQuestion, Passage]]:
        for question in questions:
            pattern = (
                question.question.replace(" ?", r"\s*").replace(" ", r"\s+").replace("…", r"[\s\S]{0,900}?")
            )
            if asked := re.compile(pattern).search(self.text, start, end):
                following = re.compile(rf"(?m)^(?:{question.following}|{_ITEM})")
                first = asked.end() + (question.label == "Year")
                if after := following.search(self.text, first, min(end, first + _LONGEST_ANSWER)):
                    text = _unwrapped(self.text[asked.end() : after.start()].strip())
                    place = self.place(asked.end() + 1)
                    place = f"{place}," if place.startswith(("page", "line")) else "under"
                    yield question, Passage(text, f'{place} "{question.label}"')


def _unwrapped(answer: str) -> str:
    """A PDF breaks a long address across lines."""
    return answer.replace("\n", "") if ADDRESS.match(answer) and " " not in answer else answer
