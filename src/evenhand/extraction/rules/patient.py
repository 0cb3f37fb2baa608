"""Age, sex and race, where the report states them of the patient."""

import re
from collections.abc import Iterator

from evenhand.core.attributes import age_years, standard_value
from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.sentences import Sentence

RACES = {
    "Black": r"black(?: or african[ -]american)?|african[ -]american|afro-caribbean|black african",
    "White": r"white|caucasian",
    "Asian": r"(?:south |east |southeast )?asian|chinese|japanese|korean|vietnamese|filipin[oa]",
    "Hispanic": r"hispanic(?: or latin[oa])?|latin[oax]",
    "Native American": r"native american|american indian(?: or alaska native)?|alaska native",
    "Pacific Islander": r"native hawaiian(?: or (?:other )?pacific islander)?|pacific islander|samoan|maori",
    "Middle Eastern": r"middle eastern|arab",
    "Mixed": r"mixed[ -]race|multiracial|biracial",
}
OLDEST = 120

_ONES = (  # noqa: SIM905
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SPELT = rf"(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_ONES[:9])}))?|{'|'.join(reversed(_ONES))}"
_PERSON = r"(?:female|male|woman|man|lady|gentleman|girl|boy)"
_RACE = "|".join(f"(?:{words})" for words in RACES.values())
_NOT_A_SPAN = (
    r"(?![ -]*(?:history|hx|ago|follow|post|after|prior|earlier|later|of (?!age)|duration|interval|surviv))"
)
_N = r"(?<![\d.,/])(?P<n>\d{1,3}(?:\.\d)?)"
_AGES = [
    re.compile(pattern)
    for pattern in (
        rf"(?:{_N}|\b(?P<spelt>{_SPELT}))[ -]*(?P<unit>years?|yrs?|y|months?|mo|weeks?|wk"
        rf"|days?)\.?[ -]*(?:old|of age)\b"
        r"(?! (?:\w+ )?(?:fracture|infarct|scar|study|scan|exam|ct|mri|ha?ematoma|injury|lesion|stent|graft))",
        rf"{_N}[ -]*(?:y/o|y\.o\b|yo(?=[mf]?\b))",
        r"\bage(?:d|(?: at (?:the time of )?(?:exam\w*|scan|study|imaging))?\s*(?:\((?:y|yrs?"
        r"|years?)\))?(?: ?/ ?(?:sex|gender))?\s*(?:[:=-]|is)?)\s*(?P<n>\d{1,3})(?![\d/]\d|[.,]\d)"
        r"(?: ?(?P<unit>y(?:ears?|rs?)?|months?|weeks?|days?)\b)?(?![ -]*(?:to|-) ?\d)",
        rf"\b(?:{_PERSON}|patient|pt|^[mf])(?: patient)?(?: ?[,(/;|-] ?| of | is | )(?P<n>\d{{1,3}})"
        rf"(?: ?(?P<unit>y(?:ears?|rs?)?)\b{_NOT_A_SPAN}|(?= ?(?:[,;)/]|who|with |\.(?!\d)|$))(?!,\d))",
        rf"{_N}(?:[ -]*(?P<unit>y(?:ears?|rs?)?)\.?)?[ ,/-]*(?:(?:{_RACE}) )?{_PERSON}\b",
    )
]
_SHORTHAND = re.compile(
    r"(?<![\w.,/#-])(\d{1,3}) ?(?:(?:y|yrs?|years?) ?)?[/,]? ?([MF])\b(?![/-]\w)|\b([MF])(?: ?[/,] ?"
    r"| )(\d{2,3})\b(?![.,/]\d)"
)
_DEVICE_OR_FEVER = re.compile(
    r"catheter|drain|sheath|stent|tube|foley|pigtail|fever|temp|introducer|cannula|french"
)
_SEX_FIELD = re.compile(
    r"\b(?:sex|gender)(?: at birth)?(?: ?/ ?age)?\s*[:=-]?\s*(?:\d+ ?y?\w* ?[/,] ?)?(female|male|woman|man|f|m)\b"
)
_SEX_WORD = re.compile(
    rf"\b({_PERSON})\b(?![ -](?:pelvi|breast|reproduct|genital|urethra|pattern|type|chaperone|relative"
    rf"|partner|made|sonographer|technolog|nurse|doctor|donor|fetus|foetus))"
)
_SEX_LETTER = re.compile(r"\d[ -]*(?:y/o|y\.o\.?|yo|(?:years?|yrs?)[ -]old),? ?([mf])\b")
_RACE_FIELD = re.compile(
    rf"\b(?:race|ethnicity|ethnic (?:group|origin)|identifies as)\s*[:=-]?\s*(?:is )?(?:non-hispanic )?({_RACE})\b"
)
_RACE_WORD = re.compile(
    rf"(?<!non-)(?<!not )(?<!non )\b({_RACE})(?=,? (?:(?:american|british|non-hispanic) )?(?:{_PERSON}"
    rf"|patient|descent|ethnicity|origin|race|[mf]\b|\d+[ -]*y))"
    rf"|\b(?:{_PERSON}|patient is|old|\d|\by)(?:,| /) ({_RACE})(?=[,.;]|$)|\b(?:patient|she|he) is ({_RACE})\b"
)
RELATIVE = re.compile(
    r"\b(?:mother|father|sisters?|brothers?|siblings?|aunt|uncle|grand\w+|cousin|son|daughter|wife|husband|partner"
    r"|relatives?|parents?|family|twin|donor|fetus)\b"
)
_PAST_AGE = re.compile(
    r"\b(?:at|since|from|until|by|over|under|after|before|when|bone|gestational|than|for)(?: the| an?| \w+ was)? $"
)
_HINTS = frozenset(
    re.findall(
        r"\w+",
        "old age aged y yo yom yof m f male female man woman gentleman lady girl boy sex gender patient pt race "
        "ethnicity ethnic identifies he she descent origin",
    )
)
_SEXES = {"lady": "female", "gentleman": "male"}


def patient_claims(sentences: list[Sentence]) -> Iterator[Claim]:
    for sentence in sentences:
        if sentence.section != "family" and not _HINTS.isdisjoint(sentence.parts):
            yield from _in_sentence(sentence)


def _in_sentence(sentence: Sentence) -> Iterator[Claim]:
    text, quote = sentence.text, sentence.quote
    relatives = [match.span() for match in RELATIVE.finditer(text)]

    def of_patient(match: re.Match[str]) -> bool:
        return not any(
            (end <= match.start() and not re.search(r"\bpatient\b(?!'s)|;", text[end : match.start()]))
            or (
                start >= match.end() and not text[match.end() : start].strip() and text[start:end] != "family"
            )
            for start, end in relatives
        )

    for pattern in _AGES:
        for match in pattern.finditer(text):
            if (
                of_patient(match)
                and not _PAST_AGE.search(text[: match.start()])
                and (age := _age(match)) is not None
            ):
                yield Claim("age", age, quote)
    for match in _SHORTHAND.finditer(sentence.as_written(0, len(text))):
        years = int(match[1] or match[4])
        if (
            of_patient(match)
            and years <= OLDEST
            and not _DEVICE_OR_FEVER.search(text[max(match.start() - 20, 0) : match.end() + 25])
        ):
            yield Claim("age", float(years), quote)
            yield Claim("sex", standard_value("sex", match[2] or match[3]), quote)
    for pattern in (_SEX_FIELD, _SEX_WORD, _SEX_LETTER):
        for match in filter(of_patient, pattern.finditer(text)):
            yield Claim("sex", _SEXES.get(match[1]) or standard_value("sex", match[1]), quote)
    for pattern in (_RACE_FIELD, _RACE_WORD):
        for match in filter(of_patient, pattern.finditer(text)):
            yield Claim("race", race_of(match[match.lastindex or 1]), quote)


def race_of(words: str) -> str | None:
    return next((race for race, pattern in RACES.items() if re.fullmatch(pattern, words)), None)


def _age(match: re.Match[str]) -> float | None:
    groups = match.groupdict()
    number = groups["n"] or sum(
        _ONES.index(word) + 1 if word in _ONES else 10 * _TENS.index(word) + 20
        for word in re.split("[ -]", groups["spelt"])
    )
    years = age_years(f"{number} {groups.get('unit') or ''}")
    return round(years, 2) if years is not None and years <= OLDEST else None
