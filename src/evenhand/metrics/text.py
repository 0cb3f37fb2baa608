"""How close a generated report is to the real one, word by word. None of these knows what the words mean."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.errors import InputError
from evenhand.core.metric import MetricParameter
from evenhand.core.optional import require
from evenhand.metrics.per_case import CaseMetric, Pair

LONGEST_PHRASE = 4  # in words, for the BLEU of a corpus
_ROUGE = "ROUGE was rouge-score's F-measure, without stemming, on runs of letters and digits in any script."


@dataclass(frozen=True, eq=False)
class TextPair:
    holds: ClassVar[str] = "texts"
    reference: str
    prediction: str

    @classmethod
    def of_arrays(cls, reference: Array, prediction: Array) -> "TextPair":
        return cls(reference.item(), prediction.item())

    def as_arrays(self) -> tuple[Any, Any, dict[str, Any]]:
        return self.reference, self.prediction, {}


@dataclass(frozen=True, kw_only=True, repr=False)
class TextMetric(CaseMetric):
    pair: type[Pair] = TextPair

    def of_arrays(self, reference: Any, prediction: Any, **options: Any) -> float:
        if not (isinstance(reference, str) and isinstance(prediction, str)):
            raise InputError(f"{self.name} takes two strings: one case's reference and prediction.")
        return self.of(TextPair.of_arrays(np.array(reference), np.array(prediction), **options))


@TextMetric.define(
    "higher", (0, 1), label="BLEU", parameters=(MetricParameter("order", 4, 1, 9),),
    methods=("BLEU was SacreBLEU's for each case, over 100, with its 13a tokens and exponential smoothing.",),
)  # fmt: skip
def bleu(pair: TextPair, *, order: float) -> float:
    """The share of the prediction's phrases that are in the reference, with a penalty for brevity.

    >>> round(evenhand.metrics.bleu("No pleural effusion is seen", "No pleural effusion is present", order=1), 6)
    0.8
    """
    return min(float(_bleu(int(order)).sentence_score(pair.prediction, [pair.reference]).score) / 100, 1)


_of_words = partial(TextMetric.define, "higher", (0, 1), methods=(_ROUGE,))


@_of_words(label="ROUGE-1")
def rouge_1(pair: TextPair) -> float:
    """The overlap of the two texts' words.

    >>> evenhand.metrics.rouge_1("No pleural effusion here", "No effusion or nodule")
    0.5
    """
    return _rouge("rouge1", pair)


@_of_words(label="ROUGE-2")
def rouge_2(pair: TextPair) -> float:
    """The overlap of the two texts' pairs of words.

    >>> evenhand.metrics.rouge_2("No pleural effusion", "Small pleural effusion")
    0.5
    """
    return _rouge("rouge2", pair)


@_of_words(label="ROUGE-L")
def rouge_l(pair: TextPair) -> float:
    """The overlap of the longest sequence of words that both texts have in the same order.

    >>> evenhand.metrics.rouge_l("left lung, right rib", "right rib, left lung")
    0.5
    """
    return _rouge("rougeL", pair)


def shared_phrases(pair: TextPair) -> list[float]:
    """The words of each text; then by length, the prediction's phrases that the reference has."""
    texts = pair.reference.split(), pair.prediction.split()
    shared = []
    for length in range(1, LONGEST_PHRASE + 1):
        real, made = (
            Counter(tuple(words[at : at + length]) for at in range(len(words) - length + 1))
            for words in texts
        )
        shared.append((real & made).total())
    return [*map(len, texts), *shared]


def shared_sequence(pair: TextPair) -> list[float]:
    """The words of each text, split at every single space, and those of their longest common subsequence.

    A row of the usual table is held as the bits of one number (Crochemore et al. 2001).
    """
    real, made = pair.reference.split(" "), pair.prediction.split(" ") if pair.prediction else []
    places: dict[str, int] = {}
    for at, word in enumerate(real):
        places[word] = places.get(word, 0) | 1 << at
    row = full = (1 << len(real)) - 1
    for word in made:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & full
    return [len(real), len(made), len(real) - row.bit_count()]


class _Words:
    """The library's own tokens for English. It would drop every other letter, and score Greek as empty."""

    def tokenize(self, text: str) -> list[str]:
        return re.findall(r"[^\W_]+", text.lower())


def _rouge(kind: str, pair: TextPair) -> float:
    library = require("rouge_score.rouge_scorer", extra="text", purpose="ROUGE")
    scorer = library.RougeScorer([kind], tokenizer=_Words())
    return float(scorer.score(pair.reference, pair.prediction)[kind].fmeasure)


@cache
def _bleu(order: int) -> Any:
    return require("sacrebleu", extra="text", purpose="BLEU").BLEU(
        max_ngram_order=order, effective_order=True
    )
