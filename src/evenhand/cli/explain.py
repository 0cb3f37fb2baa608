"""`evenhand explain`."""

from evenhand.terminal.display import say


def explain(rule: str | None = None, /) -> None:
    """Explain a rule of the audit.

    Args:
        rule: An id from findings.csv. With none, list every rule.
    """
    from evenhand.auditing.field_figures import REVIEW, TASKS_WITH_TERMS
    from evenhand.auditing.rules import RULES, category_title, find_rule

    if rule is None:
        for category in dict.fromkeys(one.category for one in RULES.values()):
            say(category_title(category), "bold")
            for one in RULES.values():
                if one.category == category:
                    say(f"  {one.id:<26}{one.title}")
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
