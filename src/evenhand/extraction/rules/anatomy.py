"""The places in each organ."""

import re
from functools import lru_cache

_ROMAN = {numeral: str(n) for n, numeral in enumerate("i ii iii iv v vi vii viii".split(), 1)}  # noqa: SIM905
_NUMERAL = r"(?:viii|vii|vi|iv|v|iii|ii|i|[1-8])[ab]?\b(?![.,]\d| ?[cm]m\b| ?x ?\d)"
_SEGMENTS = re.compile(rf"\b(?:seg(?:ments?|m)?\.? ?|s(?=\d))({_NUMERAL}(?: ?(?:/|-|and|&) ?s?{_NUMERAL})*)")
_SIDE = re.compile(r"\b(?:(left|lt)|(right|rt)|bilateral(?:ly)?|both(?= \w{3,}s\b))\b(?!-handed)")
_LUNG_LOBE = re.compile(r"\b([rl])([uml])l\b")
_POLE = re.compile(r"\b(?:upper|lower|superior|inferior|mid)[ -]?pole\b|\binterpolar\b")

# The parts of each organ in anatomical order. After "=" stands a pattern, where the name alone will not do.
_PARTS = {
    "pancreas": "head, uncinate=uncinate|uncus, neck=neck|isthmus|genu, body, tail",
    "kidney": "upper pole=(?:upper|superior)[ -]?(?:renal )?pole, "
    "interpolar=inter-?polar|mid[ -]?(?:pole|zone|portion|kidney)|middle (?:pole|third), "
    "lower pole=(?:lower|inferior)[ -]?(?:renal )?pole",
    "lung": r"upper lobe=upper (?:\w+ )?lobe, middle lobe=middle (?:\w+ )?lobe, lingula=lingular?, "
    r"lower lobe=lower (?:\w+ )?lobe",
    "colon": "caecum=ca?ec(?:um|al), ascending, hepatic flexure, transverse=transverse colon, splenic flexure, "
    "descending, sigmoid=(?:recto)?sigmoid",
    "stomach": "cardia, fundus=fund(?:us|al), body, antrum=antr(?:um|al), pylorus=pylor(?:us|ic)",
    "oesophagus": "upper=upper|proximal, middle=mid|middle, lower=lower|distal",
    "rectum": "upper=upper|high, middle=mid|middle, lower=lower|low|distal",
    "small bowel": "duodenum=duoden(?:um|al), jejunum=jejun(?:um|al), ileum=ile(?:um|al)",
    "brain": r"frontal lobe=front(?:al|o\w+), parietal lobe=\w*parietal|parieto\w*, "
    r"temporal lobe=\w*temporal|temporo\w*, occipital lobe=\w*occipital, thalamus=thalam(?:us|ic), "
    "cerebellum=cerebell(?:um|ar), brainstem=brain ?stem|pons|pontine, pituitary=pituitary|sellar?",
    "prostate": "peripheral zone=peripheral zone|pz, transition zone=transition(?:al)? zone|tz",
    "breast": "upper outer quadrant=upper[ -]outer|uoq, upper inner quadrant=upper[ -]inner|uiq, "
    "lower outer quadrant=lower[ -]outer|loq, lower inner quadrant=lower[ -]inner|liq",
}
_SIDED = (
    "kidney",
    "lung",
    "brain",
    "prostate",
    "breast",
    "adrenal",
    "ovary",
    "testis",
    "pleura",
    "retroperitoneum",
)
_PATTERNS = {
    organ: {part.split("=")[0]: re.compile(rf"\b(?:{part.split('=')[-1]})\b") for part in parts.split(", ")}
    for organ, parts in _PARTS.items()
}
# These describe the tumour itself, not where it lies.
_NO_PLACE = re.compile(
    r"\b(?:upper|lower|proximal|distal|high|low)[ -](?:edge|margin|border|extent|dens|atten|signal|grade|risk|t[12])"
)
_LOBE = re.compile(
    r"\b(left|right) (?:(?:hepatic|liver|thyroid|lateral|medial|anterior|posterior) )?(?:lobe|liver|hemiliver)"
)


def organ_of_place(text: str) -> str:
    """The organ that a place implies where none is named."""
    if "pancrea" in text and re.search(r"\bthe (?:head|neck|body|tail)\b", text):
        return "pancreas"
    return "liver" if _SEGMENTS.search(text) else "kidney" if _POLE.search(text) else ""


@lru_cache(maxsize=16)  # asked again each time that two lesions are compared
def location(organ: str, text: str) -> str:
    """The place that folded `text` names in `organ`, in a fixed spelling; empty if it names none."""
    if organ == "liver":
        if segments := _SEGMENTS.search(text):
            numbers = {
                _ROMAN.get(numeral, numeral)
                for numeral in re.findall(r"[iv]+|\d", segments[1].replace("and", ""))
            }
            return "segment " + "/".join(sorted(numbers))
        if "caudate" in text:
            return "segment 1"
    if organ == "thyroid" and "isthm" in text:
        return "isthmus"
    if organ in ("liver", "thyroid"):
        lobes = set(_LOBE.findall(text))
        return f"{lobes.pop()} lobe" if len(lobes) == 1 and "left and right" not in text else ""
    if organ == "lung":
        names = {"r": "right", "l": "left"}, {"u": "upper", "m": "middle", "l": "lower"}
        text = _LUNG_LOBE.sub(lambda short: f"{names[0][short[1]]} {names[1][short[2]]} lobe", text)
    text = _NO_PLACE.sub("", text)
    parts = [part for part, pattern in _PATTERNS.get(organ, {}).items() if pattern.search(text)]
    sides = {match.lastindex for match in _SIDE.finditer(text)} if organ in _SIDED else set()
    side = "" if not sides else "left" if sides == {1} else "right" if sides == {2} else "bilateral"
    return f"{side} {'/'.join(parts)}".strip()
