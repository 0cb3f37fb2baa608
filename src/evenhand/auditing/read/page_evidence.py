"""What is certain in a README, a web page, a paper or a licence file: its terms, and fields beside their labels."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from evenhand.auditing import clauses, vocabulary
from evenhand.auditing.drafts import QuotedValue
from evenhand.auditing.licence_names import identify
from evenhand.auditing.licences import LIMITS
from evenhand.auditing.short_answers import (
    Parser,
    as_address,
    as_countries,
    as_short_text,
    as_split_sizes,
    as_terms,
    is_blank,
)
from evenhand.auditing.stated_terms import stated_terms
from evenhand.auditing.terms import licences_by_subject, read_terms
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import name_key, shortened
from evenhand.files.prose import CELL_BREAK, Passage, Prose

TERMS_FILE = re.compile(r"(?i)licen[cs]e|copying|terms|agreement|\bdua\b")
_LONGEST_TERMS = 50_000

# Each pattern matches a whole label, as `name_key` gives it.
_LABELS: dict[str, Parser] = {
    r"(official|main|challenge|project)?(website|homepage|webpage)": as_address("challenge.website"),
    r"(data(set)?)?download(link|url|address)?": as_address("access.url"),
    r"(data(set)?)?releasedate": as_short_text("data.release_date"),
    r"(imag(e|ing))?modalit(y|ies)": as_terms("task.modalities", vocabulary.MODALITIES),
    r"(task|problem)(types?|categor(y|ies))": as_terms("task.problems", vocabulary.PROBLEMS),
    r"(anatomical|body)(area|region|part)s?": as_terms("task.body_regions", vocabulary.BODY_REGIONS),
    r"countr(y|ies)(oforigin)?": as_countries,
    r"(numberof)?(centres|centers|sites|hospitals)": as_short_text("data.centres"),
    r"(numberof)?patients": as_short_text("data.patients"),
    r"(numberof)?annotators": as_short_text("annotation.annotators"),
    r"(data(set)?)(volume|size|splits?)|splits?|(numberof)?cases": as_split_sizes,
    **{
        rf"(numberof)?{words}(cases|scans|images)": as_short_text(f"splits.{split}")
        for split, words in (
            ("training", "train(ing)?"),
            ("validation", "validation"),
            ("test", "test(ing)?"),
        )
    },
}


def without_instructions(prose: Prose) -> Prose:
    """A paragraph is cut where it starts to tell a machine what to answer. On a PDF's page, that sentence is.

    A limit is always kept, so that an instruction cannot hide one.
    """
    passages = []
    for passage in prose.passages:
        parts = re.split(r"(?<=[.!?])(?=\s)", passage.text)
        if marked := [
            at for at, part in enumerate(parts) if clauses.addresses_a_machine(" ".join(part.split()))
        ]:
            why = "it tells a machine what to answer"
            record_reading(prose.source, f"a passage, {passage.place}", NOT_USED, why, decisive=True)
            rest = [part for at, part in enumerate(parts) if at > marked[0] and at not in marked]
            kept = [
                *parts[: marked[0]],
                *(rest if passage.place.startswith("page") else filter(_limits, rest)),
            ]
            passage = replace(passage, text="".join(kept).strip(), links=())
        passages += [passage] if passage.text else []
    return Prose(prose.source, tuple(passages))


def _limits(sentence: str) -> bool:
    parsed = read_terms(sentence)
    return not parsed.licences and bool(parsed.unread or LIMITS.intersection(parsed.restrictions))


def page_evidence(prose: Prose, path: Path, file: str) -> Iterator[QuotedValue]:
    if TERMS_FILE.search(path.stem) and read_terms(prose.text).is_full_text:
        return
    about = " ".join(Path(file).with_suffix("").parts)
    for term in stated_terms(prose.passages, about):
        entry = {"source": file, "licence": [licence.name for licence in term.licences], "terms": term.text}
        yield QuotedValue("licences", entry, term.text, file, term.place, "terms")
    title = next((passage for passage in prose.passages if passage.is_heading), None)
    if title and not TERMS_FILE.search(path.stem) and title in prose.passages[:3]:
        yield QuotedValue("name", shortened(title.text, 150), title.text, file, title.place, "title")
    for label, answer, passage in _labelled(prose):
        parse = next(
            (parse for words, parse in _LABELS.items() if re.fullmatch(words, name_key(label))), None
        )
        for field, value in parse(answer).items() if parse and not is_blank(answer) else ():
            yield QuotedValue(
                field, value, shortened(f"{label}: {answer}", 300), file, passage.place, "label"
            )


def licence_file_evidence(prose: Prose, path: Path, file: str, others: list[Prose]) -> Iterator[QuotedValue]:
    """A repository's licence is its code's, unless it is one for data and no other document gives it away."""
    parsed = read_terms(prose.text)
    if not TERMS_FILE.search(path.stem) or not prose.passages:
        return
    names = [licence.name for licence in parsed.licences]
    subject = clauses.subject_of(re.sub(r"[\W_]+", " ", file))
    of_others = [
        (licence, subject)
        for other in others
        for sentence in clauses.sentences(other.text)
        for licence, subject in licences_by_subject(sentence)
        if any(map(licence.matches, parsed.licences))
    ]
    subjects = {subject} - {None} or {said for _, said in of_others}
    is_software = any(licence.kind == "software" for licence in parsed.licences)
    first = prose.passages[0]
    quote = shortened(" ".join(first.text.split()), 300)
    if parsed.is_full_text and names:
        added = "\n\n".join(dict.fromkeys(parsed.restrictions.values()))
        status = "rejected: it is taken for the licence of the code"
        found = QuotedValue(
            "licences", {"source": file, "licence": names, "terms": added}, quote, file, first.place, "terms"
        )
        is_of_data = "data" in subjects or not (is_software or "other" in subjects)
        yield found if is_of_data else replace(found, status=status)
    elif parsed.is_full_text and subject != "other":
        entry = {
            "source": file,
            "licence": [] if identify(quote) else ["custom"],
            "terms": prose.text[:_LONGEST_TERMS],
        }
        yield QuotedValue("licences", entry, quote, file, first.place, "terms")


def _labelled(prose: Prose) -> Iterator[tuple[str, str, Passage]]:
    """From lines of the form "label: answer", rows of two cells, and tables that have a single row of answers."""
    rows = [passage.text.split(CELL_BREAK) for passage in prose.passages]
    for at, (passage, cells) in enumerate(zip(prose.passages, rows, strict=True)):
        around = [len(rows[near]) if 0 <= near < len(rows) else 0 for near in (at - 2, at - 1, at + 1)]
        if len(cells) > 2 and around[1] == len(cells) and max(around[0], around[2]) < 2:
            yield from ((label, answer, passage) for label, answer in zip(rows[at - 1], cells, strict=True))
        elif len(cells) <= 2:
            lines = passage.text.replace(CELL_BREAK, ": ").splitlines()
            only_link = passage.links[0] if len(passage.links) == len(lines) == 1 else ""
            for line in lines:
                label, _, answer = line.partition(":")
                if (
                    only_link
                    and re.search(r"(?i)site|page|download", label)
                    and not clauses.ADDRESS.search(answer)
                ):
                    answer += f" {only_link}"
                yield label.strip(), answer.strip(), passage
