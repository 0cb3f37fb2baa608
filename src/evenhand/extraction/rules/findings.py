"""Goes through a report, gathering its lesions and joining the sentences that are about one of them."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from evenhand.extraction.rules.lesions import Lesion, add_detail, describe
from evenhand.extraction.rules.lexicon import Term
from evenhand.extraction.rules.mentions import LEXICON, find_mentions
from evenhand.extraction.rules.natures import GROWTHS, NAMED, Assertion, Mention
from evenhand.extraction.rules.sentences import Sentence

_CONTINUES = re.compile(
    r"[-•* ]*(?:it|its|this|these|they|which|that|measur\w+|now|currently|today|size|dimensions?|diameter|location"
    r"|site|organ|located|approximately|about|\d[\d.,x ]*[cm]m\W*$"
    r"|(?:the )?(?:largest|larger|biggest|dominant|index|maxim\w+|longest|greatest|current|overall size|size))\b"
)
_EXPLAINS = re.compile(
    r"(?:it|this|these|they|which|(?:the )?(?:imaging )?(?:findings?|appearances?|features|differential))\b.{0,60}$"
    r"|(?:most |very |highly )?(?:consi|sugg|susp|compat|likely|prob|poss|favo|in keep|concern).{0,40}$"
)
_REFERS_BACK = re.compile(
    r"(?:^|, )(?:this|that|the|these|said)(?: (?!new|second|other)[a-z-]+){0,2} $|^$|\bthis $"
)
_LABEL = re.compile(r"[-•*\d.) ]*[a-z][a-z /,&]{1,40}[ *]*:")
_DETAIL_LABEL = re.compile(r"location|site|size|diameter|dimension|organ")
_ANSWERS_YES = re.compile(r": *(?:yes|present|positive|true|.*\d ?[cm]m)")
_NUMBERED_ITEM = re.compile(r" ?#?\d+ ?:")
_NORMAL_STUDY = re.compile(
    r"\b(?:normal|unremarkable|negative) (?:\w+ ){0,2}(?:study|exam\w*|scan|ct|mri?)\b|nothing susp"
    r"|^(?:otherwise )?(?:normal|unremarkable)\W*$|\b(?:study|exam\w*|scan) is (?:otherwise )?(?:normal|unremarkable)"
)
_IS_GONE = re.compile(
    r"\w+ (?:has|have|is|are|was|were) (?:\w+ ){0,2}(?:resected|removed|resolved|no longer|not seen)"
)
_UNSURE = re.compile(r"\b(?:exclud(?:e|ing)|rule\b|possible|assess|evaluat|limit|suboptimal)")
_PURPOSE = re.compile(r"\bto \w+ (?:sure )?(?:that )?there (?:is|are) no\b")  # of a further scan
# "Normal in size" and "normal hepatic veins" leave room for a tumour in the organ.
_SIZE_ALONE = re.compile(r"\b(?:in|of normal|normal) size(?! (?:and|with)|,)")
_OF_A_PART = re.compile(r"(?<=al|ic|ry) (?!gland|parenchyma|and\b|is\b|are\b|appear|normal|unremark)\w")
_ENLARGED = re.compile(r"adenopathy|nodal mass|enlarged|bulky")
_ONE_SIDE = re.compile(r"\b(?:left|right|otherwise|remaind)")
_BEFORE_THE_SUBJECT = re.compile(r"\W*(?:\w+ ){0,3}")
_RELEVANT_KINDS = frozenset((*GROWTHS, "benign", "node"))
_UNREAD = ("family", "technique", "comparison", "advice")


class Denial(NamedTuple):
    sentence: Sentence
    kind: str  # of the noun that is denied
    organs: set[str]  # empty if it speaks of no organ in particular


@dataclass
class ReportFindings:
    lesions: list[Lesion] = field(default_factory=list)  # all that are affirmed or doubted
    denials: list[Denial] = field(default_factory=list)
    normal: str = ""  # a sentence that calls the study or an organ normal
    is_normal_study: bool = False
    cleared: dict[str, str] = field(default_factory=dict)  # the sentence that clears each organ
    named: set[str] = field(default_factory=set)  # the organs with a finding; "" for anything else
    known_before: str = ""  # a sentence of the history that names a tumour
    unexplained: str = ""  # a sentence with enlarged nodes, a hedged denial or an unknown answer
    _topic: tuple[str, str] = ("", "")  # the organ that the text is about, and the sentence that named it
    _under_heading: bool = False
    _last: Lesion | None = None  # what "it" would mean

    def read(self, sentence: Sentence) -> None:
        if sentence.section in _UNREAD:
            self._last = None
            return
        terms = LEXICON.terms_in(sentence.parts)
        kinds = {term.kind for term in terms}
        matters = not kinds.isdisjoint(_RELEVANT_KINDS) or ("other" in kinds and self._last)
        mentions = find_mentions(sentence.text, terms) if matters else []
        for mention in mentions:
            if sentence.governed and mention.assertion == "affirmed":
                mention.assertion = cast(Assertion, sentence.governed)
        if sentence.section == "history":
            if any(
                mention.noun.kind in (*NAMED, "mass") and mention.assertion == "affirmed"
                for mention in mentions
            ):
                self.known_before = self.known_before or sentence.quote
            return
        organs = [term for term in terms if term.kind == "organ"]
        self._begin(sentence, organs, mentions)
        if (
            len(mentions) > 1
            and _is_in_label(mentions[0], sentence.text)
            and mentions[1].assertion != "denied"
        ):
            mentions[1].start = 0  # "Renal lesions: a cyst and a mass"
            del mentions[0]
        if self._last:
            self._continue_lesion(self._last, sentence, terms, mentions)
        for mention in mentions:
            self._add(mention, sentence, terms)
        if kinds.isdisjoint(("denies", "past", "removed")) and all(
            one.assertion != "past" for one in mentions
        ):
            self.named.update(term.value for term in terms if term.kind in ("organ", "structure", "sign"))
        of_the_study = "normal" in kinds and bool(_NORMAL_STUDY.search(sentence.text))
        self.is_normal_study |= of_the_study
        if of_the_study or ("normal" in kinds and organs and "denies" not in kinds):
            self.normal = self.normal or sentence.quote
            if (
                not mentions
                and kinds.isdisjoint(("stop", "structure"))
                and not (_ONE_SIDE.search(sentence.text) or _SIZE_ALONE.search(sentence.text))
            ):
                whole = (term.value for term in organs if not _OF_A_PART.match(sentence.text, term.end))
                self.cleared = dict.fromkeys(whole, sentence.quote) | self.cleared
        if organs and not self._under_heading:
            alike = len({term.value for term in organs}) == 1 and "normal" not in kinds
            is_about_it = alike and _is_about(organs[0], sentence.text, terms)
            self._topic = (organs[0].value, sentence.quote) if is_about_it else ("", "")

    def _begin(self, sentence: Sentence, organs: list[Term], mentions: list[Mention]) -> None:
        """A label such as "Liver:" sets the topic until the next one; otherwise a new line ends it."""
        label = _LABEL.match(sentence.text) if ":" in sentence.text else None
        if label and not _DETAIL_LABEL.search(label[0]):
            named = {term.value for term in organs if term.end <= label.end()}
            if named or not (mentions and mentions[0].noun.end <= label.end()):
                self._under_heading = len(named) == 1
                self._topic = (named.pop(), sentence.quote) if self._under_heading else ("", "")
        elif sentence.opens_line and (not self._under_heading or sentence.section == "impression"):
            self._topic, self._under_heading = ("", ""), False

    def _continue_lesion(
        self, last: Lesion, sentence: Sentence, terms: list[Term], mentions: list[Mention]
    ) -> None:
        """Take what a sentence adds to the lesion before it: "It measures 2 cm", "Likely a cyst"."""
        text, first = sentence.text, mentions[0] if mentions else None
        if first and first.explains and _EXPLAINS.match(text, 0, first.noun.start):
            last.mention.diagnoses += [(first.noun, first.assertion), *first.diagnoses]
            add_detail(last, sentence, terms, mentions.pop(0))
        elif (
            first
            and first.noun.kind in (*GROWTHS, "benign")
            and (first.assertion != "denied" or first.noun.start < 15)
        ):
            return
        elif _CONTINUES.match(text) or (not first and _EXPLAINS.match(text[:30])):
            if _IS_GONE.match(text):
                last.mention.assertion = "past"
            elif not any(term.kind in ("denies", "doubts") for term in terms):
                last.mention.qualities |= {term.value for term in terms if term.kind == "quality"}
            add_detail(last, sentence, terms)
        elif not first and any(term.kind == "organ" for term in terms):
            self._last = None

    def _add(self, mention: Mention, sentence: Sentence, terms: list[Term]) -> None:
        last, kind = self._last, mention.noun.kind
        if mention.assertion == "denied":
            if kind in GROWTHS and kind != "sign" and not mention.partial:
                self._deny(mention, sentence, terms)
            return
        if kind == "node" and mention.assertion != "past" and _ENLARGED.search(sentence.text, 0, mention.end):
            self.unexplained = sentence.quote
        if mention.assertion == "past" or (mention.nature == "other" and kind not in GROWTHS):
            if last and last.sentence is not sentence and not _CONTINUES.match(sentence.text):
                self._last = None
            return
        if _is_in_label(mention, sentence.text) and not _ANSWERS_YES.search(sentence.text):
            if last and _DETAIL_LABEL.search(sentence.text.partition(":")[0]):
                add_detail(last, sentence, terms, mention)
            elif not sentence.text.endswith(":"):
                self.unexplained = sentence.quote
            return
        lesion = describe(mention, sentence, terms, self._topic)
        if last and last.sentence is not sentence and _is_same_lesion(lesion, last):
            earlier = last.mention
            earlier.diagnoses += mention.diagnoses
            earlier.qualities |= mention.qualities
            add_detail(last, sentence, terms, mention)
        else:
            self.lesions.append(lesion)
            if not (last and last.sentence is sentence and last.nature == "tumour"):
                self._last = lesion

    def _deny(self, mention: Mention, sentence: Sentence, terms: list[Term]) -> None:
        if _UNSURE.search(sentence.text, mention.start, mention.end) or _PURPOSE.search(
            sentence.text, 0, mention.noun.start
        ):
            self.unexplained = sentence.quote
            return
        cue = next(
            (t.start for t in terms if t.kind == "denies" and mention.start <= t.start < mention.noun.start),
            0,
        )
        own = [term for term in terms if term.kind == "organ" and mention.start <= term.start < mention.end]
        organs = {term.value for term in [term for term in own if term.start > cue] or own}
        organs = organs or {mention.noun.value or self._topic[0]} - {""}
        if not _ONE_SIDE.search(sentence.text):
            self.cleared |= dict.fromkeys(organs, sentence.quote)
        # "No metastases" suggests a primary, unless it only answers a form's question.
        if mention.noun.kind in ("tumour", "mass", "lesion") or _is_in_label(mention, sentence.text):
            self.denials.append(Denial(sentence, mention.noun.kind, organs))


def _is_about(organ: Term, text: str, terms: list[Term]) -> bool:
    """Whether the next sentence may go on about this organ: it is the subject, or the seat of a growth."""
    if any(term.kind in (*GROWTHS, "benign") for term in terms):
        return True
    is_adjective = any(term.kind == "other" and term.start == organ.end + 1 for term in terms)
    return not is_adjective and bool(_BEFORE_THE_SUBJECT.fullmatch(text, 0, organ.start))


def _is_in_label(mention: Mention, text: str) -> bool:
    noun, colon = mention.noun, text.find(":")
    is_near = noun.kind in GROWTHS and noun.end <= colon < min(noun.end + 15, 40)
    in_label = is_near and "(" not in text[noun.end : colon].rpartition(")")[2]  # "(3:40)" is an image
    return in_label and not mention.diagnoses and not _NUMBERED_ITEM.match(text, noun.end)


def _is_same_lesion(lesion: Lesion, last: Lesion) -> bool:
    """Whether a finding is the one before it: "The mass measures 2 cm"."""
    noun, text = lesion.mention.noun, lesion.sentence.text
    is_another = lesion.another and not text.endswith("this ", 0, noun.start)  # "further study of this mass"
    if noun.kind not in GROWTHS or is_another or not _REFERS_BACK.search(text[: noun.start]):
        return False
    if noun.start == 0 and not re.match(r" (?:size|diameter|dimensions?|measures)\b", text[noun.end :]):
        return False
    return (
        lesion.guessed_organ or lesion.organ in ("", last.organ) or not last.organ
    ) and not lesion.is_elsewhere(last)
