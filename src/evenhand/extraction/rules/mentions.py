"""The findings that one sentence names, and whether it affirms, doubts or denies each."""

import re
from itertools import pairwise

from evenhand.extraction.rules.anatomy import ORGAN_WORDS
from evenhand.extraction.rules.lexicon import Lexicon, Term
from evenhand.extraction.rules.natures import FINDINGS, NAMED, UNNAMED, Mention, Stance
from evenhand.extraction.rules.vocabulary import CUES, NOUNS, QUALITIES

LEXICON = Lexicon({f"organ={organ}": words for organ, words in ORGAN_WORDS.items()}, NOUNS, QUALITIES, CUES)

_OPENS: dict[str, Stance] = {
    "denies": "denied",
    "doubts": "doubted",
    "?": "doubted",
    "past": "past",
    "asks": "past",
    "family": "past",
}
_CLOSES: dict[str, Stance] = {"denied": "denied", "doubted": "doubted", "removed": "past"}

_MEASURED = r"\d[\d.,]* ?(?:x|by|-?[cm]m)"
# A phrase of its own begins, which an earlier "no" does not reach.
_FRESH_START = re.compile(
    rf"(?:,|\b(?:and|with|containing|showing|has)) +(?:an?|the|one|two|three|multiple|several|{_MEASURED})\b"
)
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
    reader = _Reader(text)
    for term in terms:
        reader.take(term)
    reader.finish()
    mentions = reader.mentions
    for mention, following in pairwise(mentions):
        mention.end = following.start = _cut(text, mention, following)
    if mentions and reader.linked and reader.stance != "denied":
        rest = text[terms[-1].end :]
        mentions[-1].explained = bool(
            terms[-1].kind == "organ" or re.search("[a-z]{4}", rest)
        ) and not _ADVICE.search(rest)
    if mentions and text.endswith("?") and mentions[-1].stance == "affirmed":
        mentions[-1].stance = "doubted"
    return mentions


def stance_at(text: str, start: int, end: int) -> Stance:
    """What a sentence makes of any words in it, as if they named a finding."""
    around = [
        term
        for term in LEXICON.terms(text)
        if (term.end <= start or term.start >= end) and term.kind not in FINDINGS
    ]
    return find_mentions(text, sorted([Term("other", "", start, end), *around], key=lambda term: term.start))[
        0
    ].stance


