"""Records that archives keep of a data set: Croissant, Hugging Face, Zenodo, DataCite, BIDS and AWS."""

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from evenhand.auditing.card import Card
from evenhand.auditing.cohort import split_name
from evenhand.auditing.licence_names import identify, mentions
from evenhand.auditing.read.croissant import (
    as_list,
    best_name,
    croissant_fields,
    dataset_node,
    date_of,
    first_text,
    texts,
)
from evenhand.auditing.read.page_evidence import without_instructions
from evenhand.auditing.records import ArchiveRecord
from evenhand.auditing.stated_terms import stated_terms, terms_among
from evenhand.auditing.terms import read_terms
from evenhand.auditing.vocabulary import MODALITIES, PROBLEMS, known_terms
from evenhand.core.errors import InputError
from evenhand.core.reading import record_reading
from evenhand.core.words import listed, name_key
from evenhand.files.disk import MIB, read_text
from evenhand.files.documents import MAX_YAML_BYTES, parse_json, parse_yaml, validated
from evenhand.files.prose import parse_prose

MAX_RECORD_BYTES = 64 * MIB

Fields = dict[str, Any]

_OPEN = {"available": True, "registration": False, "approval": False, "context_limited": False}
_ACCESS: dict[str, Fields] = {
    "open": _OPEN,
    "public": _OPEN,
    "embargoed": {"context_limited": True},
    "restricted": {"approval": True},
    "closed": {"available": False},
    "metadataonly": {},
}
_COAR_ACCESS = {"c_abf2": "open", "c_f1cf": "embargoed", "c_16ec": "restricted", "c_14cb": "metadataonly"}
_PROBLEMS = {
    "image-segmentation": "segmentation",
    "image-classification": "classification",
    "object-detection": "detection",
}


_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|$)", re.DOTALL)
_HUB_KEY = re.compile(
    r"(?m)^(?:licen[cs]e\w*|pretty_name|extra_gated\w*|task_categories|dataset_info|configs):"
)


def is_hub_card(text: str) -> bool:
    front = _FRONT_MATTER.match(text)
    return bool(front and _HUB_KEY.search(front[1] or ""))


def read_structured(path: Path) -> Any:
    if path.suffix.lower() in (".json", ".jsonld"):
        return parse_json(read_text(path, limit=MAX_RECORD_BYTES), str(path))
    return parse_yaml(read_text(path, limit=MAX_YAML_BYTES), str(path))


def read_record(path: Path) -> ArchiveRecord:
    if path.suffix.lower() == ".md":
        return _record(
            _hugging_face(read_text(path, limit=MAX_RECORD_BYTES), path), "Hugging Face card", path
        )
    if path.suffix.lower() == ".xml":
        text = read_text(path, limit=MAX_RECORD_BYTES)
        return _record(_datacite(_datacite_xml(text, path)), "DataCite record", path)
    if record := json_record(read_structured(path), path, as_card=False):
        return record
    raise InputError(
        f"{path} is not a Croissant, Zenodo, DataCite, BIDS or AWS registry record.\n"
        'Export the record as JSON. A licence text belongs under "licences", as "file".'
    )


def json_record(document: Any, path: Path, *, as_card: bool) -> ArchiveRecord | None:
    """None if the document is in none of the formats."""
    if not isinstance(document, dict):
        return None
    if node := dataset_node(document):
        fields = croissant_fields(node, f"Croissant file {path.name}", as_card=as_card)
        record = _record(fields, "Croissant file", path)
        return ArchiveRecord(record.source, record.card, document if "conformsTo" in document else None)
    if "BIDSVersion" in document or path.name == "dataset_description.json":
        return _record(_bids(document), "BIDS description", path)
    if {"Name", "ManagedBy"} <= document.keys() or {"Name", "Resources"} <= document.keys():
        return _record(_aws_registry(document), "AWS registry entry", path)
    attributes = _at(document, "data", "attributes") or document
    if isinstance(attributes, dict) and "titles" in attributes:
        return _record(_datacite(attributes), "DataCite record", path)
    marks = {"upload_type", "access_right", "creators"}
    if marks & document.keys() or any(_at(document, "metadata", key) for key in ("title", *marks)):
        return _record(_zenodo(document), "Zenodo record", path)
    return None


