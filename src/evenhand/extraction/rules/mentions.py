"""The findings that one sentence names, and whether it affirms, doubts or denies each."""

import re
from itertools import pairwise

from evenhand.core.organs import ORGAN_WORDS
from evenhand.extraction.rules.lexicon import Lexicon, Term
from evenhand.extraction.rules.natures import FINDINGS, NAMED, UNNAMED, Assertion, Mention
from evenhand.extraction.rules.vocabulary import CUES, NOUNS, QUALITIES

LEXICON = Lexicon({f"organ={organ}": words for organ, words in ORGAN_WORDS.items()}, NOUNS, QUALITIES, CUES)

OPENS: dict[str, Assertion] = {
    "denies": "denied",
    "doubts": "doubted",
    "?": "doubted",
    "past": "past",
    "asks": "past",
    "family": "past",
}
CLOSES: dict[str, Assertion] = {"denied": "denied", "doubted": "doubted", "removed": "past"}

_MEASURED = r"\d[\d.,]* ?(?:x|by|-?[cm]m)"
# A phrase of its own begins, which an earlier "no" does not reach.
_FRESH_START = re.compile(
    rf"(?:,|\b(?:and|with|containing|showing|has)) +(?:an?|the|one|two|three|multiple|several|{_MEASURED})\b"
)
_ADVERB = re.compile(r" (?:\w+ly |in part )?")
# "No invasion by the mass" takes the mass for granted.
_PRESUPPOSED = re.compile(
    r"\w (?:of|by|from|within|in|around) (?:the|this) (?:(?!and\b)[\w.-]+ |\d,\d \w+ )*$"
)
_NEW_SINCE = re.compile(rf"(?:,|\bwith|\band) +(?:an? )?(?:new|recurrent|residual|{_MEASURED})")
_ASSERTED = re.compile(
    r" *(?:in|of|at|within) [a-z ]{3,40}(?: measur\w+|, \d| is (?:seen|noted|present))| +measur(?:es|ing)"
)
_SECOND_SUBJECT = re.compile(
    r"\b(?:with|without|causing|containing)\b|\band\b(?! \w+ (?:is|are) $)|,(?! *$)(?!.* or )"
)
_LISTED = re.compile(r"(?:,|,? (?:or|and|nor))(?: [a-z-]+,?){0,3} ")
_LIST_GOES_ON = re.compile(r"(?:, [a-z -]{1,30})*,? n?or ")
_ADVICE = re.compile(r"\b(?:exam|follow|ultrasound|ct\b|mri?\b|biopsy|further|correlat)")
_TREATED_FOR = re.compile(
    r"(?:ectomy|plant\w*|therapy|surgery|resection|ablation|operat\w+|treat\w+|radiation|procedure)\b[^,;]{0,25} for "
    r"(?:[\w.-]+ ){0,5}$"
)
_APPOSITION = re.compile(r" *(?:[:(=-]|is|are|, *an?) *(?:(?:an?|the|simple|known|small) +)*")
_ALTERNATIVE = re.compile(r"\bor\b|/|\bversus\b|\bvs\b")
_BESIDES = re.compile(
    r"\b(?:with|and) (?:\w+ ){0,2}(?:likely|probable|possible|presumed|suspected|proven) (?:\w+ ){0,2}$"
)
_SOURCE = re.compile(r" (?:from|of) (?:[a-z']+ ){0,4}")
_ANSWER = re.compile(r" *(?:$|[.,;]|evidence\W*$|seen|identified|present|detected)")
_APART = re.compile(r"\b(?:with|an?|the|in|is|are|no)\b|[;:)]")
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        ";",
        r"\b(?:and|with|but|plus|as well as|without|no)\b(?! (?:tail|body|neck|uncinate))|, (?=an? |the )",
        r"[,(](?!\d)",
    )
]


def find_mentions(text: str, terms: list[Term]) -> list[Mention]:
    reader = _MentionReader(text)
    for term in terms:
        reader.take(term)
    reader.finish()
    mentions = reader.mentions
    for mention, following in pairwise(mentions):
        mention.end = following.start = _boundary(text, mention, following)
    if mentions and reader.linked and reader.assertion != "denied":
        rest = text[terms[-1].end :]
        mentions[-1].explained = bool(
            terms[-1].kind == "organ" or re.search("[a-z]{4}", rest)
        ) and not _ADVICE.search(rest)
    if mentions and text.endswith("?") and mentions[-1].assertion == "affirmed":
        mentions[-1].assertion = "doubted"
    return mentions


