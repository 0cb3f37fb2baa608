"""Documents, sorted into the challenges that they describe, and read into drafts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from evenhand.auditing.drafts import DraftedCard, QuotedValue, drafted_card
from evenhand.auditing.read.card_records import (
    MAX_RECORD_BYTES,
    is_hub_card,
    json_record,
    read_record,
    read_structured,
)
from evenhand.auditing.read.design_form import FormTask, form_tasks
from evenhand.auditing.read.model_evidence import model_evidence
from evenhand.auditing.read.page_evidence import (
    TERMS_FILE,
    licence_file_evidence,
    page_evidence,
    without_instructions,
)
from evenhand.auditing.read.record_evidence import record_evidence
from evenhand.auditing.records import ArchiveRecord
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import counted, listed
from evenhand.files.disk import read_text, visible_entries
from evenhand.files.prose import PROSE_SUFFIXES, Passage, Prose, read_prose
from evenhand.language.reader import Reader
from evenhand.runtime.progress import track

Grouping: TypeAlias = Literal["auto", "one", "each"]
MAX_DOCUMENTS = 5_000
RECORD_SUFFIXES = (".json", ".jsonld", ".yaml", ".yml", ".xml")

FRONT_PAGE = re.compile(r"(?i)readme|licen[cs]e|copying")
_FOLDERS_READ = re.compile(r"(?i)docs?|documents?|documentation|data(?:sets?)?|papers?|website")
_NOT_ON_THE_DATA = re.compile(
    r"(?i)requirements|cmakelists|changelog|contributing|code_of_conduct|third.party"
)


@dataclass
class ChallengeDocument:
    path: Path
    prose: Prose  # of a record, its description
    record: ArchiveRecord | None = None


@dataclass
class Drafting:
    """What came of some documents."""

    drafts: list[DraftedCard] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # by file or folder
    documents: int = 0


@dataclass
class _Task:
    source: Path
    evidence: list[QuotedValue]
    texts: list[tuple[Prose, str]]  # for a model, each with its file's name


def is_prose(path: Path) -> bool:
    return path.suffix.lower() in PROSE_SUFFIXES or (
        path.suffix.lower() not in (*RECORD_SUFFIXES, ".py", ".png", ".svg")
        and bool(FRONT_PAGE.search(path.name))
    )


def draft_documents(
    paths: Sequence[Path], grouping: Grouping = "auto", reader: Reader | None = None, model: str | None = None
) -> Drafting:
    """A document that cannot be read stops no other."""
    drafting = Drafting()
    tasks = [
        task for root, documents in _challenges(paths, grouping, drafting) for task in _tasks(root, documents)
    ]
    if reader:
        found = iter(model_evidence(reader, [text for task in tasks for text in task.texts]))
        for task in tasks:
            task.evidence += [item for _ in task.texts for item in next(found)]
    for task in tasks:
        name = task.source.resolve().name if task.source.is_dir() else task.source.stem
        drafting.drafts.append(drafted_card(task.source.as_posix(), name, task.evidence, model))
    return drafting


def is_design_form(path: Path) -> bool:
    return bool(form_tasks(read_prose(path), path.name))


def _challenges(
    paths: Sequence[Path], grouping: Grouping, drafting: Drafting
) -> list[tuple[Path, list[ChallengeDocument]]]:
    if absent := next((path for path in paths if not path.exists()), None):
        if absent.parts[0] in ("http:", "https:"):
            raise InputError(
                "evenhand fetches nothing. Save the page or clone the repository, and name that."
            )
        raise InputError(f"{absent} does not exist. Check the path.")
    folder = paths[0] if len(paths) == 1 and paths[0].is_dir() else None
    entries = entries_of(folder) if folder else list(dict.fromkeys(paths))
    has_front_page = any(entry.is_file() and FRONT_PAGE.search(entry.name) for entry in entries)
    if folder and has_front_page and grouping != "each":
        entries = [folder]
    files = {entry: _files(entry) if entry.is_dir() else [entry] for entry in entries}
    if (total := sum(map(len, files.values()))) > MAX_DOCUMENTS:
        raise InputError(
            f"There are more than the limit of {MAX_DOCUMENTS:,} documents. Draft them in parts."
        )
    groups: dict[Path, list[ChallengeDocument]] = {}
    with track("Reading documents", total) as advance:
        for entry, members in files.items():
            for path in members:
                try:
                    if document := _read(path, is_named=path in paths):
                        groups.setdefault(entry, []).append(document)
                except InputError as error:
                    drafting.faults[path.as_posix()] = str(error)
                advance(1)
            if (
                entry.is_dir()
                and entry not in groups
                and not drafting.faults.keys() & map(Path.as_posix, members)
            ):
                drafting.faults[entry.as_posix()] = f"{entry} holds no document that evenhand reads."
    drafting.documents = sum(map(len, groups.values()))
    if len(groups) < 2:
        return list(groups.items())
    why = "as asked" if grouping != "auto" else _why_several(groups)
    is_several = grouping == "each" or (grouping == "auto" and why)
    read_as = counted(len(groups), "challenge") if is_several else "one challenge"
    override = option("group", "one" if is_several else "each")
    why = why or "nothing shows them to be of several"
    record_reading(folder or paths[0].parent, "the documents", read_as, why, override, decisive=True)
    if is_several:
        return list(groups.items())
    first = next(iter(groups))
    return [(folder or first, [document for documents in groups.values() for document in documents])]


def _why_several(groups: dict[Path, list[ChallengeDocument]]) -> str:
    if sum(entry.is_dir() and not _FOLDERS_READ.fullmatch(entry.name) for entry in groups) > 1:
        return "each has a folder"
    loose = [documents[0] for entry, documents in groups.items() if not entry.is_dir()]
    names = Counter(document.path.name for document in loose)
    kinds = Counter(_kind(document) for document in loose)
    if names and max(names.values()) > 1:
        return "their files have the same name"
    if alike := [kind for kind, count in kinds.items() if kind and count > 1]:
        return f"each {alike[0]} describes one"
    suffixes = Counter(document.path.suffix.lower() for document in loose)
    is_series = max((suffixes[suffix] for suffix in (".pdf", ".docx", ".md")), default=0) > 3
    return "they are many files of one kind" if is_series and not any(map(FRONT_PAGE.search, names)) else ""


def _kind(document: ChallengeDocument) -> str:
    if document.record:
        return document.record.source.removesuffix(f" {document.path.name}")
    return "design document" if form_tasks(document.prose, "") else ""


def entries_of(folder: Path) -> list[Path]:
    """Less what evenhand wrote there."""
    return [
        entry
        for entry in visible_entries(folder)
        if not ((entry / "result.json").is_file() and (entry / "report.html").is_file())
    ]


def _files(folder: Path) -> list[Path]:
    """Deeper folders hold code, whose READMEs and licences are not those of the data."""
    entries = entries_of(folder)
    inner = [entry for entry in entries if entry.is_dir() and _FOLDERS_READ.fullmatch(entry.name)]
    if others := [entry.name for entry in entries if entry.is_dir() and entry not in inner]:
        why = "only folders such as docs and data are searched"
        record_reading(folder, f"the folders {listed(others)}", NOT_USED, why, "name their files")
    found = [*entries, *(path for one in inner for path in visible_entries(one) if _may_describe(path))]
    # A link may lead to any file of this machine, and a stranger's repository may hold one.
    return [path for path in found if path.is_file() and path.resolve().is_relative_to(folder.resolve())]


def _may_describe(path: Path) -> bool:
    """A folder of data can hold a text or JSON file for every case."""
    is_of_a_case = path.suffix.lower() in (".txt", *RECORD_SUFFIXES) and path.parent.name.lower().startswith(
        "data"
    )
    return not is_of_a_case or bool(
        FRONT_PAGE.search(path.name) or re.match("dataset_desc|croissant", path.name)
    )


def _read(path: Path, *, is_named: bool) -> ChallengeDocument | None:
    """A file that was only found is passed over if it is of another kind. One that was named is an error."""
    suffix, record = path.suffix.lower(), None
    if suffix in RECORD_SUFFIXES:
        try:
            record = (
                read_record(path)
                if is_named or suffix == ".xml"
                else json_record(read_structured(path), path, as_card=False)
            )
        except InputError:
            if is_named:
                raise
    elif is_named or (is_prose(path) and not _NOT_ON_THE_DATA.match(path.name)):
        if not (prose := read_prose(path)).passages and is_named:
            raise InputError(f"{path} has no text. If it is a web page, print it to PDF from a browser.")
        prose = without_instructions(prose)
        if suffix == ".md" and is_hub_card(read_text(path)):
            return ChallengeDocument(path, prose, read_record(path))
        record_reading(path, "file", f"a document of {counted(len(prose.passages), 'passage')}", "its format")
        return ChallengeDocument(path, prose)
    if record is None:
        record_reading(path, "file", NOT_USED, "it is no document or record of the data", "name it")
        return None
    described = (Passage(record.card.description, "its description"),) if record.card.description else ()
    return ChallengeDocument(path, without_instructions(Prose(str(path), described)), record)


def _tasks(root: Path, documents: list[ChallengeDocument]) -> Iterator[_Task]:
    """One for each task of a design document. What the other documents say holds for all of them."""
    shared = _Task(root, [], [])
    forms: list[tuple[FormTask, str]] = []
    for document in sorted(documents, key=lambda one: not one.path.name.lower().startswith("readme")):
        path, prose = document.path, document.prose
        file = path.relative_to(root).as_posix() if root in path.parents else path.name
        if tasks := form_tasks(prose, file):
            forms += [(task, file) for task in tasks]
            continue
        if document.record:
            shared.evidence += record_evidence(document.record, read_text(path, limit=MAX_RECORD_BYTES), file)
        found = page_evidence(prose, path, file)
        shared.evidence += (item for item in found if not (document.record and item.field == "licences"))
        others = [other.prose for other in documents if not TERMS_FILE.search(other.path.stem)]
        shared.evidence += licence_file_evidence(prose, path, file, others)
        if not TERMS_FILE.search(path.stem):
            shared.texts.append((prose, file))
    for task, file in forms:
        yield _Task(root, [*task.evidence, *shared.evidence], [(task.answers, file), *shared.texts])
    if not forms:
        yield shared
