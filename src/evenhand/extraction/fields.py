"""Claims from named fields: a table's columns, a DICOM header or a sidecar."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

from evenhand.core.attributes import attribute_kind
from evenhand.core.words import name_key
from evenhand.extraction.attributes import AttributeSpec, by_name, is_unstated, parse_value
from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.patient import OLDEST
from evenhand.extraction.rules.protocol import MULTIPHASE, phases_in, scanner_name
from evenhand.extraction.rules.sentences import fold

UNREADABLE = "the field holds no value of this attribute"

_KINDS = ("age", "sex", "race", "phase")  # recognised under any of their usual column names
_BY_KEY = {"ethnicgroup": "race", "slicethickness": "slice_thickness_mm"}
_MAKERS = ("manufacturer", "vendor")
_MODELS = ("manufacturermodelname", "manufacturersmodelname", "scannermodel")
# A series says more about its own phase than the study or the protocol does.
_OF_THE_SERIES = ("seriesdescription", "bidsentity")
_OF_THE_STUDY = ("protocolname", "studydescription", "examdescription", "examination", "exam", "procedure")
_DESCRIPTIONS = (*_OF_THE_SERIES, *_OF_THE_STUDY)
_SERIES_WORDS = {
    "arterial": r"art|arterial|arteriell",
    "portal venous": r"pv|pvp|portal|venous|ven|portalvenous",
    "delayed": r"delay|delayed|equilibrium",
    "nephrographic": r"nephro|nephrographic",
    "non-contrast": r"nativ|native|plain|nc|noncon|non con|precontrast|pre contrast|unenhanced"
    r"|w/?o(?! (?:fs|fat|sat))",
}
_WITH_AND_WITHOUT = re.compile(r"\b(?:w/? ?(?:and |[&+-] ?)?w/?o|w/?o ?(?:and |[/&+-] ?)?w)\b")
_AFTER_CONTRAST = re.compile(r"\+ ?c\b|\bc ?\+|\b(?:post|gad|gd)\b")
_AGENTS = ("contrastbolusagent", "contrastbolusingredient")
_NO_INJECTION = re.compile(r"no(?:ne)?(?: contrast)?|0|oral(?: contrast)?(?: only)?|water")


def attribute_of(field: str, attributes: Sequence[AttributeSpec]) -> AttributeSpec | None:
    kind = attribute_kind(field)
    name = _BY_KEY.get(name_key(field)) or (kind if kind and kind in _KINDS else field)
    return by_name(attributes, field) or by_name(attributes, name)


def is_useful(field: str, attributes: Sequence[AttributeSpec]) -> bool:
    describes_scan = name_key(field) in (*_MAKERS, *_MODELS, *_DESCRIPTIONS, *_AGENTS)
    return describes_scan or attribute_of(field, attributes) is not None


class FieldReader:
    """Turns fields into claims, working out only once what each name means."""

    def __init__(self, attributes: Sequence[AttributeSpec]) -> None:
        self._attributes = attributes
        self._meanings: dict[str, tuple[str, AttributeSpec | None]] = {}
        self._claims: dict[tuple[str, str, str], Claim | None] = {}

    def claims(self, fields: Mapping[str, str], method: str) -> list[Claim]:
        claims, by_key = [], {}
        for name, text in fields.items():
            if name not in self._meanings:
                self._meanings[name] = name_key(name), attribute_of(name, self._attributes)
            key, attribute = self._meanings[name]
            by_key[key] = name, text
            if attribute and (name, text, method) not in self._claims:
                self._claims[name, text, method] = _claim(attribute, name, text, method)
            if attribute and (claim := self._claims[name, text, method]):
                claims.append(claim)
        stated = {claim.attribute for claim in claims if claim.value is not None}
        derived = (_scanner(by_key), _phase(by_key), _age_from_dates(by_key))
        return claims + [
            claim._replace(method=method) for claim in derived if claim and claim.attribute not in stated
        ]


def _claim(attribute: AttributeSpec, name: str, text: str, method: str) -> Claim | None:
    value = parse_value(attribute, text)
    if is_unstated(text, attribute.values):
        return None
    if method == "dicom" and attribute.name == "age" and text == "000Y":  # what de-identification leaves
        return None
    return Claim(attribute.name, value, f"{name}: {text}", method, "" if value is not None else UNREADABLE)


def _scanner(by_key: Mapping[str, tuple[str, str]]) -> Claim | None:
    maker, model = (
        next((by_key[key] for key in keys if key in by_key and not is_unstated(by_key[key][1])), None)
        for keys in (_MAKERS, _MODELS)
    )
    if not maker and not model:
        return None
    quote = "; ".join(f"{name}: {text}" for name, text in filter(None, (maker, model)))
    return Claim("scanner", scanner_name(maker[1] if maker else "", model[1] if model else ""), quote)


def _phase(by_key: Mapping[str, tuple[str, str]]) -> Claim | None:
    described = {key: re.sub(r"[_^.]", " ", fold(by_key[key][1])) for key in _DESCRIPTIONS if key in by_key}
    for key, words in described.items():
        found = {MULTIPHASE} if _WITH_AND_WITHOUT.search(words) else phases_in(words)
        if not found and key in _OF_THE_SERIES:
            found = {phase for phase, short in _SERIES_WORDS.items() if re.search(rf"\b(?:{short})\b", words)}
        phase, quote = (
            found.pop() if len(found) == 1 else MULTIPHASE if found else None,
            ": ".join(by_key[key]),
        )
        if phase == "non-contrast" and (sign := _sign_of_contrast(by_key, described)):
            quote = "; ".join(dict.fromkeys((quote, sign)))
            return Claim("phase", None, quote, doubt="the header both denies and names contrast")
        # One series of a study in several phases has one phase, which is not known.
        if phase == MULTIPHASE and "seriesdescription" in by_key:
            return None
        if phase:
            return Claim("phase", phase, quote)
    return None


def _sign_of_contrast(by_key: Mapping[str, tuple[str, str]], described: Mapping[str, str]) -> str:
    """The field that says that contrast was injected, if any does."""
    agents = (key for key in _AGENTS if key in by_key and not is_unstated(by_key[key][1]))
    signs = [key for key in agents if not _NO_INJECTION.fullmatch(fold(by_key[key][1]))]
    signs += [key for key in _OF_THE_SERIES if _AFTER_CONTRAST.search(described.get(key, ""))]
    return ": ".join(by_key[signs[0]]) if signs else ""


def _age_from_dates(by_key: Mapping[str, tuple[str, str]]) -> Claim | None:
    try:
        born, seen = (date.fromisoformat(by_key[key][1][:10]) for key in ("patientbirthdate", "studydate"))
    except (KeyError, ValueError):
        return None
    years = seen.year - born.year - ((seen.month, seen.day) < (born.month, born.day))
    if born >= seen or born.year <= 1901 or years > OLDEST:  # placeholders of de-identification
        return None
    age = float(years) if years >= 2 else round((seen - born).days / 365.25, 2)
    return Claim("age", age, "StudyDate minus PatientBirthDate")
