"""The Data Use Ontology: every code of its permissions and modifiers, and the terms that it stands for."""

import re
from typing import NamedTuple

from evenhand.auditing.licences import (
    CHALLENGE_ONLY,
    FURTHER_DUTIES,
    LIMITED_CONTEXT,
    LIMITED_PURPOSE,
    NO_TRAINING,
    NON_COMMERCIAL,
    RESEARCH_ONLY,
)


class UseCode(NamedTuple):
    label: str
    terms: tuple[str, ...] = ()
    access: str = ""  # the fact of access that it makes true


CODE = re.compile(r"(?i)\bduo[:_](\d{7})")
NO_RESTRICTION, NEEDS_APPROVAL = "0000004", "0000026"
WRITTEN = {RESEARCH_ONLY: "0000042", NON_COMMERCIAL: "0000046", CHALLENGE_ONLY: "0000027"}
_SOME_RESEARCH = (RESEARCH_ONLY, LIMITED_PURPOSE)
CODES = {
    NO_RESTRICTION: UseCode("no restriction"),
    "0000006": UseCode("health or medical or biomedical research", (RESEARCH_ONLY,)),
    "0000007": UseCode("disease specific research", _SOME_RESEARCH),
    "0000011": UseCode("population origins or ancestry research only", _SOME_RESEARCH),
    "0000012": UseCode("research specific restrictions", _SOME_RESEARCH),
    "0000014": UseCode("research use only", (RESEARCH_ONLY,)),  # obsolete
    "0000015": UseCode("no general methods research", (NO_TRAINING,)),
    "0000016": UseCode("genetic studies only", _SOME_RESEARCH),
    "0000018": UseCode("not for profit, non commercial use only", (NON_COMMERCIAL,)),
    "0000019": UseCode("publication required", (FURTHER_DUTIES,)),
    "0000020": UseCode("collaboration required", (FURTHER_DUTIES,)),
    "0000021": UseCode("ethics approval required", (FURTHER_DUTIES,), "approval"),
    "0000022": UseCode("geographical restriction", (LIMITED_CONTEXT,), "context_limited"),
    "0000024": UseCode("publication moratorium", (FURTHER_DUTIES,)),
    "0000025": UseCode("time limit on use", (LIMITED_CONTEXT,), "context_limited"),
    NEEDS_APPROVAL: UseCode("user specific restriction", (), "approval"),
    "0000027": UseCode("project specific restriction", (CHALLENGE_ONLY,)),
    "0000028": UseCode("institution specific restriction", (LIMITED_CONTEXT,), "approval"),
    "0000029": UseCode("return to database or resource", (FURTHER_DUTIES,)),
    "0000042": UseCode("general research use", (RESEARCH_ONLY,)),
    "0000043": UseCode("clinical care use"),
    "0000044": UseCode("population origins or ancestry research prohibited", (LIMITED_PURPOSE,)),
    "0000045": UseCode("not for profit organisation use only", (NON_COMMERCIAL,)),
    "0000046": UseCode("non-commercial use only", (NON_COMMERCIAL,)),
}
