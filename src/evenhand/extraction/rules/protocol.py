"""Contrast phase, scanner and slice thickness."""

import re
from collections.abc import Iterator

from evenhand.core.attributes import standard_value
from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.sentences import Sentence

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
_LIST = rf"(?:{_ANY})(?:-?(?: phase)?(?:,? (?:and|or|&|\+) |, |/| ?\+ ?)(?:the )?(?:{_ANY}))*"
_PHASE = re.compile(
    rf"\b({_LIST})(?:[ -](?:contrast[ -])?(?:enhanced )?phases?"
    rf"|(?<!pancreatic)(?<!hepatobiliary) (?:images|imaging|acquisitions?|ct|series))\b"
    rf"|\b(?:phases?|contrast)(?: of (?:contrast|enhancement))? ?[:=(-] ?({_LIST})\b|\bphase (?:is"
    rf"|was) ({_LIST})\b|\b(pvp)\b"
)
_CONTRAST = (
    r"(?:the )?(?:(?:use|administration|injection) of )?(?:(?:oral or )?(?:iv|i\.v\."
    r"|intravenous) (?:or oral )?)?contrast"
)
_PLAIN = re.compile(
    rf"\b(?:(?:without|w/o|wo) {_CONTRAST}(?! (?:enhancement|extravasation|uptake|leak|filling|reaction|opacif))"
    rf"|non-? ?contrast|unenhanced|ncct|non-?enhanced (?:ct|scan|mri?|exam|study|images)|(?:plain|native) (?:ct|scan)"
    rf"|no (?:iv |i\.v\. |intravenous )?contrast(?: \w+)? (?:was )?(?:given|administered|used|injected)"
    rf"|no (?:iv|intravenous) contrast"
    r"|(?:lack|absence) of (?:iv |intravenous )?contrast|contrast: (?:none|no)\b)"
)
_MULTI = re.compile(
    r"\b(?:(?:multi(?:ple)?|tri|bi|dual|triple|two|three|four|quad\w*|[234])[ -]?phas(?:es?"
    r"|ic)\b(?! (?:wave|flow|doppler))"
    r"|with(?:out)? (?:and|&) with(?:out)? (?:iv |intravenous )?contrast|w/? ?(?:and|&|/) ?w/?o (?:iv )?contrast"
    r"|before and after (?:\w+ ){0,4}(?:contrast|gadolinium)|pre-? ?(?:and|&|/) ?post[ -]?contrast)"
)
_ENHANCED = re.compile(
    r"\b(?:with (?:iv |intravenous )?contrast|post-? ?contrast|(?<!non-)(?<!non )contrast[ -]enhanced"
    r"|(?:followed by|after|following) (?:(?!oral)[\w.]+ ){0,12}contrast)"
)
# The words about a scan that was made earlier, is advised, or was not made.
_OTHER_SCAN = re.compile(
    r"\b(?:recommend|advise|suggest|consider|follow-?up with|further (?:evaluat|charact|assess)\w+ with)\b.*"
    r"|(?:^|(?<=[;(])|(?<= and )|(?<=, ))(?:(?! and )[^;(,])*?\b(?:recommended|advised|suggested|should|could|would"
    r"|not (?:obtained|performed|acquired|available))\b[^;]*"
    r"|\b(?:prior(?! to)|previous|compar(?:ed|ison)|outside|earlier|no (?=(?:\w+ ){1,2}phase))[^,;)]*"
)
_OTHER_SCAN_HINT = re.compile(
    "recomm|advis|sugg|consid|follow|further|ould|not? |prior|prev|compar|outs|earl"
)
_VENDOR = r"siemens|ge|general electric|philips|canon|toshiba|hitachi|united imaging|fujifilm|neusoft|hologic"
_FAMILIES = {
    "Siemens": "somatom|magnetom|naeotom|biograph",
    "GE": "lightspeed|brightspeed|signa",
    "Philips": "ingenia|achieva|iqon",
    "": "aquilion",  # sold by Toshiba, then by Canon
}
_FAMILY_VENDORS = {name: vendor for vendor, names in _FAMILIES.items() for name in names.split("|")}
_MODEL_WORD = (
    r"(?!(?:scanner|system|with|using|and|at|in|was|for|on|slice|phase|contrast|findings|impression"
    r"|technique)\b)"
)
_SCANNER = re.compile(
    rf"\b(?:({_VENDOR})\b(?! ?(?:junction|reflux|jxn|j\b))(?: (?:healthineers|healthcare|medical(?: systems)?))?"
    rf"|(?=(?:{'|'.join(_FAMILIES.values())})\b))"
)
_MODEL = re.compile(
    rf"(?: ?{_MODEL_WORD}(?![\d.]+[ -]?(?:mm|t\b|tesla|slice|row|detector"
    rf"|kv))[a-z\d][a-z\d+]*(?:\.\w+)?(?![\w:-])){{1,4}}"
)
_NUMBER = r"(\d{1,2}(?:[.,]\d{1,3})?)[ -]?(?:mm|millimet\w+)"
_THICKNESS = re.compile(
    rf"(?<![\d.,]){_NUMBER}(?:[ -]thick)?(?: (?:axial|contiguous|thin|helical|transverse))*[ -](?:slices?"
    rf"|sections?|reconstructions?|cuts|collimation)\b"
    rf"|(?<![\d.,]){_NUMBER}(?:[ -]thick| axial| contiguous)+ images"
    rf"|\b(?:(?:slice|section|reconstruction|reconstructed)[ -](?:thickness|width)|slices?|sections"
    rf"|reconstructed|reconstructions)"
    rf"(?: ?[:=]| of| was| is| at| in| to| with)* ?{_NUMBER}(?! (?:interval|increment))"
)
# A sentence with none of these words is not searched.
_HINTS = frozenset(
    re.findall(
        r"[a-z]+",
        "phase phases phasic multiphase multiphasic triphasic biphasic contrast noncontrast precontrast postcontrast "
        "enhanced unenhanced nonenhanced ncct pvp plain native arterial venous portovenous delayed nephrographic "
        "gadolinium slice slices section sections reconstruction reconstructions reconstructed cuts collimation "
        f"images {_VENDOR} {' '.join(_FAMILIES.values())}",
    )
) - {"imaging", "general"}
_THICKNESS_HINT = re.compile("slice|section|recon|cuts|collim|images")
_ABOUT_A_FINDING = re.compile(r"lesion|mass|nodule|focus|tumou?r|enhanc(?:es|ing|ement)|wash-?out")
_THICKEST_MM = 20


