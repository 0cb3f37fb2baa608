"""A report's text from a document: a file of its own, or one that travels inside a message."""

import base64
import binascii
import codecs

from evenhand.core.errors import InputError
from evenhand.files.disk import to_utf8
from evenhand.files.prose import parse_prose

DOCUMENTS = (".pdf", ".docx", ".doc", ".html", ".htm")
_SUFFIXES = {
    "pdf": ".pdf",
    "wordprocessingml": ".docx",
    "docx": ".docx",
    "html": ".html",
    "rtf": "",
    "text": ".txt",
}


def document_text(data: bytes, source: str, suffix: str) -> str:
    """A sentence may run on over the end of a page, so passages are joined as lines."""
    return "\n".join(passage.text for passage in parse_prose(data, source, suffix).passages)


def html_text(markup: str, source: str) -> str:
    return document_text(codecs.BOM_UTF8 + markup.encode(errors="replace"), source, ".html") if markup else ""


def suffix_of(content_type: str) -> str:
    """Empty for a kind that cannot be read."""
    return next((suffix for word, suffix in _SUFFIXES.items() if word in content_type.lower()), "")


def attachment_text(encoded: str, content_type: str, place: str) -> str:
    """Empty where the document is damaged or is a scan, which the caller counts."""
    try:
        data = base64.b64decode("".join(encoded.split()), validate=True)
    except (binascii.Error, ValueError):
        raise InputError(f"{place}: an attachment's data is not base64. Export it again.") from None
    suffix = suffix_of(content_type)
    if suffix in (".txt", ".html"):
        text = to_utf8(data, place).decode()
        return html_text(text, place) if suffix == ".html" else text
    return embedded_text(data, place, suffix) if suffix else ""


def embedded_text(data: bytes, place: str, suffix: str) -> str:
    try:
        return document_text(data, place, suffix)
    except InputError:
        return ""
