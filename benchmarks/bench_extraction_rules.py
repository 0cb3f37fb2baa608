"""Accuracy of the extraction rules.

Precision is the share of extracted values that equal the label, recall the share of labels that were
extracted; a wrong value counts against both. Brackets hold the counts and a 95% Wilson interval, which treats
the values of one report as independent and so is too narrow for the totals. All labels are model-labelled.

- *Held-out* is 50 short synthetic reports on which the rules were not tuned. Two earlier sets were held out in
  the same way, and then used to mend the rules. On first meeting them, precision was 99.3% (397 of 400) and
  93.4% (271 of 290), and recall 97.5% and 96.1%, so the figure depends much on the set. The model that wrote
  the rules also wrote all three: another hospital's reports will be harder.
- *Real* is the 156 distinct RadGPT texts (Bassi et al. 2025), mostly notes that give no size, age or phase.
  **The rules have been tuned on these.** They were written from 76 of them; on first meeting the other 80 they
  had a precision of 92.1% (58 of 63) and a recall of 92.1% (58 of 63), which **misses** the goal for precision
  and is the better guide to new text. Some of those errors were then mended.
- *Public* is chest CT reports from openimagingdata/CDEStaging and transcribed reports from socd06/medical-nlp, cloned
  into the folder `PUBLIC_REPORTS`. The rules were changed on 34 and then met 40 others, with a precision of 85.2% (46
  of 54) and a recall of 82.1% (46 of 56). That **misses** the goal, and is the best guide to new text. The released
  rules had a precision of 63.9% (46 of 72) there. The rules were then mended, and the figures below are
  from after that.

medspaCy gets the same words for tumours and its own default rules for negation, history and sections. It runs
if `MEDSPACY_PYTHON` names a Python that has it.
"""

import json
import os
import random
import subprocess
import time
from pathlib import Path

import polars as pl

import evenhand
from benchmarks.bench_extraction_speed import full_report
from benchmarks.harness import SHARED_DATA, Figure
from benchmarks.labelled_reports import accuracy_figures, public, real, share_text, synthetic
from evenhand.extraction.rules.lexicon import expand
from evenhand.extraction.rules.report import read_by_rules
from evenhand.extraction.rules.vocabulary import NOUNS
from evenhand.files.tabular import read_grid


def measured(name, labelled):
    accuracy = evenhand.extract(labelled.select("case", "text"), labels=labelled.drop("text")).accuracy
    rows = accuracy.filter(pl.col("extracted") + pl.col("labelled") > 0).to_dicts()
    return [
        *accuracy_figures(name, accuracy),
        *(
            Figure(
                f"{name}, `{row['attribute']}`",
                f"precision {share_text(row['correct'], row['extracted'])}, recall "
                f"{share_text(row['correct'], row['labelled'])}",
            )
            for row in rows
        ),
    ]


def on_public_reports():
    if public("seen") is None:
        return [Figure("The public reports", "not installed")]
    halves = {"seen": "Public, the 34", "unseen": "Public, the 40, after mending"}
    return [figure for half, name in halves.items() for figure in measured(name, public(half))[:2]]


def against_the_authors_labels():
    path = SHARED_DATA / "reports" / "free_text_reports.csv"
    grid, agreed = read_grid(path), 0
    for at, found in enumerate(evenhand.extract(path).cases["tumour_organ"]):
        organs = [
            organ for organ in ("liver", "kidney", "pancreas") if grid.numbers(f"{organ.title()} Tumor")[at]
        ]
        agreed += found in organs if organs else found is None
    return Figure(
        "Real: tumour organ agrees with the labels of RadGPT's authors", f"{agreed} of {grid.frame.height}"
    )


def beside_medspacy(labelled):
    if not (python := os.environ.get("MEDSPACY_PYTHON")):
        return [Figure("medspaCy", "not installed")]
    kinds = [phrases for kind, phrases in NOUNS.items() if kind.startswith(("tumour", "metastasis", "mass"))]
    timed = [full_report(random.Random(seed)) for seed in range(50)]
    job = {
        "words": [" ".join(words) for words in expand(", ".join(kinds))],
        "texts": labelled["text"].to_list(),
        "timed": timed,
    }
    script = Path(__file__).with_name("medspacy_peer.py")
    done = subprocess.run([python, script], input=json.dumps(job), capture_output=True, text=True, check=True)
    peer = json.loads(done.stdout.splitlines()[-1])
    start = time.process_time()
    for text in timed:
        read_by_rules(text)
    seconds = time.process_time() - start
    truth = labelled["tumour_present"].eq_missing("True")
    own = evenhand.extract(labelled.select("case", "text")).cases["tumour_present"].fill_null(False)
    return [
        *(
            Figure(f"Held-out, tumour or not: {name} right", f"{(found == truth).sum()} of {len(truth)}")
            for name, found in (("the rules", own), ("medspaCy", pl.Series(peer["found"])))
        ),
        Figure("medspaCy's time for a full report, against the rules'", f"{peer['seconds'] / seconds:.0f}×"),
    ]


def run():
    held_out = synthetic("held_out")
    notes = pl.concat([real("seen"), real("unseen")]).with_columns(
        case=pl.int_range(pl.len()).cast(pl.String)
    )
    return [
        *measured("Held-out", held_out),
        *measured("Real, after tuning", notes),
        *on_public_reports(),
        against_the_authors_labels(),
        *beside_medspacy(held_out),
    ]
