"""FHIR DiagnosticReport and DocumentReference resources (R4 and R5), alone, in a Bundle or one to a line."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.words import counted
from evenhand.extraction.read.attachments import attachment_text, html_text, suffix_of
from evenhand.extraction.read.records import CaseRecord, Corpus

Resource = Mapping[str, Any]
_WITHDRAWN = ("entered-in-error", "cancelled", "superseded")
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
                if resource["resourceType"] in ("DiagnosticReport", "DocumentReference"):
                    reports.append((place, resource))
        if not reports:
            raise InputError(
                f"{place} holds no FHIR DiagnosticReport or DocumentReference. Export the reports too."
            )
        for place, report in reports:
            if report.get("status") in _WITHDRAWN or report.get("docStatus") in _WITHDRAWN:
                skipped["left out {}, cancelled, superseded or entered in error"] += 1
                continue
            text, whole = _text(report, index, place)
            if not whole:
                skipped["could not read an attachment of {}: it holds no text, or is held elsewhere"] += 1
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
    raise InputError(f'{place}: a report has no "{source}". Add it, or give {by_subject}.')


def _text(report: Resource, index: Mapping[str, Resource], place: str) -> tuple[str, bool]:
    """The report's words, and whether its attachments, if any, could be read."""
    forms = report.get("presentedForm") or [content["attachment"] for content in report.get("content") or ()]
    by_kind: dict[str, list[tuple[str, str]]] = {}
    for form in forms:
        held = form if form.get("data") else _target(report, {"reference": form.get("url")}, index)
        kind = held.get("contentType", "text/plain")
        if held.get("data"):
            by_kind.setdefault(suffix_of(kind), []).append((held["data"], kind))
    # One report is often attached in several formats, of which the plainest is read.
    each_format = (
        [text for data, kind in by_kind.get(suffix, ()) if (text := attachment_text(data, kind, place))]
        for suffix in (".txt", ".html", ".docx", ".pdf")
    )
    parts = next(filter(None, each_format), list[str]())
    whole = bool(parts) or not forms
    if not parts and report["resourceType"] == "DiagnosticReport":
        results = (_target(report, reference, index) for reference in report.get("result") or ())
        parts = [
            html_text((report.get("text") or {}).get("div", ""), place),
            *(observation.get("valueString", "") for observation in results),
        ]
    conclusion = report.get("conclusion") or ""
    if conclusion and " ".join(conclusion.split()) not in " ".join(" ".join(parts).split()):
        parts.append(f"Conclusion: {conclusion}")
    return "\n".join(filter(None, parts)).strip(), whole


def _fields(report: Resource, index: Mapping[str, Resource]) -> dict[str, str]:
    patient = _target(report, report.get("subject") or {}, index)
    code, context = report.get("code") or report.get("type") or {}, report.get("context")
    period = (
        report.get("effectivePeriod") or (context.get("period") if isinstance(context, dict) else None) or {}
    )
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
        "StudyDate": report.get("effectiveDateTime") or period.get("start") or report.get("date"),
        "procedure": code.get("text")
        or next((coding.get("display") for coding in code.get("coding") or ()), None),
    }
    return {name: str(value) for name, value in fields.items() if value}
