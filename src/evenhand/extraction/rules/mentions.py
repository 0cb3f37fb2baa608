"""The findings that one sentence names, and whether it affirms, doubts or denies each."""

import re
from dataclasses import dataclass, field
from typing import Literal

from evenhand.extraction.rules.anatomy import ORGAN_WORDS
from evenhand.extraction.rules.lexicon import Lexicon, Term
from evenhand.extraction.rules.sentences import Sentence
from evenhand.extraction.rules.vocabulary import CUES, NOUNS, QUALITIES

Stance = Literal["affirmed", "doubted", "denied", "past"]
Nature = Literal["tumour", "possible", "vague", "benign", "other"]

LEXICON = Lexicon({f"organ={organ}": words for organ, words in ORGAN_WORDS.items()}, NOUNS, QUALITIES, CUES)
GROWTHS = ("tumour", "metastasis", "mass", "lesion", "spot")
FINDINGS = (*GROWTHS, "benign", "other", "node")
_OPENS: dict[str, Stance] = {
    "denies": "denied",
    "doubts": "doubted",
    "past": "past",
    "asks": "past",
    "family": "past",
}
_CLOSES: dict[str, Stance] = {"denied": "denied", "doubted": "doubted", "removed": "past"}

# A phrase of its own begins, which an earlier "no" does not reach.
_FRESH_START = re.compile(
    r"(?:,|\band|\bwith) +(?:an?|the|one|two|three|multiple|several|\d[\d.,]* ?(?:x|-?[cm]m))\b"
)
_SECOND_SUBJECT = re.compile(r"\b(?:with|and|without|causing|containing)\b|,")
_ASSERTED = re.compile(
    r" *(?:in|of|at|within) [a-z ]{3,40} (?:measur\w+|is (?:seen|noted|present))| +measur(?:es|ing)"
)
_APPOSITION = re.compile(r" *(?:[:(=-]|is|are|, *(?:an?)?) *(?:(?:an?|the|simple|known|small) +)*")
_ALTERNATIVE = re.compile(r"\bor\b|/|\bversus\b|\bvs\b")


@dataclass
class Mention:
    noun: Term
    stance: Stance
    start: int  # of the words that belong to it
    end: int
    qualities: set[str] = field(default_factory=set)
    readings: list[tuple[Term, Stance]] = field(default_factory=list)  # what it is said to be
    partial: bool = False  # "no other mass"
    explains: bool = False  # "suggesting a cyst", with nothing before it to explain

    @property
    def nature(self) -> Nature:
        kind, qualities = self.noun.kind, self.qualities
        readings = [
            (term.kind, stance) for term, stance in self.readings if stance in ("affirmed", "doubted")
        ]
        neoplastic = [stance for read, stance in readings if read in ("tumour", "metastasis", "mass")]
        harmless = [(read, stance) for read, stance in readings if read in ("benign", "other", "node")]
        if kind in ("benign", "other", "node"):
            if "metastatic" in qualities or kind == "node" or not neoplastic:
                return "benign" if kind == "benign" else "other"
            return "tumour" if "affirmed" in neoplastic else "possible"
        if kind in ("tumour", "metastasis"):
            return "possible" if harmless and kind == "metastasis" else "tumour"
        if harmless and not neoplastic:
            if kind == "mass" and all(stance == "doubted" for _, stance in harmless):
                return "possible"
            return "benign" if harmless[0][0] == "benign" else "other"
        if harmless:
            favoured = readings[0][0] in ("tumour", "metastasis") and readings[0][1] == "affirmed"
            return "tumour" if favoured and (kind == "mass" or harmless[0][1] == "doubted") else "possible"
        if "affirmed" in neoplastic or qualities & {"malignant", "metastatic"}:
            return "tumour"
        if neoplastic:
            return "tumour" if kind == "mass" or (kind == "lesion" and "solid" in qualities) else "possible"
        if "benign" in qualities and (kind != "mass" or not qualities & {"solid"}):
            return "benign" if kind in ("mass", "lesion") else "other"
        if kind == "mass":
            return "possible" if "indeterminate" in qualities and "solid" not in qualities else "tumour"
        if "tiny" in qualities:
            return "other"
        if kind == "spot":
            return "vague"
        if "indeterminate" in qualities:
            return "possible"
        return "vague" if "cystic" in qualities and "solid" not in qualities else "tumour"


