"""All that one audit is given: cards, records and documents. One that cannot be read stops no other."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from evenhand.auditing.card import Card
from evenhand.auditing.drafts import DraftedCard
from evenhand.auditing.read.card_records import is_hub_card, json_record, read_structured
from evenhand.auditing.read.cards import CARD_SUFFIXES, DocumentLike, card_files, load_cards, output_folders
from evenhand.auditing.read.challenges import (
    FRONT_PAGE,
    Drafting,
    Grouping,
    draft_documents,
    entries_of,
    is_design_form,
    is_prose,
)
from evenhand.auditing.records import LoadedCard
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.reading import collecting_reading
from evenhand.core.words import counted, listed, name_key
from evenhand.files.disk import read_text, visible_files


@dataclass(frozen=True)
class Round:
    cards: list[LoadedCard]
    drafts: list[DraftedCard | None]  # for each card, if it was drafted
    documents: int
    faults: dict[str, str]  # by file
    notes: list[str]


def read_round(
    given: DocumentLike | Sequence[DocumentLike], grouping: Grouping = "auto", *, skip: Sequence[Path] = ()
) -> Round:
    inputs = [given] if isinstance(given, str | os.PathLike | Mapping) else list(given)
    paths = [Path(item) for item in inputs if isinstance(item, str | os.PathLike)]
    is_inbox = grouping == "each" and len(paths) == 1 and paths[0].is_dir()
    with collecting_reading():
        documents = [path for path in paths if not is_inbox and _holds_documents(path)]
        if all(path.suffix.lower() == ".md" and is_hub_card(read_text(path)) for path in documents):
            documents = []
        folders = [path for path in paths if path.is_dir() and path not in documents]
        beside = [entry for folder in folders for entry in _documents_beside_cards(folder)]
        proposals = [entry for entry in beside if grouping == "each" or _may_be_a_form(entry)]
    others = [
        item for item in inputs if not isinstance(item, str | os.PathLike) or Path(item) not in documents
    ]
    in_proposals = [file for entry in proposals if entry.is_dir() for file in card_files(entry)]
    cards, faults, notes = load_cards(others, skip=[*skip, *in_proposals])
    named = {path for loaded in cards for path in loaded.named_files}
    loose = [entry for entry in beside if not any(path.is_relative_to(entry.resolve()) for path in named)]
    if unread := [entry.name for entry in loose if entry not in proposals]:
        notes.append(
            f"Beside the cards lie documents that were not audited: {listed(unread)}. "
            f"If each is a proposal, add {option('group', 'each')}."
        )
    if strays := [path.name for folder in folders if grouping == "each" for path in _strays(folder, named)]:
        notes.append(
            f"Neither cards nor documents, and so not audited: {listed(strays)}. "
            "Unpack an archive, and save a document as PDF or Word."
        )
    draftings = [draft_documents(documents, grouping)] if documents else list[Drafting]()
    draftings += [draft_documents([entry], "one") for entry in loose if entry in proposals]
    found: list[tuple[LoadedCard, DraftedCard | None]] = [(loaded, None) for loaded in cards]
    for drafting in draftings:
        found += [(LoadedCard(draft.card, draft.source), draft) for draft in drafting.drafts]
        faults |= drafting.faults
    reviewed = []
    for loaded, draft in sorted(found, key=lambda pair: (pair[0].card.name, pair[0].file)):
        try:
            reviewed.append((_with_review(loaded), draft))
        except InputError as error:
            faults[loaded.file or loaded.card.name] = f"{loaded.file or loaded.card.name}, protocol: {error}"
    if not reviewed:
        raise nothing_read(
            faults, 'Found no card. Name a card, or documents; "evenhand init" writes a card to fill in.'
        )
    count = sum(drafting.documents for drafting in draftings)
    return Round([loaded for loaded, _ in reviewed], [draft for _, draft in reviewed], count, faults, notes)


def nothing_read(faults: Mapping[str, str], otherwise: str) -> InputError:
    messages = list(faults.values())
    more = [f"And {counted(len(messages) - 10, 'more faulty file')}."] if len(messages) > 10 else []
    return InputError("\n".join(messages[:10] + more) or otherwise)


def _with_review(loaded: LoadedCard) -> LoadedCard:
    if not loaded.protocol:
        return loaded
    # The metrics take a second to import, and most cards name no protocol.
    from evenhand.auditing.protocol_review import review
    from evenhand.protocols.protocol import find_protocol

    return replace(loaded, review=review(find_protocol(loaded.protocol)))


def _holds_documents(path: Path) -> bool:
    """A folder does if it has prose and no card. A repository's other YAML and JSON files are not cards."""
    if not path.is_dir():
        return path.is_file() and is_prose(path)
    files = visible_files(path)
    written = output_folders(files) - {path}
    if not any(is_prose(file) and not written.intersection(file.parents) for file in files):
        return False
    records = 0
    for file in card_files(path):
        if written.intersection(file.parents):
            continue
        try:
            document = read_structured(file)
            if json_record(document, file, as_card=True):
                records += file.parent == path
            elif _is_like_a_card(document):
                return False
        except InputError:
            if "card" in file.stem.lower():
                return False
    return records < 2


def _is_like_a_card(document: object) -> bool:
    keys = (
        {name_key(str(key)).replace("license", "licence") for key in document}
        if isinstance(document, dict)
        else set()
    )
    known = keys & {name_key(name) for name in Card.model_fields}
    return 2 * len(known) > len(keys) and bool(known - {"name", "version", "description", "data", "task"})


def _documents_beside_cards(folder: Path) -> list[Path]:
    """The files and folders of documents in a folder of cards, less the folder's own README and licence."""
    return [
        entry
        for entry in entries_of(folder)
        if _holds_documents(entry) and not (entry.is_file() and FRONT_PAGE.match(entry.name))
    ]


def _strays(folder: Path, named: set[Path]) -> list[Path]:
    """In a folder of proposals, each of these may be one that would drop out unseen."""
    return [
        entry
        for entry in entries_of(folder)
        if entry.resolve() not in named
        and not any(
            is_prose(file) or file.suffix.lower() in CARD_SUFFIXES
            for file in (visible_files(entry) if entry.is_dir() else [entry])
        )
    ]


def _may_be_a_form(path: Path) -> bool:
    """One that is unreadable may be a design document."""
    with suppress(InputError):
        return path.suffix.lower() in (".pdf", ".docx", ".doc") and is_design_form(path)
    return True
