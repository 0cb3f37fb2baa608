"""Accuracy of the extraction rules.

Precision is the share of extracted values that equal the label, recall the share of labels that were
extracted; a wrong value counts against both. Brackets hold the counts and a 95% Wilson interval, which treats
the values of one report as independent and so is too narrow for the totals. All labels are model-labelled.

- *Unseen* is 100 real chest radiograph reports from Open-i (Demner-Fushman et al. 2016), labelled after the rules were
  last changed and before they were run. **It is the best guide to new text.** The draw is seeded: 17 name a growth in
  the impression, 43 name a nodule or a growth otherwise, and 40 are from the rest. Only 5 have a tumour, ages are
  blanked out, and none is of CT. Most of the lost recall is normal reports that the rules leave empty.
- *Tuned* is 244 real reports on which the rules were changed, which flatters them: 74 mostly of CT from
  openimagingdata/CDEStaging and socd06/medical-nlp, and 170 from Open-i. Before that tuning, precision on its parts was
  85% to 94%, and lowest on CT.
- *Notes* is the 156 distinct RadGPT texts (Bassi et al. 2025), on which the rules were also changed. Most give no size,
  age or phase.
- *Held-out* is 50 short synthetic reports on which the rules were not tuned. The model that wrote the rules also wrote
  these, so real reports are harder.

The first two are read from the folder `PUBLIC_REPORTS`; `benchmarks/labelled_reports.py` gives its layout.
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
    if "PUBLIC_REPORTS" not in os.environ:
        return [Figure("The public reports", "not installed")]
    return [*measured("Unseen", public("unseen")), *measured("Tuned", public("seen"))]


def against_the_authors_labels():
    path = SHARED_DATA / "reports" / "free_text_reports.csv"
    grid, agreed = read_grid(path), 0
    for at, found in enumerate(evenhand.extract(path).cases["tumour_organ"]):
        organs = [
            organ for organ in ("liver", "kidney", "pancreas") if grid.numbers(f"{organ.title()} Tumor")[at]
        ]
        agreed += found in organs if organs else found is None
    return Figure(
        "Notes: tumour organ agrees with the labels of RadGPT's authors", f"{agreed} of {grid.frame.height}"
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
        *on_public_reports(),
        *measured("Notes", notes)[:2],
        against_the_authors_labels(),
        *measured("Held-out", held_out)[:2],
        *beside_medspacy(held_out),
    ]
