"""Every rule of the audit. An id never changes its meaning."""

from dataclasses import dataclass
from enum import IntEnum

from evenhand.core.errors import check_choice


class Severity(IntEnum):
    NOTE = 0
    UNCERTAIN = 1
    PSEUDO_OPEN = 2
    ERROR = 3

    @property
    def level(self) -> str:
        return ("note", "warning", "warning", "error")[self]


# What `fail_on` accepts: a level, or one of the review's categories as a step on the same scale.
GATES = {
    "any": Severity.NOTE,
    "note": Severity.NOTE,
    "warning": Severity.UNCERTAIN,
    "uncertain": Severity.UNCERTAIN,
    "pseudo-open": Severity.PSEUDO_OPEN,
    "non-compliant": Severity.ERROR,
    "error": Severity.ERROR,
}
CATEGORY_SHARES = {"uncertain": 0.43, "pseudo-open": 0.20, "non-compliant": 0.38}


@dataclass(frozen=True)
class Rule:
    id: str
    category: str
    severity: Severity
    title: str
    when: str
    why: str
    fix: str
    share: float | None = None  # of the 398 tasks whose terms the review examined


@dataclass(frozen=True)
class Finding:
    rule: Rule
    message: str  # the evidence
    fix: str
    severity: Severity
    waiver: str | None = None  # the reason for which it is accepted


def finding(rule: str, message: str, fix: str | None = None, severity: Severity | None = None) -> Finding:
    known = RULES[rule]
    return Finding(known, message, fix or known.fix, known.severity if severity is None else severity)


def find_rule(rule: str) -> Rule:
    rule = rule.strip().lower().replace("_", "-").replace("license", "licence")
    check_choice("rule", rule, RULES)
    return RULES[rule]


def category_title(category: str) -> str:
    return "potentially non-compliant" if category == "non-compliant" else category


def _review(rule: str, category: str, share: float, title: str, *, when: str, why: str, fix: str) -> Rule:
    return Rule(rule, category, GATES[category], title, when, why, fix, share)


def _further(rule: str, category: str, level: str, title: str, *, when: str, why: str, fix: str) -> Rule:
    return Rule(rule, category, GATES[level], title, when, why, fix)


