"""The Data Use Ontology's codes for a card's terms, and back."""

from evenhand.auditing import licences
from evenhand.auditing.card import Card
from evenhand.auditing.statements import all_terms, conflicts, openness, statements

LABELS = {
    "0000004": "no restriction",
    "0000026": "user specific restriction",
    "0000027": "project specific restriction",
    "0000042": "general research use",
    "0000046": "non-commercial use only",
}
NEEDS_APPROVAL = "0000026"
_CODES = {
    licences.RESEARCH_ONLY: "0000042",
    licences.NON_COMMERCIAL: "0000046",
    licences.CHALLENGE_ONLY: "0000027",
}
# Also read: the narrower kinds of research use, and use by not-for-profit bodies.
TERMS = (
    {code: term for term, code in _CODES.items()}
    | dict.fromkeys(("0000006", "0000007", "0000011", "0000014"), licences.RESEARCH_ONLY)
    | dict.fromkeys(("0000018", "0000045"), licences.NON_COMMERCIAL)
)


def duo_codes(card: Card) -> list[str]:
    """Claims "no restriction" only where the card rules out every one."""
    stated, access = statements(card), card.access
    terms = all_terms([statement for statement in stated if not statement.reserves_rights])
    codes = [code for term, code in _CODES.items() if term in terms]
    if access.approval:
        codes.append(NEEDS_APPROVAL)
    unhindered = access.approval is access.context_limited is access.agreement is False
    clear = not conflicts(stated) and not any(
        statement.incompatibility or statement.unrecognised for statement in stated
    )
    return ["0000004"] if openness(stated) and unhindered and clear else codes