def assertion_at(text: str, start: int, end: int) -> Assertion:
    """Whether the sentence affirms, doubts or denies these words, taken as the name of a finding."""
    around = [
        term
        for term in LEXICON.terms(text)
        if (term.end <= start or term.start >= end) and term.kind not in FINDINGS
    ]
    terms = sorted([Term("other", "", start, end), *around], key=lambda term: term.start)
    return find_mentions(text, terms)[0].assertion


class _MentionReader:
    """Walks a sentence's terms from left to right, carrying the cues that are in force."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.mentions: list[Mention] = []
        self.clause = 0  # the first mention of the present clause
        self.assertion: Assertion = "affirmed"
        self.cue = Term("", "", 0, 0)  # the word that set the assertion
        self.linked = False  # after "suggesting" or "likely", where a diagnosis is expected
        self.partial = False  # after "no other"
        self.qualities: list[tuple[Term, Assertion]] = []  # since the last noun

    def take(self, term: Term) -> None:
        kind = term.kind
        if kind in FINDINGS:
            self._finding(term)
        elif kind == "quality":
            self._quality(term)
        elif kind == "past" and re.match(r"(?:resected|ablated) *(?:[,.;)]|$)", self.text[term.start :]):
            self._close(term._replace(kind="removed"))
        elif kind in OPENS:
            self._open(term)
        elif kind in CLOSES:
            self._close(term)
        elif kind in ("means", "stop") and self._prolongs_the_cue(term):
            self.cue, self.linked = self.cue._replace(end=term.end), True
        elif kind == "means":
            # "No mass to suggest cancer" stays denied; "no enhancement, suggesting a cyst" does not.
            if self.assertion == "denied" and "," in self._since_cue(term):
                self.assertion = "affirmed"
            self.linked = True
        elif kind == "versus":
            self._versus(term)
        elif kind == "partial":
            self.partial = True
        elif kind in ("stop", ";") or (kind == "shows" and not self._denies_the_subject(term)):
            self.assertion, self.linked, self.partial = "affirmed", False, False
            self.clause = len(self.mentions)
            self.qualities.clear()
        elif kind == ")" and "(" not in self._since_cue(term):
            self.assertion = "affirmed"
        if kind in ("inert", "normal", "quality") and self._heads_a_denied_list(term):
            self._open(term._replace(kind="denies", value=""))

    def _prolongs_the_cue(self, term: Term) -> bool:
        """As in "no findings consistent with" and "may be partly due to", which begin no new phrase."""
        if self.assertion == "affirmed":
            return False
        between = self._since_cue(term)
        if term.kind == "stop":
            return self.text.endswith((" to", " by"), 0, term.end) and bool(_ADVERB.fullmatch(between))
        heads_the_clause = self.assertion == "denied" and len(self.mentions) == self.clause
        return bool(
            _ADVERB.fullmatch(between) or (heads_the_clause and re.fullmatch(r" (?:\w+ ){1,3}", between))
        )

    def _heads_a_denied_list(self, term: Term) -> bool:
        """As in "No acute abnormality or mass", where a longer phrase has swallowed the "no"."""
        return self.text.startswith(("no ", "without "), term.start) and bool(
            _LIST_GOES_ON.match(self.text, term.end)
        )

    def finish(self) -> None:
        """A doubt that no finding follows is about the one before: "a cancer is hard to exclude"."""
        dangles = self.cue.kind == "doubts" and self.mentions and self.mentions[-1].noun.end <= self.cue.start
        if dangles and not self.mentions[-1].diagnoses and not self.text[self.cue.end :].strip(" .)"):
            self._close(self.cue._replace(kind="doubted"))

    def _since_cue(self, term: Term) -> str:
        return self.text[self.cue.end : term.start]

    def _denies_the_subject(self, verb: Term) -> bool:
        """As in "Neither kidney contains a mass"."""
        return (
            self.assertion == "denied"
            and self.cue.start == 0
            and not self.mentions
            and not re.search(r",|\band\b", self._since_cue(verb))
        )

    def _open(self, term: Term) -> None:
        assertion, last = OPENS[term.kind], self.mentions[-1] if self.mentions else None
        is_answer = self.text[: term.start].rstrip().endswith((":", "?", " -", "=")) and _ANSWER.match(
            self.text, term.end
        )
        if assertion == "denied" and is_answer and last and not last.diagnoses:
            last.assertion = "denied"
        if assertion == "doubted":
            self.linked = True
            if self.assertion == "past" or (self.assertion == "denied" and "," not in self._since_cue(term)):
                return
        elif term.value == "reading":
            self.linked = True
        elif last and self.linked and not last.diagnoses:
            last.explained = True
        self.assertion, self.cue, self.partial = assertion, term, False

    def _close(self, term: Term) -> None:
        assertion = CLOSES[term.kind]
        if len(self.mentions) == self.clause and self.text.startswith("absent", term.start):
            self.assertion, self.cue = assertion, term
        if not self.mentions or self.mentions[-1].assertion in ("denied", "past"):
            return
        last = self.mentions[-1]
        noun = last.diagnoses[-1][0] if last.diagnoses else last.noun
        between = re.sub(r"\(.*?\)|, (?:which|that|previously)[^,]*,?", "", self.text[noun.end : term.start])
        if _SECOND_SUBJECT.search(between) or ";" in between:
            return
        if last.diagnoses:
            last.diagnoses[-1] = (noun, assertion)
        else:
            last.assertion = assertion
            for earlier in reversed(self.mentions[self.clause : -1]):
                in_list = _LISTED.fullmatch(self.text, earlier.noun.end, last.noun.start)
                if not in_list or re.search(r"\d", self.text[: earlier.noun.start]):
                    break
                earlier.assertion, last = assertion, earlier

    def _versus(self, term: Term) -> None:
        if not self.mentions or re.match(r"\.? *(?:\d|prior|previous)", self.text[term.end :]):
            return
        last = self.mentions[-1]
        last.diagnoses = [(noun, "doubted") for noun, _ in last.diagnoses]
        if last.assertion == "affirmed" and term.start - last.noun.end < 3:
            last.assertion = "doubted"
        if self.assertion == "affirmed":
            self.assertion, self.cue, self.linked = "doubted", term, True

    def _quality(self, term: Term) -> None:
        self.qualities.append((term, self.assertion))
        if not self.mentions:
            return
        # If it belongs to the next noun instead, `_qualities_before` moves it there.
        last = self.mentions[-1]
        if self.assertion == "affirmed":
            last.qualities.add(term.value)
        elif self.assertion == "doubted" and term.value in ("malignant", "metastatic", "benign"):
            last.diagnoses.append(
                (term._replace(kind="benign" if term.value == "benign" else "tumour", value=""), "doubted")
            )
        elif self.assertion == "denied" and term.value == "malignant" and not self._since_cue(term).strip():
            last.diagnoses += [(term._replace(kind="tumour", value=""), "denied")] * self.text.startswith(
                "not", self.cue.start
            )

    def _finding(self, term: Term) -> None:
        if self.linked and self._last_is_a_feature() and term.kind != "other":
            self.mentions.pop()
        last = self.mentions[-1] if self.mentions else None
        qualities = self._qualities_before(term, last)
        if self.assertion != "affirmed" and self._cue_has_lapsed(term):
            self.assertion = "affirmed"
        if last and self._joins(last, term):
            last.qualities |= qualities
        else:
            if (
                self.assertion == "affirmed"
                and not self.linked
                and term.kind == "tumour"
                and _TREATED_FOR.search(self.text, 0, term.start)
            ):
                self.assertion, self.cue = "past", term._replace(kind="past", end=term.start)
            self.mentions.append(
                Mention(
                    term,
                    self.assertion,
                    0,
                    len(self.text),
                    qualities,
                    partial=self.partial,
                    explains=self.linked,
                )
            )
        self.qualities.clear()
        self.linked = False

    def _last_is_a_feature(self) -> bool:
        """As the scar in "a mass with a central scar is typical of ..."."""
        if len(self.mentions) < 2 or self.mentions[-1].noun.kind != "other" or self.mentions[-1].diagnoses:
            return False
        growth, feature = self.mentions[-2:]
        between = self.text[growth.noun.end : feature.noun.start]
        return growth.noun.kind in UNNAMED[:3] and bool(re.search(r"\b(?:with|containing)\b[^;]*$", between))

    def _qualities_before(self, noun: Term, last: Mention | None) -> set[str]:
        qualities = set()
        for quality, _ in self.qualities:
            between = self.text[quality.end : noun.start]
            if len(between) < 45 and not _APART.search(between):
                qualities.add(quality.value)
                if last:
                    last.diagnoses = [
                        diagnosis for diagnosis in last.diagnoses if diagnosis[0].start != quality.start
                    ]
                    if self.text.find(self.text[quality.start : quality.end]) == quality.start:
                        last.qualities.discard(quality.value)
        return qualities

    def _cue_has_lapsed(self, noun: Term) -> bool:
        between = self._since_cue(noun)
        if self.assertion == "past":
            return "patient" in between if self.cue.kind == "family" else bool(_NEW_SINCE.search(between))
        if self.text[self.cue.start : self.cue.end] == "not" and re.search(r",|\band\b", between):
            return True
        if self.assertion == "denied" and re.search(r"\bn?or\b(?!.*,)", between):
            return False
        if self.assertion == "denied" and not self.linked and _PRESUPPOSED.search(between):
            return not re.search("evidence|sign|trace|visuali|recur|correlate|residu", between)
        continues = "," in between or " and " in between
        return bool(_FRESH_START.search(between) or (continues and _ASSERTED.match(self.text, noun.end)))

    def _joins(self, last: Mention, term: Term) -> bool:
        """Take `term` as more about the last finding, if it is that rather than a new one."""
        between = self.text[(last.diagnoses[-1][0] if last.diagnoses else last.noun).end : term.start]
        if not between.strip(" -"):
            _compound(last, term)
        elif last.noun.kind == "metastasis" and term.kind == "tumour" and _SOURCE.fullmatch(between):
            last.diagnoses.append((term._replace(value=""), "past"))
        elif (
            last.diagnoses
            and len(between) < 30
            and _ALTERNATIVE.search(between)
            and self.assertion != "denied"
        ):
            last.diagnoses = [(noun, "doubted" if was == "affirmed" else was) for noun, was in last.diagnoses]
            last.diagnoses.append((term, "doubted"))
        elif last.assertion in ("affirmed", "doubted") and self._is_diagnosis(last, term, between):
            last.diagnoses.append((term, self.assertion))
        else:
            return False
        return True

    def _is_diagnosis(self, last: Mention, term: Term, between: str) -> bool:
        if last.noun.kind == "other" and term.kind in (*NAMED, "mass") and self.assertion == "affirmed":
            return False
        if self.linked:
            return not _BESIDES.search(between) and not (
                term.kind in UNNAMED and re.search(_MEASURED, between[-30:])
            )
        if last.diagnoses:
            return self.assertion == "doubted" and len(between) < 30
        if last.noun.kind not in UNNAMED or term.kind in UNNAMED or self.assertion != "affirmed":
            return False
        if term.kind in ("other", "node"):
            return last.noun.kind != "mass" and bool(re.search(r"(?:, an?|\bdue to) $", between))
        is_last_word = not self.text[term.end :].strip(" .)") and re.search(
            r"[,:(] *(?:an? )?(?:simple |benign )?$", between
        )
        return bool(is_last_word or _APPOSITION.fullmatch(between))


def _compound(mention: Mention, term: Term) -> None:
    """Two nouns in a row name one thing: "mass lesion", "nodular shadow", "tumour metastasis"."""
    noun = mention.noun
    if mention.diagnoses:
        return
    weaker = noun.kind in UNNAMED[1:] and term.kind not in UNNAMED[UNNAMED.index(noun.kind) :]
    if weaker or (noun.kind != "node" and term.kind in ("metastasis", "node")):
        mention.noun = term._replace(start=noun.start)
    else:
        mention.noun = noun._replace(end=term.end)


def _boundary(text: str, first: Mention, second: Mention) -> int:
    """Where the words about one finding end and those about the next begin."""
    start = min(max([first.noun.end, *(term.end for term, _ in first.diagnoses)]), second.noun.start)
    for pattern in _BREAKS:
        breaks = [match.start() for match in pattern.finditer(text, start, second.noun.end)]
        if breaks := [at for at in breaks if at < second.noun.start]:
            return breaks[-1]
    return start