REVIEW_RULES = (
    _review("registration-restrictive", "uncertain", 0.33, "Restrictive licence behind a registration",
        when="The licence is restrictive and users must register.",
        why="Users cannot tell whether signing up binds them to more than the licence does.",
        fix="Offer a download with no account, or show the full terms before the sign-up and say that it adds none."),
    _review("extra-agreement", "uncertain", 0.23, "An agreement beside the licence",
        when="A licence is stated and users must also accept a data-use agreement.",
        why="Two documents govern one data set, and users must work out which prevails.",
        fix="Keep one document. If the agreement is needed to protect patients, say which of the two prevails."),
    _review("approval-restrictive", "uncertain", 0.20, "Restrictive licence, and access needs approval",
        when="The licence is restrictive and someone must approve each request.",
        why="Access depends on a person who may refuse, or stop answering.",
        fix="Drop the approval, or publish its criteria, who decides and how long that takes."),
    _review("no-derivatives", "uncertain", 0.18, "A no-derivatives clause",
        when="The licence or an added term forbids derivatives.",
        why="It is unsettled whether a trained model is a derivative. New labels and resampled images may be.",
        fix="Use a licence with no ND clause, or state that trained models and new annotations may be shared."),
    _review("context-restrictive", "uncertain", 0.10, "Restrictive licence, and access limited by context",
        when="The licence is restrictive and access is limited by country, time or event.",
        why="Those outside the limit cannot check or build on the results.",
        fix="Lift the limit, or give the date on which it ends and the terms that apply afterwards."),
    _review("software-licence", "uncertain", 0.01, "A software licence on data",
        when="MIT, GPL, Apache or a similar licence is applied to the data.",
        why="Such licences speak of source code and programs, and are silent on database rights.",
        fix="Keep that licence for the code, and give the data one made for it, such as CC BY 4.0."),
    _review("registration-open", "pseudo-open", 0.13, "Open licence behind a registration",
        when="The licence is open, yet users must register.",
        why="The licence promises the data to anyone, but it is only handed to those with an account.",
        fix="Add a copy that needs no account, in an archive such as Zenodo."),
    _review("data-unavailable", "pseudo-open", 0.08, "Licensed, but not to be had",
        when="A licence is stated, but the data is not available.",
        why="A licence is of no use without the data, and the results cannot be checked.",
        fix="Deposit the data in a lasting archive, or say beside the licence that it was withdrawn."),
    _review("approval-open", "pseudo-open", 0.05, "Open licence, yet access needs approval",
        when="The licence is open, yet someone must approve each request.",
        why="The approval protects nothing, since any approved user may pass the data on.",
        fix="Drop the approval. If the data must be controlled, use terms that say so."),
    _review("context-open", "pseudo-open", 0.03, "Open licence, yet access limited by context",
        when="The licence is open, yet access is limited by country, time or event.",
        why="The data is called open while most people cannot get it.",
        fix="Lift the limit, or announce the open licence from the date on which the limit ends."),
    _review("conflicting-sources", "non-compliant", 0.20, "Sources name different licences",
        when="Two sources name different licences. Spelling and a missing version make no difference.",
        why="Users who follow one source may breach the other.",
        fix="Choose one licence, and state it in the same words in every place."),
    _review("licence-missing", "non-compliant", 0.16, "No licence",
        when="The data is available and the card lists no source that states terms.",
        why="With no licence all rights are reserved, so even those who can download the data may not reuse it.",
        fix='State a licence, such as CC BY 4.0, wherever the data is offered, and list it under "licences".'),
    _review("contradictory-terms", "non-compliant", 0.03, "An added term contradicts the licence",
        when="A standard licence carries an added term that takes back what it grants.",
        why="The result is no longer that licence, and users cannot tell which part holds.",
        fix="Remove the added term, or choose a licence that contains it."),
    _review("upstream-violation", "non-compliant", 0.02, "The terms of reused data are not kept",
        when="Reused data lacks the credit that it asks for, or its share-alike, NC or ND term is dropped.",
        why="The organisers cannot grant rights that they never received.",
        fix="Credit the earlier collection and keep its terms, or get its owners' written permission."),
    _review("incompatible-combination", "non-compliant", 0.02, "Licences that cannot all be met",
        when="One source states several licences that cannot all be met.",
        why="Whoever shares changed data breaches at least one of them.",
        fix="Choose one licence, or split the data into downloads that each have one."),
)  # fmt: skip

