"""Cards, from YAML or JSON files, folders of them, or dictionaries, with the files that they name."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.auditing.card import Card
from evenhand.auditing.fields import NOT_APPLICABLE
from evenhand.auditing.read.card_records import json_record, read_record, read_structured
from evenhand.auditing.records import LoadedCard, completed
from evenhand.core.errors import InputError
from evenhand.core.reading import record_reading
from evenhand.files.disk import MIB, read_text, too_large, visible_files
from evenhand.files.documents import Model, read_document, validated
from evenhand.files.prose import read_prose

CARD_SUFFIXES = (".yaml", ".yml", ".json")
MAX_TERMS_BYTES = MIB

DocumentLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

_SETTINGS_FILES = (
    "study.yaml",
    "study.yml",
    "policy.yaml",
    "policy.yml",
    "population.yaml",
    "population.yml",
)


def output_folders(files: Sequence[Path]) -> set[Path]:
    """The folders, among those of `files`, that evenhand wrote."""
    return {
        path.parent for path in files if path.name == "result.json" and path.with_name("report.html").exists()
    }


def card_files(folder: Path) -> list[Path]:
    """The YAML and JSON files below a folder, in sorted order, less schemas and evenhand's own output."""
    files = visible_files(folder)
    outputs = output_folders(files)
    return [
        path
        for path in files
        if path.suffix.lower() in CARD_SUFFIXES
        and not path.name.endswith(".schema.json")
        and not (path.name in ("result.json", "croissant.json") and outputs.intersection(path.parents))
    ]


def read_model(model: type[Model], document: DocumentLike, name: str) -> Model:
    """Read a policy or a population. Messages call a dictionary by `name`."""
    if isinstance(document, Mapping):
        return validated(model, dict(document), name)
    return validated(model, read_document(Path(document)), str(document))


def read_card(path: Path) -> Card:
    """Read one card, with its licence files and records folded in. One with no name takes its file's."""
    return load_card(path).card


def parse_card(document: Mapping[str, Any], source: str) -> Card:
    """Validate a card that is already in memory; `source` names it in messages."""
    if isinstance(document, Mapping):
        document = {key: value for key, value in document.items() if key != "$schema"}
    return validated(Card, document, source)


def load_card(path: Path) -> LoadedCard:
    """Read a card, or an outside record that stands in for one."""
    if path.suffix.lower() in (".md", ".xml"):
        record = read_record(path)
        return LoadedCard(record.card, path.as_posix(), (record,))
    document = read_structured(path)
    if found := json_record(document, path, as_card=True):
        return LoadedCard(found.card, path.as_posix(), (found,))
    record_reading(path, "file", "a card, with every field", "it is no other kind of record")
    if isinstance(document, dict):
        named = [key for key in document if str(key).strip().lower() == "name"]
        if not any(document[key] for key in named):
            document = {key: value for key, value in document.items() if key not in named}
            document["name"] = path.stem
            record_reading(
                path, "name", path.stem, "the card has none, so the file's stands in", 'give it a "name"'
            )
    return with_files(parse_card(document, str(path)), path.parent, path.as_posix())


