"""Contrast phase, scanner and slice thickness."""

import re
from collections.abc import Iterator

from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.sentences import Sentence
from evenhand.tables.attributes import standard_value

MULTIPHASE = "multiphase"
_NAMES = {
    "arterial": r"(?:(?:late|early|hepatic) )*arterial|pancreatic(?: parenchymal)?",
    "portal venous": r"portal[ -]venous|porto-?venous|portal|venous",
    "delayed": r"delayed|equilibrium",
    "nephrographic": r"nephrographic|nephrogenic",
    "corticomedullary": r"cortico-?medullary",
    "excretory": r"excretory|urographic",
    "hepatobiliary": r"hepatobiliary",
    "non-contrast": r"(?:non|pre)[ -]?contrast|unenhanced|native|plain",
}
PHASES = (*_NAMES, MULTIPHASE)
_ANY = "|".join(_NAMES.values())
_NAME = re.compile("|".join(f"({words})" for words in _NAMES.values()))
_LIST = rf"(?:{_ANY})(?:-?(?: phase)?(?:,? (?:and|&|\+) |, |/| ?\+ ?)(?:the )?(?:{_ANY}))*"
_PHASE = re.compile(
    rf"\b({_LIST})(?:[ -](?:contrast[ -])?(?:enhanced )?phases?|(?<!pancreatic)(?<!hepatobiliary) (?:images|imaging|acquisitions?|ct|series))\b"
    rf"|\b(?:phases?|contrast)(?: of (?:contrast|enhancement))? ?[:=-] ?({_LIST})\b|\bphase (?:is|was) ({_LIST})\b|\b(pvp)\b"
)
_CONTRAST = r"(?:the )?(?:(?:use|administration|injection) of )?(?:(?:oral or )?(?:iv|i\.v\.|intravenous) (?:or oral )?)?contrast"
_PLAIN = re.compile(
    rf"\b(?:(?:without|w/o|wo) {_CONTRAST}(?! (?:enhancement|extravasation|uptake|leak|filling|reaction|opacif))"
    rf"|non-? ?contrast|unenhanced|ncct|non-?enhanced (?:ct|scan|mri?|exam|study|images)|(?:plain|native) (?:ct|scan)"
    rf"|no (?:iv |i\.v\. |intravenous )?contrast(?: \w+)? (?:was )?(?:given|administered|used|injected)|no (?:iv|intravenous) contrast"
    r"|(?:lack|absence) of (?:iv |intravenous )?contrast|contrast: (?:none|no)\b)"
)
_MULTI = re.compile(
    r"\b(?:(?:multi|tri|bi|dual|triple|two|three|four|quad\w*|[234])[ -]?phas(?:e|ic)\b(?! (?:wave|flow|doppler))"
    r"|with(?:out)? (?:and|&) with(?:out)? (?:iv |intravenous )?contrast|w/? ?(?:and|&|/) ?w/?o (?:iv )?contrast"
    r"|before and after (?:\w+ ){0,4}(?:contrast|gadolinium)|pre-? ?(?:and|&|/) ?post[ -]?contrast)"
)
_ENHANCED = re.compile(
    r"\b(?:with (?:iv |intravenous )?contrast|post-? ?contrast|(?<!non-)(?<!non )contrast[ -]enhanced)"
)
_OTHER_SCAN = re.compile(
    r"\b(?:recommend|advis|suggest(?:ed)?\b|consider\b|prior\b(?! to)|previous|compar(?:ed|ison)|outside|earlier|should|could"
    r"|would|further (?:evaluat|charact|assess)|follow-?up with|not (?:obtained|performed|acquired|available)|no (?:\w+ ){1,2}phase)"
)
_VENDOR = r"siemens|ge|general electric|philips|canon|toshiba|hitachi|united imaging|fujifilm|neusoft|hologic"
_FAMILIES = {
    "Siemens": "somatom|magnetom|naeotom|biograph",
    "GE": "lightspeed|brightspeed|signa",
    "Philips": "ingenia|achieva|iqon",
    "": "aquilion",  # sold by Toshiba, then by Canon
}
_MODEL_WORD = r"(?!(?:scanner|system|with|using|and|at|in|was|for|on|slice|phase|contrast|findings|impression|technique)\b)"
_SCANNER = re.compile(
    rf"\b(?:({_VENDOR})\b(?! ?(?:junction|reflux|jxn|j\b))(?: (?:healthineers|healthcare|medical(?: systems)?))?"
    rf"|(?=(?:{'|'.join(_FAMILIES.values())})\b))"
)
_MODEL = re.compile(
    rf"(?: ?{_MODEL_WORD}(?![\d.]+[ -]?(?:mm|t\b|tesla|slice|row|detector|kv))[a-z\d][a-z\d+]*(?:\.\w+)?(?![\w:-])){{1,4}}"
)
_NUMBER = r"(\d{1,2}(?:[.,]\d{1,3})?)[ -]?(?:mm|millimet\w+)"
_THICKNESS = re.compile(
    rf"(?<![\d.,]){_NUMBER}(?:[ -]thick)?(?: (?:axial|contiguous|thin|helical|transverse))*[ -](?:slices?|sections?|reconstructions?|cuts|collimation)\b"
    rf"|(?<![\d.,]){_NUMBER}(?:[ -]thick| axial| contiguous)+ images"
    rf"|\b(?:(?:slice|section|reconstruction|reconstructed)[ -](?:thickness|width)|slices?|sections|reconstructed|reconstructions)"
    rf"(?: ?[:=]| of| was| is| at| in| to| with)* ?{_NUMBER}(?! (?:interval|increment))"
)
_HINTS = (
    "phas",
    "contrast",
    "enhanced",
    "ncct",
    "pvp",
    "plain",
    "native",
    "arterial",
    "venous",
    "delayed",
    "gadol",
)


