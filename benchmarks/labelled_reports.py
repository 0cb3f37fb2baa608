"""The labelled reports on which extraction is measured."""

import hashlib
import os
import re
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from benchmarks.harness import SHARED_DATA, Figure
from evenhand.extraction.attributes import BUILT_IN
from evenhand.extraction.read.sources import read_sources
from evenhand.stats.wilson import wilson

FOLDER = Path(__file__).resolve().parent / "reports"
_TUMOUR = ("tumour_organ", "tumour_location", "tumour_size_mm", "tumour_count")
# The site that the transcripts come from appends its search words to each.
_KEYWORDS = re.compile(r"(?<=[.,])(?:radiology|orthopedic|neurology|[a-z]+(?: [/-] [a-z]+)?), [^.:]*$")
_REAL_FILES = ("radiologists_notes.csv", "free_text_reports.csv", "report_examples.csv")


def synthetic(name):
    """A frame of `case`, `text` and every attribute's label."""
    return _frame(yaml.safe_load((FOLDER / f"{name}.yaml").read_text("utf-8")))


def real(half):
    """The "seen" or "unseen" real reports. Their labels are filed under a hash of the text."""
    labels = yaml.safe_load((FOLDER / "real_labels.yaml").read_text("utf-8"))[half]
    texts = real_texts()
    return _frame([{"text": texts[key], **(own or {})} for key, own in labels.items()])


def public(name):
    """The set "seen" or "unseen" of the real reports in the folder `PUBLIC_REPORTS`.

    It holds clones of openimagingdata/CDEStaging and socd06/medical-nlp, and `open-i/indiana_reports.csv`.
    """
    folder = Path(os.environ["PUBLIC_REPORTS"])
    transcripts = pl.read_csv(folder / "medical-nlp/data/test.csv")["text"].drop_nulls()
    found = (*_chest_scans(folder), *transcripts, *_radiographs(folder))
    texts = {_key(text.strip()): text.strip() for text in found}
    return _frame([{"text": _KEYWORDS.sub("", texts[key]), **own} for key, own in _labels(name).items()])


def chest_scans():
    """Those of the seen reports that are from CDEStaging."""
    texts = {_key(text): text for text in _chest_scans(Path(os.environ["PUBLIC_REPORTS"]))}
    return _frame([{"text": texts[key], **own} for key, own in _labels("seen").items() if key in texts])


def _labels(name):
    return yaml.safe_load((FOLDER / "public_labels.yaml").read_text("utf-8"))[name]


def _chest_scans(folder):
    pages = folder.glob("CDEStaging/report_representation/structured_extractions/chest_ct_*.md")
    return [re.search(r"```\w*\n(.*?)```", page.read_text("utf-8"), re.DOTALL)[1].strip() for page in pages]


def _radiographs(folder):
    sections = pl.read_csv(
        folder / "open-i/indiana_reports.csv", columns=["indication", "findings", "impression"]
    )
    return [
        "\n".join(f"{heading.upper()}: {text}" for heading, text in row.items() if text)
        for row in sections.to_dicts()
    ]


def _key(text):
    return "h" + hashlib.sha256(text.encode()).hexdigest()[:8]


def real_texts():
    records = read_sources([SHARED_DATA / "reports" / name for name in _REAL_FILES], {}, BUILT_IN).records
    return {_key(record.text): record.text for record in records}


def _frame(entries):
    rows = []
    for number, entry in enumerate(entries):
        labels = {"case": f"r{number:03}", **entry}
        if (tumour := labels.pop("tumour", None)) is not None:
            labels |= {"tumour_present": bool(tumour), **dict(zip(_TUMOUR, tumour or (), strict=False))}
        rows.append({name: None if value is None else str(value) for name, value in labels.items()})
    return pl.DataFrame(rows, dict.fromkeys(["case", "text", *(one.name for one in BUILT_IN)], pl.String))


def accuracy_figures(name, accuracy, method="merged"):
    """Precision and recall over all attributes' values."""
    own = accuracy.filter(pl.col("method") == method)
    right = own["correct"].sum()
    return [
        Figure(
            f"{name}: {measure}",
            share_text(right, total),
            f"{goal:.0%}",
            total > 0 and right / total >= goal,
        )
        for measure, total, goal in (
            ("precision", own["extracted"].sum(), 0.98),
            ("recall", own["labelled"].sum(), 0.9),
        )
    ]


def share_text(right, total):
    if not total:
        return "no values"
    low, high = wilson(np.array(right / total), np.array(total))
    return f"{right / total:.1%} ({right} of {total}; {100 * low:.0f} to {100 * high:.0f})"
