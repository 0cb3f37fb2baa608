"""Organs, and the places in them."""

import re
from functools import lru_cache

ORGAN_WORDS = {
    "pancreas": "pancreas, pancreatic, uncinate, uncinate process",
    "liver": "liver, hepatic, intrahepatic, hepatis, caudate lobe",
    "kidney": "kidney+s, renal, interpolar",
    "lung": "lung+s, pulmonary, lingula+r, rul, rml, rll, lul, lll, upper|middle|lower lobe+s",
    "colon": "colon, colonic, colorectal, sigmoid, rectosigmoid, cecum|caecum|cecal|caecal, "
    "hepatic|splenic flexure, large bowel",
    "rectum": "rectum, rectal",
    "stomach": "stomach, gastric",
    "oesophagus": "esophagus|oesophagus|esophageal|oesophageal",
    "small bowel": "small bowel|intestine, duodenum|duodenal, jejunum|jejunal, ileum|ileal",
    "spleen": "spleen, splenic",
    "gallbladder": "gallbladder, gall bladder",
    "bile duct": "ampulla|ampullary|periampullary",
    "adrenal": "adrenal+s, suprarenal",
    "bladder": "bladder",
    "prostate": "prostate, prostatic, peripheral|transition|transitional zone",
    "uterus": "uterus, uterine, endometrial",
    "cervix": "cervix, uterine cervix",
    "ovary": "ovary, ovaries, ovarian, adnexa+l",
    "testis": "testis, testicle, testicular",
    "breast": "breast+s, mammary",
    "brain": "brain, cerebral, intracranial, cerebellum|cerebellar, frontal|parietal|temporal|occipital lobe+s, "
    "thalamus|thalamic, pons, brainstem, basal ganglia, corpus callosum, pituitary, frontoparietal|frontotemporal",
    "thyroid": "thyroid",
    "head and neck": "pharynx|pharyngeal, nasopharynx|nasopharyngeal, oropharynx|oropharyngeal, hypopharynx, "
    "larynx|laryngeal, tongue, tonsil+s|tonsillar, parotid, submandibular, vocal cord+s, maxillary sinus",
    "mediastinum": "mediastinum, mediastinal, thymus, thymic",
    "pleura": "pleura+l",
    "peritoneum": "peritoneum, peritoneal, omentum|omental, mesentery|mesenteric",
    "retroperitoneum": "retroperitoneum, retroperitoneal",
    "bone": "bone+s, bony, osseous, skeletal, vertebra+e+l, spine, rib+s, femur|femoral_head, humerus, sacrum, "
    "sternum, scapula, skull, ilium|iliac_wing|iliac_bone, tibia, clavicle",
    "soft tissue": "subcutaneous, intramuscular, muscle, abdominal|chest wall, thigh, buttock",
}
ORGANS = tuple(ORGAN_WORDS)

_ROMAN = {numeral: str(n) for n, numeral in enumerate("i ii iii iv v vi vii viii".split(), 1)}  # noqa: SIM905
_NUMERAL = r"(?:viii|vii|vi|iv|v|iii|ii|i|[1-8])[ab]?\b(?![.,]\d| ?[cm]m\b| ?x ?\d)"
_SEGMENTS = re.compile(rf"\b(?:seg(?:ments?|m)?\.? ?|s(?=\d))({_NUMERAL}(?: ?(?:/|-|and|&) ?s?{_NUMERAL})*)")
_SIDE = re.compile(r"\b(?:(left|lt)|(right|rt)|bilateral(?:ly)?|both(?= \w{3,}s\b))\b(?!-handed)")
_LUNG_LOBE = re.compile(r"\b([rl])([uml])l\b")
_POLE = re.compile(r"\b(?:upper|lower|superior|inferior|mid)[ -]?pole\b|\binterpolar\b")

