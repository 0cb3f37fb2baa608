"""`evenhand audit`, `evenhand draft` and `evenhand explain`."""

from evenhand.auditing import verb
from evenhand.auditing.field_figures import REVIEW, TASKS_WITH_TERMS
from evenhand.auditing.rules import RULES, category_title, find_rule
from evenhand.files.folder import PRIVATE_FOLDER
from evenhand.terminal.commands import DEFAULT_OUT, Call, Out, command, delivered
from evenhand.terminal.display import say


# A licence's address must stay text: as a path it would lose a slash.
@command(verb.audit, parsers={"merge_with": ("Repeat for several.", list)})
def audit(call: Call, *, out: Out = DEFAULT_OUT) -> int:
    return int(verb.gate_failed(delivered(call, out)))


@command(verb.draft, without=["cache"])
def draft(call: Call, *, out: Out = DEFAULT_OUT) -> None:
    cache = out / PRIVATE_FOLDER / "cache" if call.keywords.get("endpoint") else None
    delivered(lambda: call(cache=cache), out)


def explain(rule: str | None = None, /) -> None:
    """Explain a rule of the audit.

    Args:
        rule: An id from findings.csv. With none, list every rule.
    """
    if rule is None:
        for category in dict.fromkeys(listed.category for listed in RULES.values()):
            say(category_title(category), "bold")
            for listed in RULES.values():
                if listed.category == category:
                    say(f"  {listed.id:<26}{listed.title}")
        return
    found = find_rule(rule)
    say(f"{found.id}: {found.title}", "bold")
    say(f"Category: {category_title(found.category)}. Level: {found.severity.level}.")
    say(f"Fires when: {found.when}")
    say(f"Why it matters: {found.why}")
    say(f"Fix: {found.fix}")
    if found.share is not None:
        say(f"Found in {found.share:.0%} of {TASKS_WITH_TERMS} tasks by {REVIEW}.")
    say(f'To accept it, add to the card: waivers: [{{rule: {found.id}, reason: "..."}}]', "dim")
