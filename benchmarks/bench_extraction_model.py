"""Reading reports with a small language model.

SmolLM2-135M-Instruct on llama.cpp with one thread, as `. .ci/language-model` installs it. It is slow, so it
reads a seeded sample: 12 synthetic reports and 8 real ones, none of which the prompt was written from. The labels are
model-labelled. The figures are the model's alone, after its quotations were checked; the check shares its
vocabulary with the rules. Replies are cached beside the model's file. No larger model was measured.

So few of its values pass the check that their precision says little. It is of no use for real work.
"""

from pathlib import Path

import evenhand
from benchmarks.harness import Figure
from benchmarks.labelled_reports import accuracy_figures, real, synthetic
from benchmarks.llama_server import installed, llama_server


def run():
    if not installed():
        return [Figure("The model", "not installed")]

    model = Path(installed()[1])
    samples = {
        "Synthetic": synthetic("varied").head(80).sample(12, seed=0),
        "Real": real("unseen").sample(8, seed=0),
    }
    figures = []
    with llama_server() as endpoint:
        for name, labelled in samples.items():
            result = evenhand.extract(
                labelled.select("case", "text"),
                labels=labelled.drop("text"),
                endpoint=endpoint,
                model=model.stem,
                workers=1,
                timeout=3600,
                cache=model.with_name("replies"),
            )
            facts = result._parts[0].facts
            rejected = sum(facts["rejections"].values())
            figures += [
                *accuracy_figures(f"{name}, the model", result.accuracy, "model"),
                Figure(
                    f"{name}: its values that were rejected",
                    f"{rejected} of {rejected + facts['model_accepted']}",
                ),
                Figure(
                    f"{name}: reports with no usable reply", f"{facts['unanswered']} of {labelled.height}"
                ),
            ]
    return figures