def protocol_claims(sentences: list[Sentence]) -> Iterator[Claim]:
    sentences = [
        sentence for sentence in sentences if sentence.section not in ("comparison", "advice", "family")
    ]
    hinted = []
    for sentence in sentences:
        text = sentence.text
        if _HINTS.isdisjoint(sentence.parts):
            continue
        hinted.append(sentence)
        if ("mm" in text or "millim" in text) and _THICKNESS_HINT.search(text):
            for match in _THICKNESS.finditer(about_this_scan(text)):
                if 0 < (mm := float(match[match.lastindex or 1].replace(",", "."))) <= _THICKEST_MM:
                    yield Claim("slice_thickness_mm", mm, sentence.quote)
        if scanner := scanner_in(sentence):
            yield Claim("scanner", scanner, sentence.quote)
    yield from _phase_claims(hinted)


def _phase_claims(sentences: list[Sentence]) -> Iterator[Claim]:
    """The technique is believed first, and what is said in passing about a finding last."""
    by_trust: tuple[list[tuple[set[str], Sentence]], ...] = ([], [], [])
    enhanced = False
    for sentence in sentences:
        text, in_technique = about_this_scan(sentence.text), sentence.section == "technique"
        enhanced |= sentence.section != "impression" and bool(_ENHANCED.search(_PLAIN.sub("", text)))
        if found := phases_in(text) or (phases_in(text.rstrip(". ") + " phase") if in_technique else set()):
            by_trust[0 if in_technique else 2 if _ABOUT_A_FINDING.search(text) else 1].append(
                (found, sentence)
            )
    if stated := next(filter(None, by_trust), None):
        names = set().union(*(found for found, _ in stated))
        if names == {"non-contrast"} and enhanced:
            names.add(MULTIPHASE)
        quote = max(stated, key=lambda pair: len(pair[0]) + (MULTIPHASE in pair[0]))[1].quote
        doubt = "named only in passing" * (stated is by_trust[2])
        yield Claim("phase", names.pop() if len(names) == 1 else MULTIPHASE, quote, doubt=doubt)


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
    written = sentence.as_written(*model.span()).split() if model else []
    words = []
    for word in written:  # a model's name has capitals or digits, unlike the words after it
        if word.islower() and word.isalpha() and word not in _FAMILY_VENDORS:
            break
        words.append(word)
    if match[1] == "ge" and not words and "scanner" not in sentence.text:
        return ""
    family = _FAMILY_VENDORS.get(words[0].lower(), "") if words else ""
    return scanner_name(match[1] or family, " ".join(words))


def scanner_name(vendor: str, model: str) -> str:
    vendor = standard_value("manufacturer", vendor) or (vendor.title() if vendor.islower() else vendor)
    return model if model.casefold().startswith(vendor.casefold()) else f"{vendor} {model}".strip()


def about_this_scan(text: str) -> str:
    return _OTHER_SCAN.sub("", text) if _OTHER_SCAN_HINT.search(text) else text