FURTHER_RULES = (
    _further("terms-unreported", "unreported", "warning", "The card is too silent to decide a rule",
        when="A fact about licence, access or reused data is left out, and one of the 15 rules depends on it.",
        why="Unknown never counts as fine: the finding is as severe as the worst rule that it leaves open.",
        fix="Fill in the field."),
    _further("licence-unrecognised", "licence", "warning", "A licence name was not understood",
        when="A name is no known licence, or holds words that are neither a licence nor a known restriction.",
        why="It may be misspelt, or hold conditions that the audit has not weighed.",
        fix='Give the SPDX id. For terms of your own write "custom", and paste them under "terms".'),
    _further("terms-not-understood", "licence", "warning", "Terms were not understood",
        when="A source binds the user in words that match no known term, or names terms that it does not give.",
        why="They may take back what the licence grants, so the audit cannot pass them.",
        fix='Read them. List each limit under "extra_terms" in place of the words, or waive this with a reason.'),
    _further("rights-reserved", "licence", "warning", "All rights are reserved",
        when='A source says "all rights reserved".',
        why="It grants nothing, so users may not reuse even data that they can download.",
        fix="State a licence, such as CC BY 4.0, in its place."),
    _further("custom-terms", "licence", "note", "Terms of its own",
        when="A source states custom terms in place of a standard licence.",
        why="Every user must have them read by a lawyer, and the audit finds only common wordings.",
        fix='Prefer a standard licence. Otherwise list every limit under "extra_terms".'),
    _further("promise-broken", "licence", "error", "Not the licence promised at review",
        when='A source states other terms than "promised_licence", or no source states any.',
        why="The challenge was accepted on other terms than those that users get.",
        fix="Use the promised licence, or have the chairs approve the change and update the card."),
    _further("record-conflict", "consistency", "warning", "A record disagrees with the card",
        when="A Croissant, Hugging Face, Zenodo, DataCite, BIDS or AWS record gives other access facts or counts.",
        why="Users and search engines believe whichever they find first.",
        fix="Correct the card or the record."),
    _further("count-mismatch", "consistency", "error", "A stated count differs from the cases",
        when="The card's cases per split, patients, centres or devices differ from the cases table.",
        why="Either the description or the data is not what was meant.",
        fix="Correct the card, or check that the cases table is whole."),
    _further("distribution-mismatch", "consistency", "error", "A stated distribution differs from the cases",
        when="The card's sex, age, countries or other distribution differs from the cases table by more than rounding.",
        why="Readers judge from these figures whom the results apply to.",
        fix="Correct the card, or check that the cases table is whole."),
    _further("patient-overlap", "consistency", "error", "One patient in two splits",
        when="The cases table has one patient in more than one split.",
        why="A model that has seen a patient does better on that patient, so the test flatters it.",
        fix="Split by patient, so that all of a patient's cases fall on one side."),
    _further("documentation-missing", "documentation", "note", "An item is not reported",
        when="An item of the checklist is left out or marked missing.",
        why="Readers cannot judge or repeat what is not described.",
        fix='Fill in the field, or write "not applicable".'),
    _further("documentation-partial", "documentation", "note", "An item is reported in part",
        when="An item of the checklist is given only in part, such as a mean age with no distribution.",
        why="A summary hides the groups that are absent.",
        fix="Complete the field."),
    _further("documentation-not-found", "documentation", "note", "The draft did not find an item",
        when='An item of the checklist is "not found" in a drafted card.',
        why="The documents may report it in words that the draft passed over.",
        fix='Look for it, and write its value or "not reported".'),
    _further("country-unrecognised", "documentation", "note", "A country was not recognised",
        when='An entry of "data.countries" is no known name or ISO code.',
        why="It is left off the map and out of the shares.",
        fix="Write its two-letter ISO code."),
    _further("narrow-geography", "representativeness", "note", "Data from one continent",
        when="All the named countries lie on one continent.",
        why="Patients, disease and practice differ between regions, so results may not carry over.",
        fix="Add test data from another region, or name this limit where results are reported."),
    _further("single-centre", "representativeness", "note", "Data from one centre",
        when="The data comes from one centre.",
        why="The results say nothing of how a model does at another site.",
        fix="Add test cases from a centre that gave no training data."),
    _further("single-device", "representativeness", "note", "Data from one device",
        when="The data comes from one device.",
        why="A model can depend on one scanner's look without anyone noticing.",
        fix="Add test cases from another maker's device."),
    _further("population-gap", "representativeness", "warning", "The cases differ from the population",
        when="A group's share is 10 points off the named population's, or under half of it, and beyond chance.",
        why="An overall score then describes another mix of patients than the one that will be served.",
        fix="Add cases from the groups that fall short, or report results by group and reweighted."),
    _further("split-shift", "representativeness", "note", "Training and test cases differ",
        when="A group's share differs by 10 points between training and test cases, and beyond chance.",
        why="The test then measures transfer to other patients, which readers should be told.",
        fix='Stratify the split, or say under "splits.method" that the shift is meant.'),
    _further("design-pitfall", "design", "warning", "A known pitfall in the design",
        when='The protocol that the card names has a pitfall that "evenhand protocols FILE" reports.',
        why="A team can then rise in the ranking without a better method.",
        fix="Change the protocol before the challenge opens."),
    _further("policy-licence", "policy", "error", "The venue does not allow this licence",
        when='The terms are unknown, modified, or not among the policy\'s "allowed_licences".',
        why="The venue accepts only the licences that it lists.",
        fix="Use one of the allowed licences, unmodified."),
    _further("policy-required", "policy", "error", "An item that the venue requires is lacking",
        when='An entry of the policy\'s "required" is not reported in full.',
        why="The venue reviews only proposals that report it.",
        fix="Fill in the field."),
    _further("policy-stars", "policy", "error", "Fewer stars than the venue requires",
        when='The stars that the card proves are below the policy\'s "min_stars".',
        why="The venue asks for data that others can reuse.",
        fix="See which parts lose stars, and mend or report them."),
    _further("waiver-unused", "waiver", "note", "A waiver has no effect",
        when="A waived rule does not fire, or the policy does not let it be waived.",
        why="A forgotten waiver would hide the problem if it came back.",
        fix="Remove the waiver."),
)  # fmt: skip

RULES = {rule.id: rule for rule in (*REVIEW_RULES, *FURTHER_RULES)}