class _Reader:
    """Walks a sentence's terms from left to right, carrying the cues that are in force."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.mentions: list[Mention] = []
        self.clause = 0  # the first mention of the present clause
        self.stance: Stance = "affirmed"
        self.cue = Term("", "", 0, 0)  # what set the stance
        self.linked = self.partial = False
        self.qualities: list[tuple[Term, Stance]] = []  # since the last noun

    def take(self, term: Term) -> None:
        kind = term.kind
        if kind in FINDINGS:
            self._finding(term)
        elif kind == "quality":
            self._quality(term)
        elif kind == "past" and re.match(r"(?:resected|ablated) *(?:[,.;)]|$)", self.text[term.start :]):
            self._close(term._replace(kind="removed"))
        elif kind in _OPENS:
            self._open(term)
        elif kind in _CLOSES:
            self._close(term)
        elif kind == "means":
            # "No mass to suggest cancer" stays denied; "no enhancement, suggesting a cyst" does not.
            if self.stance == "denied" and "," in self._since_cue(term):
                self.stance = "affirmed"
            self.linked = True
        elif kind == "versus":
            self._versus(term)
        elif kind == "partial":
            self.partial = True
        elif kind in ("stop", ";") or (kind == "shows" and not self._denies_the_subject(term)):
            self.stance, self.linked, self.partial = "affirmed", False, False
            self.clause = len(self.mentions)
            self.qualities.clear()
        elif kind == ")" and "(" not in self._since_cue(term):
            self.stance = "affirmed"
        if kind in ("inert", "normal", "quality") and self._heads_a_denied_list(term):
            self._open(term._replace(kind="denies", value=""))

    def _heads_a_denied_list(self, term: Term) -> bool:
        """As in "No acute abnormality or mass", where a longer phrase has swallowed the "no"."""
        return self.text.startswith(("no ", "without "), term.start) and bool(
            _LIST_GOES_ON.match(self.text, term.end)
        )

    def finish(self) -> None:
        """A doubt that no finding follows is about the one before: "a cancer is hard to exclude"."""
        dangles = self.cue.kind == "doubts" and self.mentions and self.mentions[-1].noun.end <= self.cue.start
        if dangles and not self.mentions[-1].readings and not self.text[self.cue.end :].strip(" .)"):
            self._close(self.cue._replace(kind="doubted"))

    def _since_cue(self, term: Term) -> str:
        return self.text[self.cue.end : term.start]

    def _denies_the_subject(self, verb: Term) -> bool:
        """As in "Neither kidney contains a mass"."""
        return (
            self.stance == "denied"
            and self.cue.start == 0
            and not self.mentions
            and not re.search(r",|\band\b", self._since_cue(verb))
        )

    def _open(self, term: Term) -> None:
        stance, last = _OPENS[term.kind], self.mentions[-1] if self.mentions else None
        is_answer = self.text[: term.start].rstrip().endswith((":", "?", " -", "=")) and _ANSWER.match(
            self.text, term.end
        )
        if stance == "denied" and is_answer and last and not last.readings:
            last.stance = "denied"
        if stance == "doubted":
            self.linked = True
            if self.stance == "past" or (self.stance == "denied" and "," not in self._since_cue(term)):
                return
        elif term.value == "reading":
            self.linked = True
        elif last and self.linked and not last.readings:
            last.explained = True
        self.stance, self.cue, self.partial = stance, term, False

    def _close(self, term: Term) -> None:
        stance = _CLOSES[term.kind]
        if len(self.mentions) == self.clause and self.text.startswith("absent", term.start):
            self.stance, self.cue = stance, term
        if not self.mentions or self.mentions[-1].stance in ("denied", "past"):
            return
        last = self.mentions[-1]
        noun = last.readings[-1][0] if last.readings else last.noun
        between = re.sub(r"\(.*?\)|, (?:which|that|previously)[^,]*,?", "", self.text[noun.end : term.start])
        if _SECOND_SUBJECT.search(between) or ";" in between:
            return
        before = self.mentions[-2] if len(self.mentions) > 1 else None
        is_opinion = stance == "doubted" or "likely" in self.text[term.start : term.end]
        if last.readings:
            last.readings[-1] = (noun, stance)
        elif is_opinion and before and before.noun.kind in UNNAMED and last.noun.kind == "tumour":
            before.readings.append((self.mentions.pop().noun, stance))  # "a mass; cancer is not excluded"
        else:
            last.stance = stance
            for earlier in reversed(self.mentions[self.clause : -1]):
                in_list = _LISTED.fullmatch(self.text, earlier.noun.end, last.noun.start)
                if not in_list or re.search(r"\d", self.text[: earlier.noun.start]):
                    break
                earlier.stance, last = stance, earlier

    def _versus(self, term: Term) -> None:
        if not self.mentions or re.match(r"\.? *(?:\d|prior|previous)", self.text[term.end :]):
            return
        last = self.mentions[-1]
        last.readings = [(noun, "doubted") for noun, _ in last.readings]
        if last.stance == "affirmed" and term.start - last.noun.end < 3:
            last.stance = "doubted"
        if self.stance == "affirmed":
            self.stance, self.cue, self.linked = "doubted", term, True

    def _quality(self, term: Term) -> None:
        self.qualities.append((term, self.stance))
        if not self.mentions:
            return
        # It may yet turn out to belong to the next noun, which then takes it back.
        last = self.mentions[-1]
        if self.stance == "affirmed":
            last.qualities.add(term.value)
        elif self.stance == "doubted" and term.value in ("malignant", "metastatic", "benign"):
            last.readings.append(
                (term._replace(kind="benign" if term.value == "benign" else "tumour", value=""), "doubted")
            )
        elif self.stance == "denied" and term.value == "malignant" and not self._since_cue(term).strip():
            last.readings += [(term._replace(kind="tumour", value=""), "denied")] * self.text.startswith(
                "not", self.cue.start
            )

    def _finding(self, term: Term) -> None:
        if self.linked and self._last_is_a_feature() and term.kind != "other":
            self.mentions.pop()
        last = self.mentions[-1] if self.mentions else None
        own = self._qualities_before(term, last)
        if self.stance != "affirmed" and self._cue_has_lapsed(term):
            self.stance = "affirmed"
        if last and self._joins(last, term):
            last.qualities |= own
        else:
            if (
                self.stance == "affirmed"
                and not self.linked
                and term.kind == "tumour"
                and _TREATED_FOR.search(self.text, 0, term.start)
            ):
                self.stance, self.cue = "past", term._replace(kind="past", end=term.start)
            self.mentions.append(
                Mention(term, self.stance, 0, len(self.text), own, partial=self.partial, explains=self.linked)
            )
        self.qualities.clear()
        self.linked = False

    def _last_is_a_feature(self) -> bool:
        """As the scar in "a mass with a central scar is typical of ..."."""
        if len(self.mentions) < 2 or self.mentions[-1].noun.kind != "other" or self.mentions[-1].readings:
            return False
        growth, feature = self.mentions[-2:]
        between = self.text[growth.noun.end : feature.noun.start]
        return growth.noun.kind in UNNAMED[:3] and bool(re.search(r"\b(?:with|containing)\b[^;]*$", between))

    def _qualities_before(self, noun: Term, last: Mention | None) -> set[str]:
        own = set()
        for quality, _ in self.qualities:
            between = self.text[quality.end : noun.start]
            if len(between) < 45 and not _APART.search(between):
                own.add(quality.value)
                if last:
                    last.readings = [one for one in last.readings if one[0].start != quality.start]
                    if self.text.find(self.text[quality.start : quality.end]) == quality.start:
                        last.qualities.discard(quality.value)
        return own

    def _cue_has_lapsed(self, noun: Term) -> bool:
        between = self._since_cue(noun)
        if self.stance == "past":
            return "patient" in between if self.cue.kind == "family" else bool(_NEW_SINCE.search(between))
        if self.text[self.cue.start : self.cue.end] == "not" and re.search(r",|\band\b", between):
            return True
        if self.stance == "denied" and re.search(r"\bn?or\b(?!.*,)", between):
            return False
        if self.stance == "denied" and not self.linked and _PRESUPPOSED.search(between):
            return not re.search("evidence|sign|trace|visuali|recur|correlate|residu", between)
        continues = "," in between or " and " in between
        return bool(_FRESH_START.search(between) or (continues and _ASSERTED.match(self.text, noun.end)))

    def _joins(self, last: Mention, term: Term) -> bool:
        """Take `term` as more about the last finding, if it is that rather than a new one."""
        between = self.text[(last.readings[-1][0] if last.readings else last.noun).end : term.start]
        if not between.strip(" -"):
            _compound(last, term)
        elif last.noun.kind == "metastasis" and term.kind == "tumour" and _SOURCE.fullmatch(between):
            last.readings.append((term._replace(value=""), "past"))
        elif last.readings and len(between) < 30 and _ALTERNATIVE.search(between) and self.stance != "denied":
            last.readings = [(noun, "doubted" if was == "affirmed" else was) for noun, was in last.readings]
            last.readings.append((term, "doubted"))
        elif last.stance in ("affirmed", "doubted") and self._is_reading(last, term, between):
            last.readings.append((term, self.stance))
        else:
            return False
        return True

    def _is_reading(self, last: Mention, term: Term, between: str) -> bool:
        if last.noun.kind == "other" and term.kind in (*NAMED, "mass") and self.stance == "affirmed":
            return False
        if self.linked:
            return not _BESIDES.search(between) and not (
                term.kind in UNNAMED and re.search(_MEASURED, between[-30:])
            )
        if last.readings:
            return self.stance == "doubted" and len(between) < 30
        if last.noun.kind not in UNNAMED or term.kind in UNNAMED or self.stance != "affirmed":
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
    if mention.readings:
        return
    weaker = noun.kind in UNNAMED[1:] and term.kind not in UNNAMED[UNNAMED.index(noun.kind) :]
    if weaker or (noun.kind != "node" and term.kind in ("metastasis", "node")):
        mention.noun = term._replace(start=noun.start)
    else:
        mention.noun = noun._replace(end=term.end)


def _cut(text: str, first: Mention, second: Mention) -> int:
    """Where the words about one finding end and those about the next begin."""
    start = min(max([first.noun.end, *(term.end for term, _ in first.readings)]), second.noun.start)
    for pattern in _BREAKS:
        breaks = [match.start() for match in pattern.finditer(text, start, second.noun.end)]
        if breaks := [at for at in breaks if at < second.noun.start]:
            return breaks[-1]
    return start