def protocol_claims(sentences: list[Sentence]) -> Iterator[Claim]:
    phases: dict[bool, list[tuple[set[str], Sentence]]] = {True: [], False: []}
    enhanced = False
    for sentence in sentences:
        text = sentence.text
        if sentence.section in ("comparison", "advice", "family"):
            continue
        if any(hint in text for hint in _HINTS) and (own := about_this_scan(text)):
            enhanced |= bool(_ENHANCED.search(own))
            if found := phases_in(own):
                phases[sentence.section == "technique"].append((found, sentence))
        if "mm" in text or "millim" in text:
            for match in (
                _THICKNESS.finditer(about_this_scan(text))
                if re.search("slice|section|recon|cuts|collim|images", text)
                else ()
            ):
                if 0 < (mm := float(match[match.lastindex or 1].replace(",", "."))) <= 20:
                    yield Claim("slice_thickness_mm", mm, sentence.quote)
        if scanner := scanner_in(sentence):
            yield Claim("scanner", scanner, sentence.quote)
    if stated := phases[True] or phases[False]:
        names = set().union(*(found for found, _ in stated))
        if names == {"non-contrast"} and enhanced:
            names.add(MULTIPHASE)
        quote = max(stated, key=lambda one: len(one[0]) + (MULTIPHASE in one[0]))[1].quote
        yield Claim("phase", names.pop() if len(names) == 1 else MULTIPHASE, quote)


def phases_in(text: str) -> set[str]:
    """The phases that folded `text` names."""
    found = {MULTIPHASE} if _MULTI.search(text) else {"non-contrast"} if _PLAIN.search(text) else set()
    for match in _PHASE.finditer(text):
        listed = match[match.lastindex or 1].replace("pvp", "portal")
        found |= {PHASES[(name.lastindex or 1) - 1] for name in _NAME.finditer(listed)}
    return found


def scanner_in(sentence: Sentence) -> str:
    match = _SCANNER.search(sentence.text)
    if not match:
        return ""
    model = _MODEL.match(sentence.text, match.end())
    written = sentence.quote[model.start() : model.end()].split() if model else []
    words = []
    for word in written:  # a model's name has capitals or digits, unlike the words after it
        if (
            word.islower()
            and word.isalpha()
            and not any(word in family.split("|") for family in _FAMILIES.values())
        ):
            break
        words.append(word)
    if match[1] == "ge" and not words and "scanner" not in sentence.text:
        return ""
    family = next(
        (vendor for vendor, names in _FAMILIES.items() if words and words[0].lower() in names.split("|")), ""
    )
    return scanner_name(match[1] or family, " ".join(words))


def scanner_name(vendor: str, model: str) -> str:
    vendor = standard_value("manufacturer", vendor) or (vendor.title() if vendor.islower() else vendor)
    return model if model.casefold().startswith(vendor.casefold()) else f"{vendor} {model}".strip()


def about_this_scan(text: str) -> str:
    """The part of a sentence before it turns to an earlier scan or to one that it advises."""
    other = _OTHER_SCAN.search(text)
    if not other:
        return text
    return text[: max(text.rfind(mark, 0, other.start()) for mark in (",", ";", "(", " and ")) + 1]
