"""Reading real reports with a small language model.

SmolLM2-1.7B-Instruct as Q8_0 on llama.cpp, at the address in `MODEL_ENDPOINT`. It is far smaller than the models
that the prompt is written for, and no larger one was measured. It reads 60 short real reports: 22 chest CT
reports of CDEStaging, and 38 RadGPT notes, among them every short one with a tumour. The
labels are model-labelled and were made first. The prompt was not changed after the run. The rules were tuned on
these reports, so their figures here flatter them.

*The model* is its values after the checks. *Together* is what `extract` gives by default.
"""

import os

import polars as pl

import evenhand
from benchmarks.harness import Figure, small_model
from benchmarks.labelled_reports import accuracy_figures, chest_scans, real, share_text

_LONGEST_NOTE = 700


def sample():
    notes = pl.concat([real("seen"), real("unseen")]).filter(pl.col("text").str.len_chars() <= _LONGEST_NOTE)
    notes = notes.sample(fraction=1, shuffle=True, seed=0)
    notes = notes.sort(pl.col("tumour_present").ne_missing("True"), maintain_order=True).head(38)
    reports = pl.concat([chest_scans().head(22), notes]).sample(fraction=1, shuffle=True, seed=0)
    return reports.with_columns(case=pl.int_range(pl.len()).cast(pl.String))


def read(labelled):
    return evenhand.extract(
        labelled.select("case", "text"),
        labels=labelled.drop("text"),
        workers=2,
        **small_model(),
    )


def run():
    if not {"MODEL_ENDPOINT", "PUBLIC_REPORTS"} <= os.environ.keys():
        return [Figure("The model or the reports", "not installed")]
    labelled = sample()
    result = read(labelled)
    facts = result._parts[0].facts
    given = sum(facts.rejections.values()) + facts.model_accepted
    tumours = result.cases.join(labelled.filter(tumour_present="True").select("case"), on="case")
    return [
        *accuracy_figures("The model", result.accuracy, "model"),
        *accuracy_figures("The rules", result.accuracy, "rules"),
        *accuracy_figures("Together", result.accuracy),
        Figure("Together: tumours found", share_text(tumours["tumour_present"].sum(), tumours.height)),
        *(Figure(f"Refused: {why}", f"{count} of {given} values") for why, count in facts.rejections.items()),
        Figure("Reports with no usable reply", f"{facts.unanswered} of {labelled.height}"),
        Figure("Rows of the review sheet", str(result.review.height)),
    ]