def find_mentions(sentence: Sentence, terms: list[Term]) -> list[Mention]:
    reader = _Reader(sentence.text)
    for term in terms:
        reader.take(term)
    mentions = reader.mentions
    for mention, following in zip(mentions, mentions[1:], strict=False):
        mention.end = following.start = _cut(sentence.text, mention, following)
    if mentions and sentence.text.endswith("?") and mentions[-1].stance == "affirmed":
        mentions[-1].stance = "doubted"
    return mentions


def stance_at(text: str, start: int, end: int) -> Stance:
    """What a sentence makes of any words in it, as if they named a finding."""
    noun = Term("other", "", start, end)
    reader = _Reader(text)
    around = [term for term in LEXICON.terms(text) if term.end <= start or term.start >= end]
    for term in sorted(
        [noun, *(term for term in around if term.kind not in FINDINGS)], key=lambda one: one.start
    ):
        reader.take(term)
    return reader.mentions[0].stance


class _Reader:
    """Walks a sentence's terms from left to right, carrying the cues that are in force."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.mentions: list[Mention] = []
        self.clause = 0  # the first mention of the present clause
        self.stance: Stance = "affirmed"
        self.cue_end = 0
        self.linked = self.partial = False
        self.qualities: list[tuple[Term, Stance]] = []
        self.previous: Term | None = None

    def take(self, term: Term) -> None:
        kind = term.kind
        if kind in FINDINGS:
            self._finding(term)
        elif kind == "quality":
            self._quality(term)
        elif kind in _OPENS or (kind == "mark" and term.value == "?"):
            self._open(term)
        elif kind in _CLOSES:
            self._close(term)
        elif kind == "means":
            # "No mass to suggest cancer" stays denied; "no enhancement, suggesting a cyst" does not.
            if self.stance == "denied" and "," in self.text[self.cue_end : term.start]:
                self.stance = "affirmed"
            self.linked = True
        elif kind == "versus" and self.mentions and self.mentions[-1].readings:
            self.mentions[-1].readings = [(noun, "doubted") for noun, _ in self.mentions[-1].readings]
            self.stance, self.linked = "doubted", True
        elif kind == "partial":
            self.partial = True
        elif kind == "stop" or (kind == "mark" and term.value == ";"):
            self.stance, self.linked, self.partial = "affirmed", False, False
            self.clause = len(self.mentions)
            self.qualities.clear()
        elif (
            kind == "mark"
            and term.value == ")"
            and "(" in self.text[max(self.cue_end - 25, 0) : self.cue_end]
        ):
            self.stance = "affirmed"
        self.previous = term

    def _open(self, term: Term) -> None:
        stance = _OPENS.get(term.kind, "doubted")
        answer = self.text[: term.start].rstrip().endswith((":", "?", " -", "="))
        if stance == "denied" and answer and self.mentions and not self.mentions[-1].readings:
            if re.match(
                r" *(?:$|[.,;]|evidence\W*$|(?:seen|identified|present|detected))", self.text[term.end :]
            ):
                self.mentions[-1].stance = "denied"
        if stance == "doubted":
            self.linked = True
            if self.stance == "past" or (
                self.stance == "denied" and "," not in self.text[self.cue_end : term.start]
            ):
                return
        self.stance, self.cue_end, self.partial = stance, term.end, False

    def _close(self, term: Term) -> None:
        stance = _CLOSES[term.kind]
        if not self.mentions:
            return
        last = self.mentions[-1]
        noun = last.readings[-1][0] if last.readings else last.noun
        between = self.text[noun.end : term.start]
        if stance != "doubted" and _SECOND_SUBJECT.search(
            re.sub(r"\(.*?\)|, *$| and (?=\w+ (?:is|are) $)", "", between)
        ):
            return
        if last.readings:
            last.readings[-1] = (noun, stance)
            return
        before = self.mentions[-2] if len(self.mentions) > 1 else None
        if stance != "denied" or "likely" in self.text[term.start : term.end]:
            if before and before.noun.kind in ("mass", "lesion", "spot") and last.noun.kind == "tumour":
                before.readings.append((self.mentions.pop().noun, stance))
                return
        last.stance = stance
        for earlier in reversed(self.mentions[self.clause : -1]):
            if not re.fullmatch(
                r"(?:,|,? (?:or|and|nor))(?: \w+){0,2} ", self.text[earlier.noun.end : last.noun.start]
            ):
                break
            if re.search(r"\d", self.text[: earlier.noun.start]):
                break
            earlier.stance, last = stance, earlier

    def _quality(self, term: Term) -> None:
        last = self.mentions[-1] if self.mentions else None
        self.qualities.append((term, self.stance))
        if (
            last is None
            or _FRESH_START.search(self.text, last.noun.end, term.start)
            and term.value == "solid"
        ):
            return
        # It may yet turn out to belong to the next noun, which then takes it back.
        if self.stance == "affirmed":
            last.qualities.add(term.value)
        elif self.stance == "doubted" and term.value in ("malignant", "metastatic", "benign"):
            last.readings.append(
                (term._replace(kind="benign" if term.value == "benign" else "tumour", value=""), "doubted")
            )

    def _finding(self, term: Term) -> None:
        text, last = self.text, self.mentions[-1] if self.mentions else None
        own = self._qualities_before(term, last)
        if self.stance != "affirmed" and self._cue_has_lapsed(term):
            self.stance = "affirmed"
        if last and self._joins(last, term):
            last.qualities |= own
        else:
            mention = Mention(
                term, self.stance, 0, len(text), own, partial=self.partial, explains=self.linked
            )
            if not last:
                mention.qualities |= {
                    q.value for q, stance in self.qualities if stance == "affirmed" and q.value != "solid"
                }
            self.mentions.append(mention)
        self.qualities.clear()
        self.linked = False

    def _qualities_before(self, noun: Term, last: Mention | None) -> set[str]:
        own = set()
        for quality, stance in self.qualities:
            between = self.text[quality.end : noun.start]
            if len(between) < 45 and not re.search(r"\b(?:with|an?|the|in|is|are|no)\b|[;:)]", between):
                if stance != "denied" or self.stance == "denied":
                    own.add(quality.value)
                if last:
                    last.readings = [one for one in last.readings if one[0].start != quality.start]
                    if self.text.find(self.text[quality.start : quality.end]) == quality.start:
                        last.qualities.discard(quality.value)
        return own

    def _cue_has_lapsed(self, noun: Term) -> bool:
        between = self.text[self.cue_end : noun.start]
        if self.stance == "past":
            return bool(re.search(r"(?:,|\bwith|\band) +(?:an? )?(?:new|\d[\d.,]* ?(?:x|-?[cm]m))", between))
        if self.stance == "doubted":
            return bool(_FRESH_START.search(between))
        listed = re.search(r"\bn?or\b", between)
        return not listed and bool(
            _FRESH_START.search(between)
            or (("," in between or " and " in between) and _ASSERTED.match(self.text, noun.end))
        )

    def _joins(self, last: Mention, term: Term) -> bool:
        """Take `term` as more about the last finding, if it is that rather than a new one."""
        latest = last.readings[-1][0] if last.readings else last.noun
        between = self.text[latest.end : term.start]
        if not between.strip(" -/"):  # "mass lesion", "nodular shadow", "node metastasis"
            if last.readings:
                return True
            if last.noun.kind in ("lesion", "spot") or (
                last.noun.kind != "node" and term.kind == "metastasis"
            ):
                last.noun = term._replace(start=last.noun.start)
            else:
                last.noun = last.noun._replace(end=term.end)
            return True
        describes = last.noun.kind in ("mass", "lesion", "spot") and last.stance in ("affirmed", "doubted")
        if (
            describes
            and self.linked
            and not re.search(
                r"\b(?:with|and) (?!(?:is |are )?(?:most |highly )?(?:consi|sugg|comp|susp|conc|likely rep))(?:\w+ ){0,2}(?:likely|probable|possible|presumed|suspected) (?:\w+ )?$",
                between,
            )
        ):
            last.readings.append((term, self.stance))
            return True
        if last.readings and len(between) < 30 and (_ALTERNATIVE.search(between) or self.stance == "doubted"):
            stance = "doubted" if _ALTERNATIVE.search(between) else self.stance
            last.readings = [
                *((noun, stance if was == "affirmed" else was) for noun, was in last.readings),
                (term, stance),
            ]
            return True
        if describes and term.kind in ("tumour", "metastasis", "benign") and self.stance == "affirmed":
            ends_sentence = not self.text[term.end :].strip(" .)")
            if _APPOSITION.fullmatch(between) or (
                ends_sentence and re.search(r"[,:(] *(?:simple )?$", between)
            ):
                last.readings.append((term, self.stance))
                return True
        return False


def _cut(text: str, first: Mention, second: Mention) -> int:
    """Where the words about one finding end and those about the next begin."""
    start = max([first.noun.end, *(term.end for term, _ in first.readings)])
    start = min(start, second.noun.start)
    for pattern in (
        r";",
        r"\b(?:and|with|but|plus|as well as|without|no)\b(?! (?:tail|body|neck|uncinate))|, (?=an? |the )",
        r"[,(](?!\d)",
    ):
        if breaks := list(re.finditer(pattern, text[start : second.noun.start])):
            return start + breaks[-1].start()
    return start
