"""FHIR DiagnosticReport resources (R4 and R5), alone, in a Bundle or one to a line."""

import base64
import binascii
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html.parser import HTMLParser
from typing import Any

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.words import counted
from evenhand.extraction.read.records import CaseRecord, Corpus
from evenhand.files.disk import to_utf8

Resource = Mapping[str, Any]
_WITHDRAWN = ("entered-in-error", "cancelled")
_RACE = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-race"
_ID_SOURCES = ("id", "identifier", "subject")


def add_fhir(found: Corpus, documents: Sequence[tuple[str, Resource]], chosen: Mapping[str, str]) -> None:
    """`documents` holds the resources of every file with their places, since one may refer to another."""
    id_source = chosen.get("case", "id")
    if id_source not in _ID_SOURCES:
        raise InputError(
            f'In FHIR the case is the report\'s "id", "identifier" or "subject", not "{id_source}".'
        )
    index: dict[str, Resource] = {}
    reports, skipped = [], Counter[str]()
    place = ""
    try:
        for place, document in documents:
            for address, resource in _resources(document):
                index |= {f"{resource['resourceType']}/{resource.get('id')}": resource, address: resource}
                if resource["resourceType"] == "DiagnosticReport":
                    reports.append((place, resource))
        if not reports:
            raise InputError(f"{place} holds no FHIR DiagnosticReport. Export the reports too.")
        for place, report in reports:
            if report.get("status") in _WITHDRAWN:
                skipped["left out {}, cancelled or entered in error"] += 1
                continue
            text, whole = _text(report, index, place)
            if not whole:
                skipped["could not read an attachment of {}: it is not text, or is held elsewhere"] += 1
            if not text:
                skipped["found no text in {}"] += 1
            found.add(CaseRecord(_case(report, id_source, place), text, _fields(report, index)), place)
    except (AttributeError, TypeError, KeyError, RecursionError):
        raise InputError(f"{place} does not have the shape of a FHIR resource. Export it again.") from None
    found.notes += [
        f"FHIR: {what.format(counted(count, 'report'))}." for what, count in sorted(skipped.items())
    ]


def _resources(resource: Resource, address: str = "") -> Iterator[tuple[str, Resource]]:
    if resource["resourceType"] != "Bundle":
        yield address, resource
        return
    for entry in resource.get("entry") or ():
        if "resource" in entry:
            yield from _resources(entry["resource"], entry.get("fullUrl", ""))


def _target(report: Resource, reference: Resource, index: Mapping[str, Resource]) -> Resource:
    """Resolve a reference among the files that were given. Nothing is fetched."""
    address = reference.get("reference") or ""
    if address.startswith("#"):
        return next(
            (resource for resource in report.get("contained") or () if resource.get("id") == address[1:]), {}
        )
    relative = "/".join(address.split("/_history/")[0].split("/")[-2:])
    return (index.get(address) or index.get(relative) or {}) if address else {}


def _case(report: Resource, source: str, place: str) -> str:
    identifiers = sorted(
        report.get("identifier") or (), key=lambda identifier: "ACSN" not in str(identifier.get("type"))
    )
    options = {
        "id": report.get("id"),
        "identifier": next(
            (identifier["value"] for identifier in identifiers if identifier.get("value")), None
        ),
        "subject": ((report.get("subject") or {}).get("reference") or "").split("/")[-1],
    }
    if case := options[source] or (source == "id" and options["identifier"]):
        return str(case)
    by_subject = option("columns", {"case": "subject"})
    raise InputError(f'{place}: a DiagnosticReport has no "{source}". Add it, or give {by_subject}.')


def _text(report: Resource, index: Mapping[str, Resource], place: str) -> tuple[str, bool]:
    """The report's words, and whether its attachments, if any, could be read."""
    forms = report.get("presentedForm") or ()
    readable = [
        form
        for form in forms
        if form.get("data")
        and form.get("contentType", "text/plain").startswith("text/")
        and "rtf" not in form.get("contentType", "")
    ]
    plain = [form for form in readable if "html" not in form.get("contentType", "")]
    parts = [_decoded(form, place) for form in plain or readable]
    if not parts:
        results = (_target(report, reference, index) for reference in report.get("result") or ())
        parts = [
            _without_markup((report.get("text") or {}).get("div", "")),
            *(observation.get("valueString", "") for observation in results),
        ]
    conclusion = report.get("conclusion") or ""
    if conclusion and " ".join(conclusion.split()) not in " ".join(" ".join(parts).split()):
        parts.append(f"Conclusion: {conclusion}")
    return "\n".join(filter(None, parts)).strip(), bool(readable) or not forms


def _decoded(form: Resource, place: str) -> str:
    try:
        data = base64.b64decode("".join(form["data"].split()), validate=True)
    except (binascii.Error, ValueError):
        raise InputError(f"{place}: a presentedForm's data is not base64. Export it again.") from None
    text = to_utf8(data, place).decode()
    return _without_markup(text) if "html" in form.get("contentType", "") else text


def _fields(report: Resource, index: Mapping[str, Resource]) -> dict[str, str]:
    patient = _target(report, report.get("subject") or {}, index)
    code = report.get("code") or {}
    races = [
        part.get("valueString")
        for extension in patient.get("extension") or ()
        if extension.get("url") == _RACE
        for part in extension.get("extension") or ()
        if part.get("url") == "text"
    ]
    fields = {
        "gender": patient.get("gender"),
        "race": next(iter(races), None),
        "PatientBirthDate": patient.get("birthDate"),
        "StudyDate": report.get("effectiveDateTime") or (report.get("effectivePeriod") or {}).get("start"),
        "procedure": code.get("text")
        or next((coding.get("display") for coding in code.get("coding") or ()), None),
    }
    return {name: str(value) for name, value in fields.items() if value}


class _HtmlText(HTMLParser):
    _BREAKS = frozenset(("p", "br", "div", "li", "tr", "pre", "h1", "h2", "h3", "h4", "h5", "h6"))

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self.parts.append("\n" if tag in self._BREAKS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data)


def _without_markup(html: str) -> str:
    words = _HtmlText()
    words.feed(html)
    words.close()
    return "".join(words.parts).strip()