# The parts of each organ in anatomical order, and whether its side belongs in the location.
_PARTS: dict[str, tuple[bool, dict[str, str]]] = {
    "pancreas": (
        False,
        {
            "head": "head",
            "uncinate": "uncinate|uncus",
            "neck": "neck|isthmus|genu",
            "body": "body",
            "tail": "tail",
        },
    ),
    "kidney": (
        True,
        {
            "upper pole": "(?:upper|superior)[ -]?(?:renal )?pole",
            "interpolar": "inter-?polar|mid[ -]?(?:pole|zone|portion|kidney)|middle (?:pole|third)",
            "lower pole": "(?:lower|inferior)[ -]?(?:renal )?pole",
        },
    ),
    "lung": (
        True,
        {
            "upper lobe": r"upper (?:\w+ )?lobe",
            "middle lobe": r"middle (?:\w+ )?lobe",
            "lingula": "lingular?",
            "lower lobe": r"lower (?:\w+ )?lobe",
        },
    ),
    "colon": (
        False,
        {
            "caecum": "ca?ec(?:um|al)",
            "ascending": "ascending",
            "hepatic flexure": "hepatic flexure",
            "transverse": "transverse colon",
            "splenic flexure": "splenic flexure",
            "descending": "descending",
            "sigmoid": "(?:recto)?sigmoid",
        },
    ),
    "stomach": (
        False,
        {
            "cardia": "cardia",
            "fundus": "fund(?:us|al)",
            "body": "body",
            "antrum": "antr(?:um|al)",
            "pylorus": "pylor(?:us|ic)",
        },
    ),
    "oesophagus": (False, {"upper": "upper|proximal", "middle": "mid|middle", "lower": "lower|distal"}),
    "rectum": (False, {"upper": "upper|high", "middle": "mid|middle", "lower": "lower|low|distal"}),
    "small bowel": (
        False,
        {"duodenum": "duoden(?:um|al)", "jejunum": "jejun(?:um|al)", "ileum": "ile(?:um|al)"},
    ),
    "brain": (
        True,
        {
            "frontal lobe": r"front(?:al|o\w+)",
            "parietal lobe": r"\w*parietal|parieto\w*",
            "temporal lobe": r"\w*temporal|temporo\w*",
            "occipital lobe": r"\w*occipital",
            "thalamus": "thalam(?:us|ic)",
            "cerebellum": "cerebell(?:um|ar)",
            "brainstem": "brain ?stem|pons|pontine",
            "pituitary": "pituitary|sellar?",
        },
    ),
    "prostate": (
        True,
        {"peripheral zone": "peripheral zone|pz", "transition zone": "transition(?:al)? zone|tz"},
    ),
    "breast": (
        True,
        {
            f"{height} {side} quadrant": f"{height}[ -]{side}|{height[0]}{side[0]}q"
            for height in ("upper", "lower")
            for side in ("outer", "inner")
        },
    ),
    **{organ: (True, {}) for organ in ("adrenal", "ovary", "testis", "pleura", "retroperitoneum")},
}
_PATTERNS = {
    organ: {part: re.compile(rf"\b(?:{pattern})\b") for part, pattern in parts.items()}
    for organ, (_, parts) in _PARTS.items()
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
    if organ not in _PARTS:
        return ""
    if organ == "lung":
        names = {"r": "right", "l": "left"}, {"u": "upper", "m": "middle", "l": "lower"}
        text = _LUNG_LOBE.sub(lambda short: f"{names[0][short[1]]} {names[1][short[2]]} lobe", text)
    text = _NO_PLACE.sub("", text)
    parts = [part for part, pattern in _PATTERNS[organ].items() if pattern.search(text)]
    if "uncinate" in parts and "head" in parts and re.search(r"uncinate (?:process )?of", text):
        parts.remove("head")
    sides = {match.lastindex for match in _SIDE.finditer(text)} if _PARTS[organ][0] else set()
    side = "" if not sides else "left" if sides == {1} else "right" if sides == {2} else "bilateral"
    return f"{side} {'/'.join(parts)}".strip()