def _record(fields: Fields, kind: str, path: Path) -> ArchiveRecord:
    source = f"{kind} {path.name}"
    taken = listed((name for name, value in fields.items() if _gives(value)), most=20) or "nothing"
    record_reading(
        path,
        "file",
        f"{'an' if kind.startswith('AWS') else 'a'} {kind}, which gave {taken}",
        "its format",
        "state the field in a card",
        decisive=True,
    )
    entries = [{"source": source} | entry for entry in fields.get("licences") or () if any(entry.values())]
    name = fields.get("name") or path.stem
    licences = entries or ([] if fields.get("licences") == [] else None)
    return ArchiveRecord(source, validated(Card, fields | {"name": name, "licences": licences}, str(path)))


def _gives(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_gives, value.values() if isinstance(value, dict) else value))
    return value is not None


def _at(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _plain(markup: Any) -> str | None:
    text = first_text(markup)
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", text)).split()) if text else None


def _terms_text(markup: Any) -> str | None:
    """With its paragraphs and links, which `_plain` loses."""
    text = re.sub(
        r"(?i)<a\s[^<>]*?href=.(http[^\"'<>]*)[^<>]*>([^<>]*)", r"\2 (\1)", first_text(markup) or ""
    )
    paragraphs = re.split(r"(?i)</(?:p|li|div)>", re.sub(r"(?i)<li>", "- ", text))
    return "\n\n".join(filter(None, map(_plain, paragraphs))) or None


def _joined(parts: Sequence[str | None]) -> str | None:
    return "\n\n".join(filter(None, parts)) or None


def _described_terms(markup: Any) -> str | None:
    """A description may hold terms among much else."""
    return _joined(terms_among(_terms_text(markup) or ""))


def _with_descriptions(entry: Fields, descriptions: Sequence[str]) -> list[Fields]:
    """Their terms add to the entry's. If they name a licence, they are a source of their own."""
    terms = _joined(list(map(_described_terms, descriptions)))
    if read_terms(terms or "").licences:
        return [entry, {"source": "the record's description", "terms": terms}]
    return [entry | {"terms": _joined([entry.get("terms"), terms])}]


def _doi_address(doi: Any) -> str | None:
    found = re.search(r"10\.\d{4,}/\S+", first_text(doi) or "")
    return f"https://doi.org/{found[0]}" if found else None


def _derived_from(relations: Any) -> list[str] | None:
    derived = [
        first_text(relation.get("identifier") or relation.get("relatedIdentifier"))
        for relation in as_list(relations)
        if isinstance(relation, dict)
        and name_key(
            str(
                relation.get("relation")
                or relation.get("relationType")
                or _at(relation, "relation_type", "id")
            )
        )
        == "isderivedfrom"
    ]
    return list(filter(None, derived)) or None


def _hugging_face(text: str, path: Path) -> Fields:
    front = _FRONT_MATTER.match(text)
    meta = parse_yaml("\n" + (front[1] or ""), str(path)) if front else None
    if not (front and isinstance(meta, dict)):
        raise InputError(
            f'{path} has no metadata between two lines of "---", as a Hugging Face card does.\n'
            'If it states terms in prose, list it under "licences", as "file".'
        )
    own, link = texts(meta.get("license_name")), texts(meta.get("license_link"))
    listed_names = [name for name in texts(meta.get("license")) if name != "unknown"] or own
    names = [best_name([*(own if name == "other" else [name]), *link]) or name for name in listed_names]
    gated = any(str(key).startswith("extra_gated") for key in meta) or bool(meta.get("gated")) or None
    gate_fields = meta.get("extra_gated_fields")
    boxes = [
        str(label)
        for label, kind in (gate_fields.items() if isinstance(gate_fields, dict) else ())
        if "checkbox" in (kind, _at(kind, "type"))
    ]
    accepted = [*texts(meta.get("extra_gated_prompt")), *boxes]
    gate = (f"extra_gated_{part}" for part in ("heading", "description", "button_content"))
    beside = texts([meta.get(key) for key in ("license_details", *gate)])
    body = without_instructions(parse_prose(text[front.end() :].encode(), str(path))).passages
    in_body = _joined([statement.text for statement in stated_terms(body, path.name, of_data=True)])
    # Several configurations may hold the same cases, so their sizes cannot be added.
    configurations = as_list(meta.get("dataset_info"))
    splits: dict[str, Any] = {}
    for split in as_list(_at(configurations[0], "splits")) if len(configurations) == 1 else ():
        name, count = split_name(str(_at(split, "name"))), _at(split, "num_examples")
        if name in ("training", "validation", "test") and isinstance(count, int):
            splits[name] = splits.get(name, 0) + count
    return {
        "name": first_text(meta.get("pretty_name")),
        "task": {
            "problems": [_PROBLEMS[name] for name in texts(meta.get("task_categories")) if name in _PROBLEMS]
        },
        "splits": splits,
        "access": {
            "registration": gated,
            "approval": meta.get("gated") == "manual" or None,
            "context_limited": meta.get("extra_gated_eu_disallowed") is True or None,
            "agreement": bool(accepted) or None,
        },
        "licences": [
            {"licence": names, "terms": _joined([*accepted, *beside])},
            *_beside(names, in_body, f"the text of {path.name}"),
        ],
    }


def _beside(names: Sequence[str | None], terms: str | None, source: str) -> list[Fields]:
    """Terms in a record's free text add to its licence, unless they name one themselves."""
    own = [] if read_terms(terms or "").licences else list(filter(None, names))
    return [{"source": source, "licence": own, "terms": terms}] if terms else []


def _zenodo(document: Fields) -> Fields:
    """The records API, its InvenioRDM form, and a repository's .zenodo.json."""
    meta = document["metadata"] if isinstance(document.get("metadata"), dict) else document
    rights = [*as_list(meta.get("license")), *as_list(meta.get("rights"))]
    names = [
        best_name(texts([right.get("id"), right.get("title"), _at(right, "props", "url"), right.get("link")]))
        if isinstance(right, dict)
        else best_name(texts(right))
        for right in rights
    ]
    custom_terms = texts([_at(right, "description") for right in rights if not _at(right, "id")])
    conditions = (
        meta.get("access_conditions"),
        _at(document, "parent", "access", "settings", "accept_conditions_text"),
    )
    terms = _joined([*custom_terms, *map(_terms_text, conditions)])
    notes = [
        meta.get("description"),
        meta.get("notes"),
        *texts(meta.get("additional_descriptions"), ("description",)),
    ]
    doi = document.get("doi") or meta.get("doi") or _at(document, "pids", "doi", "identifier")
    status = meta.get("access_right") or _at(document, "access", "status") or _at(document, "access", "files")
    return {
        "name": first_text(meta.get("title")),
        "description": _plain(meta.get("description")),
        "challenge": {
            "organisers": texts(
                [_at(creator, "person_or_org") or creator for creator in as_list(meta.get("creators"))]
            )
        },
        "data": {"release_date": date_of(meta.get("publication_date"))},
        "access": _ACCESS.get(name_key(str(status)), {}) | {"url": _doi_address(doi)},
        "licences": [
            {"licence": list(filter(None, names)), "terms": terms},
            *_beside(names, _joined(list(map(_described_terms, notes))), "the record's description"),
        ],
        "derived_from": _derived_from(meta.get("related_identifiers")),
    }


def _datacite(attributes: Fields) -> Fields:
    names, access = [], dict[str, Any]()
    for right in as_list(attributes.get("rightsList")):
        spellings = texts(
            [_at(right, key) for key in ("rightsIdentifier", "rightsUri", "rightsURI", "rights")]
        )
        # The same list holds licences and the OpenAIRE or COAR terms for access.
        joined = " ".join(spellings).lower()
        if found := re.search(
            r"\b(open|embargoed|restricted|closed) ?access\b|coar/access_right/(\w+)", joined
        ):
            access = _ACCESS.get(found[1] or _COAR_ACCESS.get(found[2], ""), {})
        if spellings and (not found or mentions(joined)[0]):
            names.append(best_name([*texts(_at(right, "rights")), *spellings]))
    descriptions = texts(attributes.get("descriptions"), ("description",))
    return {
        "name": next(iter(texts(attributes.get("titles"), ("title",))), None),
        "description": _plain(descriptions),
        "challenge": {"organisers": texts(attributes.get("creators"), ("name", "familyName"))},
        "data": {"release_date": date_of(attributes.get("publicationYear"))},
        "access": access | {"url": _doi_address(attributes.get("doi") or attributes.get("id"))},
        "licences": _with_descriptions({"licence": names}, descriptions),
        "derived_from": _derived_from(attributes.get("relatedIdentifiers")),
    }


def _datacite_xml(text: str, path: Path) -> Fields:
    """DataCite's XML in the shape of its JSON."""
    if "<!ENTITY" in text:
        raise InputError(f"{path} declares XML entities, which no DataCite record does. Export it again.")
    try:
        root = ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*\?>", "", text))
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not valid XML ({error}).") from None
    resource = root if root.tag.rpartition("}")[2] == "resource" else root.find(".//{*}resource")
    if resource is None:
        raise InputError(f'{path} has no "resource" element. Export the record as DataCite XML.')

    def items(group: str, tag: str) -> list[Fields]:
        return [
            element.attrib | {tag: " ".join(element.itertext())}
            for element in resource.iterfind(f"{{*}}{group}/{{*}}{tag}")
        ]

    return {
        "doi": resource.findtext("{*}identifier"),
        "publicationYear": resource.findtext("{*}publicationYear"),
        "titles": items("titles", "title"),
        "descriptions": items("descriptions", "description"),
        "creators": [element.text for element in resource.iterfind("{*}creators/{*}creator/{*}creatorName")],
        "rightsList": items("rightsList", "rights"),
        "relatedIdentifiers": items("relatedIdentifiers", "relatedIdentifier"),
    }


def _aws_registry(document: Fields) -> Fields:
    """An entry of the Registry of Open Data on AWS. Its License is a name, a link or the terms themselves."""
    resources, tags = as_list(document.get("Resources")), texts(document.get("Tags"))
    controlled = texts([_at(resource, "ControlledAccess") for resource in resources])
    needs_account = [
        _at(resource, "AccountRequired") or _at(resource, "RequesterPays") for resource in resources
    ]
    access: Fields = (
        {"registration": True} if controlled or any(needs_account) else _OPEN if resources else {}
    )
    licence = first_text(document.get("License")) or ""
    names = [known.name for known in read_terms(licence).licences] or ["custom"]
    entry = {"licence": [licence]} if identify(licence) else {"licence": names, "terms": licence}
    return {
        "name": first_text(document.get("Name")),
        "description": (_plain(document.get("Description")) or "").strip('"') or None,
        "task": {"problems": known_terms(tags, PROBLEMS), "modalities": known_terms(tags, MODALITIES)},
        "access": access
        | ({"available": False} if document.get("Deprecated") is True else {})
        | {"url": next(iter(controlled), None) or first_text(_at(next(iter(resources), None), "ARN"))},
        "licences": _with_descriptions(entry, texts(document.get("Description"))) if licence else None,
    }


def _bids(document: Fields) -> Fields:
    return {
        "name": first_text(document.get("Name")),
        "challenge": {"organisers": texts(document.get("Authors"))},
        "ethics": {"approval": "; ".join(texts(document.get("EthicsApprovals"))) or None},
        "access": {"url": _doi_address(document.get("DatasetDOI"))},
        "licences": [{"licence": texts(document.get("License"))}],
        "derived_from": texts(document.get("SourceDatasets"), ("DOI", "URL")) or None,
    }
