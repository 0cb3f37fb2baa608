"""A finding as a sentence names it, and what kind of thing that makes it."""

from dataclasses import dataclass, field
from typing import Literal

from evenhand.extraction.rules.lexicon import Term

Assertion = Literal["affirmed", "doubted", "denied", "past"]
# A "possible" tumour is one that the report raises and leaves open; a "vague" finding is not named at all.
Nature = Literal["tumour", "possible", "vague", "benign", "other"]

NAMED = ("tumour", "metastasis")
UNNAMED = ("mass", "lesion", "nodule", "sign")
GROWTHS = (*NAMED, *UNNAMED)
HARMLESS = ("benign", "other", "node")
FINDINGS = (*GROWTHS, *HARMLESS)


@dataclass
class Mention:
    noun: Term
    assertion: Assertion
    start: int  # of the stretch of the sentence that is about it
    end: int
    qualities: set[str] = field(default_factory=set)
    diagnoses: list[tuple[Term, Assertion]] = field(default_factory=list)  # "likely a cyst"
    partial: bool = False  # "no other mass"
    explains: bool = False  # "suggesting a cyst", with nothing before it to explain
    explained: bool = False  # "suggesting ...", even if in words that the vocabulary lacks

    @property
    def nature(self) -> Nature:
        nature = _nature(self)
        return "possible" if nature == "tumour" and self.assertion == "doubted" else nature

    @property
    def is_bare(self) -> bool:
        """A "lesion" that is not named further."""
        named = any(assertion == "affirmed" for _, assertion in self.diagnoses)
        return self.noun.kind == "lesion" and not named and not self.qualities & {"malignant", "metastatic"}


def _nature(mention: Mention) -> Nature:
    kind, qualities = mention.noun.kind, mention.qualities
    diagnoses = [
        (term.kind, assertion)
        for term, assertion in mention.diagnoses
        if assertion in ("affirmed", "doubted")
    ]
    neoplastic = [assertion for read, assertion in diagnoses if read in (*NAMED, "mass")]
    harmless = [(read, assertion) for read, assertion in diagnoses if read in HARMLESS]
    if kind in HARMLESS:
        if neoplastic or (kind != "other" and qualities & {"metastatic", "malignant", "indeterminate"}):
            return "tumour" if "affirmed" in neoplastic and kind != "node" else "possible"
        return "benign" if kind == "benign" else "other"
    if harmless and neoplastic:
        favoured = diagnoses[0][0] in NAMED and diagnoses[0][1] == "affirmed"
        is_tumour = kind in NAMED or (favoured and (kind == "mass" or harmless[0][1] == "doubted"))
        return "tumour" if is_tumour else "possible"
    if harmless:
        if ("lesion", "doubted") in diagnoses[1:]:
            return "vague"
        if kind in (*NAMED, "mass") and all(assertion == "doubted" for _, assertion in harmless):
            return "possible"
        return "benign" if harmless[0][0] == "benign" else "other"
    if kind in NAMED or "affirmed" in neoplastic or qualities & {"malignant", "metastatic"}:
        return "tumour"
    if neoplastic:
        return "tumour" if kind == "mass" or (kind == "lesion" and "solid" in qualities) else "possible"
    return _by_description(mention)


def _by_description(mention: Mention) -> Nature:
    """The nature of a finding for which no diagnosis is offered."""
    kind, qualities = mention.noun.kind, mention.qualities
    if kind == "mass":
        if "benign" not in qualities and (
            "solid" in qualities or not qualities & {"indeterminate", "harmless"}
        ):
            return "tumour"
        return "benign" if "benign" in qualities and "solid" not in qualities else "possible"
    if "cystic" in qualities and not qualities & {"solid", "complex"}:
        return "vague" if "indeterminate" in qualities else "benign"
    if "benign" in qualities or any(
        term.kind == "tumour" and assertion == "denied" for term, assertion in mention.diagnoses
    ):
        return "benign" if kind != "sign" or mention.diagnoses else "other"
    if kind == "sign" or qualities & {"tiny", "harmless", "calcified"}:
        return "other"
    if kind == "nodule":
        return "other" if mention.explained else "vague"
    return "possible" if mention.explained or qualities & {"indeterminate", "cystic"} else "tumour"
