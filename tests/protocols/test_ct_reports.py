import json

import numpy as np
import pytest

import evenhand
from evenhand.inputs.evidence import evidence_tasks

SENTENCES = [
    "No pleural effusion is seen.",
    "The trachea and both main bronchi are open .",
    "There is a 4 mm nodule in the left lung . ",
    "Heart size is normal.\n",
    " Bone structures are intact.",
    'A "ground glass" area lies in the right_upper lobe.',
]


def write_inputs(folder):
    """Synthetic reports with stray spaces, quotes and line breaks. Teams cut, repeat and shuffle them."""
    rng = np.random.default_rng(3)
    real = [" ".join(rng.choice(SENTENCES, 4)) for _ in range(8)]
    teams = {
        "copying": [f"{text}<|eot_id|>" for text in real],
        "brief": [text[: 2 + 9 * index] for index, text in enumerate(real)],
        "wordy": [f" {text} {text.lower()} " for text in real],
        "shuffled": real[::-1],
    }

    def document(texts):
        return {
            "generated_reports": [
                {"input_image_name": f"valid_{n}.mha", "report": t} for n, t in enumerate(texts)
            ]
        }

    (folder / "teams").mkdir(parents=True)
    (folder / "truth.json").write_text(json.dumps(document(real)))
    for team, texts in teams.items():
        (folder / "teams" / f"{team}.json").write_text(
            json.dumps([{"outputs": [{"value": document(texts)}]}])
        )


def test_ct_reports_equal_their_official_code(tmp_path, official):
    write_inputs(tmp_path)
    result = evenhand.evaluate(
        protocol="ct-reports", references=tmp_path / "truth.json", predictions=tmp_path / "teams", workers=1
    )
    figures = {f"{team} {name}": value for team, name, value in result.official.rows()}
    assert figures == pytest.approx(official("ct-reports")["figures"], abs=1e-6)


def test_a_missing_report_counts_as_empty_and_the_written_evidence_ranks(tmp_path, cli):
    real = {"a": "no pleural effusion", "b": "a small nodule", "c": "clear lungs here"}
    (tmp_path / "teams").mkdir()
    for name, texts in {"real": real, "teams/A": real, "teams/B": {**real, "c": ""}}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(texts))
    metrics = ["--metric", "corpus_rouge_l", "--metric", "corpus_bleu(order=2)"]
    assert (
        cli("score", "--references", "real.json", "--predictions", "teams", *metrics, "--out", "out").status
        == 0
    )
    for metric, value in {"corpus_rouge_l": 2 / 3, "corpus_bleu(order=2)": np.exp(1 - 9 / 6)}.items():
        assert evenhand.rank(tmp_path / "out", metrics=[metric]).leaderboard[
            "score"
        ].to_list() == pytest.approx([1, value])


@pytest.mark.parametrize("metric", [evenhand.metrics.corpus_bleu, evenhand.metrics.corpus_rouge_l])
def test_a_weight_counts_as_that_many_copies_of_the_report(metric):
    texts = SENTENCES, [" ".join(text.split()[: 2 + index]) for index, text in enumerate(SENTENCES)]
    scored = evenhand.score(*(dict(zip("abcdef", side, strict=True)) for side in texts), metrics=[metric])
    (task,), weights = evidence_tasks(scored.pooled, ""), np.array([2, 0, 1, 3, 1, 2])
    copies = ([text.strip() for text in np.repeat(side, weights)] for side in texts)
    assert metric.values(task, weights[None].astype(float))[0, 0] == pytest.approx(metric(*copies))