def load_cards(
    cards: DocumentLike | Sequence[DocumentLike], *, skip: Sequence[Path] = ()
) -> tuple[list[LoadedCard], dict[str, str], list[str]]:
    """Read cards and folders of cards. Also returns what is wrong with each faulty one, and notes."""
    loaded_cards: dict[Any, LoadedCard] = {}
    faults: dict[Any, tuple[str, str]] = {}
    in_folders, not_cards = dict[Path, Path](), {path.resolve() for path in skip}
    for number, card in enumerate([cards] if isinstance(cards, str | os.PathLike | Mapping) else cards, 1):
        if isinstance(card, Mapping):
            name = f"card {number}"
            try:
                loaded_cards[number] = with_files(parse_card({"name": name, **card}, name), Path(), "")
            except InputError as error:
                faults[number] = name, str(error)
            continue
        if not isinstance(card, str | os.PathLike):
            raise InputError(f"Card {number} is neither a path nor a dictionary.")
        paths = [Path(card)]
        if Path(card).is_dir():
            paths = card_files(Path(card))
            in_folders |= {path.resolve(): path for path in paths}
            not_cards |= {path.resolve() for path in paths if path.name in _SETTINGS_FILES}
        elif not Path(card).exists():
            raise InputError(f"{card} does not exist. Check the path.")
        for path in paths:
            try:
                loaded_cards[path.resolve()] = load_card(path)
            except InputError as error:
                faults[path.resolve()] = path.as_posix(), str(error)
    not_cards |= {path for loaded in loaded_cards.values() for path in loaded.named_files}
    skipped = sorted(not_cards & in_folders.keys())
    for path in skipped:
        record_reading(
            in_folders[path],
            "file",
            "not audited on its own",
            "it holds settings, or another card names it",
            "name it alone",
        )
    notes = [f"{in_folders[path]} was not audited as a card of its own." for path in skipped]
    found = [loaded for key, loaded in loaded_cards.items() if key not in skipped]
    return found, dict(fault for key, fault in faults.items() if key not in skipped), notes


def with_files(card: Card, folder: Path, file: str) -> LoadedCard:
    """Put the text of each licence file into the card, and add what its records say."""
    if not (card.records or card.protocol) and not any(entry.file for entry in card.licences or ()):
        return LoadedCard(card, file)
    entries, licence_files = [], []
    for entry in card.licences or ():
        if entry.file:
            licence_files.append(_named_file(entry.file, folder, file))
            text = _licence_text(licence_files[-1])
            terms = "\n\n".join(filter(None, (entry.terms, text)))
            entry = entry.model_copy(
                update={"file": None, "terms": terms, "source": entry.source or entry.file}
            )
        entries.append(entry)
    paths = [_named_file(name, folder, file) for name in card.records]
    records = tuple(read_record(path) for path in paths)
    card = card.model_copy(update={"licences": tuple(entries) or card.licences, "records": ()})
    protocol: str | Path | None = None if card.protocol == NOT_APPLICABLE else card.protocol
    if protocol and Path(protocol).suffix.lower() in CARD_SUFFIXES:
        paths.append(protocol := _named_file(str(protocol), folder, file))
    named = tuple(path.resolve() for path in (*paths, *licence_files))
    return LoadedCard(completed(card, records), file, records, named, protocol)


def _named_file(name: str, folder: Path, card: str) -> Path:
    """A card may come from a stranger, and what it names is quoted in the outputs, so it must lie nearby."""
    path, place = folder / name.replace("\\", "/"), card or "the card"
    roots = [root for root in (folder.resolve(), Path.cwd().resolve()) if path.resolve().is_relative_to(root)]
    if not roots or any(
        part.startswith(".") and part != ".zenodo.json" for part in path.resolve().relative_to(roots[0]).parts
    ):
        raise InputError(
            f'{place} names "{name}", which is hidden or lies outside both its folder and the current one.\n'
            "Copy that file beside the card."
        )
    if not path.is_file():
        raise InputError(
            f'{place} names "{name}", but there is no file {path}. Give its path from the card\'s folder.'
        )
    return path


def _licence_text(path: Path) -> str:
    if path.suffix.lower() in (".pdf", ".docx", ".html", ".htm"):
        passages = read_prose(path).passages
        text = "\n\n".join(" ".join(("#" * one.is_heading, one.text, *one.links)).strip() for one in passages)
        if len(text) > MAX_TERMS_BYTES:
            raise too_large(f"The text of {path}", MAX_TERMS_BYTES)
    else:
        text = read_text(path, limit=MAX_TERMS_BYTES)
    if text.startswith(("%PDF", "PK\x03\x04", "{\\rtf")) or not text.strip():
        raise InputError(f"{path} is empty or is not plain text. Save the terms as a .txt or .md file.")
    return text
