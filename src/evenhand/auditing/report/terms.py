"""The findings, what users may do, and the stars."""

from collections.abc import Iterator, Mapping

import polars as pl

from evenhand.auditing import field_figures
from evenhand.auditing.assessment import AuditPart
from evenhand.auditing.report.cards import card_choice, standing_findings
from evenhand.auditing.report.datasheet import NOT_LEGAL_ADVICE
from evenhand.auditing.rules import RULES, category_title
from evenhand.auditing.stars import stars_text
from evenhand.core.words import counted
from evenhand.pages.blocks import Block, Callout, Details, Heading, Table, Text

_MOST_CALLOUTS = 12
_COMPARED = {
    "design_pitfalls": "Design pitfalls",
    "items_not_found": "Not found",
    "test_cases": "Test cases",
    "centres": "Centres",
    "countries": "Countries",
}
_BESIDE_CHECKLIST = ~pl.col("rule").str.starts_with("documentation-")


def blocks(part: AuditPart) -> Iterator[Block]:
    choices = card_choice(part)
    if choices:
        yield _overview(part, _COMPARED)
    yield Heading("Findings" if choices else f"Findings for {part.tables['summary']['card'][0]}")
    yield Text(f'"The field" means the {field_figures.TASKS} tasks of {field_figures.REVIEW}.')
    yield from _findings(part)
    yield Heading("What may users do with the data?")
    yield Table(
        "audit-reuse",
        "Questions of reuse",
        part.tables["reuse"].with_columns(reply=pl.col("answer").str.to_titlecase() + ". " + pl.col("why")),
        {"question": "Question", "reply": "Answer"},
        reading=NOT_LEGAL_ADVICE,
        choices=choices,
    )
    yield Table(
        "audit-stars",
        "Reusability stars",
        _with_stars(part.tables["stars"], "low", "high").with_columns(
            title=pl.col("part") + ". " + pl.col("title")
        ),
        {"title": "Part", "earned": "Stars", "why": "Why"},
        reading="Each part earns up to one star, by the (Re)usable Data Project's rubric. A range means that the card "
        f"is silent. In the field, {field_figures.LOW_STARS_SHARE:.0%} of tasks have "
        f"{field_figures.LOW_STARS} or fewer.",
        choices=choices,
    )


def terminal_table(part: AuditPart) -> Table | None:
    if card_choice(part):
        return _overview(part)
    serious = standing_findings(part).filter(pl.col("level") != "note")
    if not serious.height:
        return None
    return Table(
        "audit-serious", "Findings", serious, {"level": "Level", "rule": "Rule", "message": "Evidence"}
    )


def _overview(part: AuditPart, further: Mapping[str, str] = {}) -> Table:
    summary = _with_stars(part.tables["summary"], "stars_low", "stars_high")
    columns = {
        "card": "Card",
        "licence": "Licence",
        "earned": "Stars",
        "errors": "Errors",
        "warnings": "Warnings",
        "documented": "Items reported",
    }
    columns |= {name: label for name, label in further.items() if name in summary and summary[name].count()}
    if not summary.get_column("items_not_found", default=pl.Series([0])).sum():
        columns.pop("items_not_found", None)
    return Table(
        "audit-cards",
        "The cards",
        summary.with_columns(documented=pl.format("{} of {}", "items_reported", "items")),
        columns | ({"passed": "Passes"} if part.facts.gate else {}),
        reading="Each card's page of what to fix is fixes.html, in its folder under cards."
        * bool(further and "fixes" in summary),
    )


def _findings(part: AuditPart) -> Iterator[Block]:
    findings = part.tables["findings"].filter(_BESIDE_CHECKLIST)
    if not findings.height:
        yield Text("None, apart from the checklist below.")
        return
    if card_choice(part):
        yield _findings_table(findings, part)
        return
    serious = findings.filter((pl.col("level") != "note") & pl.col("waiver").is_null())
    if not serious.height:
        yield Callout("No error or warning", tone="good")
    for (rule_id,), rows in serious.group_by("rule", maintain_order=True):
        rule = RULES.get(str(rule_id))
        seen = f" Found in {rule.share:.0%} of the field's tasks." if rule and rule.share else ""
        fixes = " ".join(rows["fix"].unique(maintain_order=True).head(_MOST_CALLOUTS))
        yield Callout(
            f"{rule.title if rule else rule_id} ({category_title(rows['category'][0])})",
            [*rows["message"].head(_MOST_CALLOUTS), f"Fix: {fixes}", f"Rule {rule_id}.{seen}"],
            "bad" if "error" in rows["level"] else "warning",
        )
    if serious.height == findings.height:
        return
    lesser = findings.filter((pl.col("level") == "note") | pl.col("waiver").is_not_null())
    if lesser["waiver"].count():
        yield _findings_table(lesser, part)
    else:
        yield Details(counted(lesser.height, "note"), [_findings_table(lesser, part)])


def _findings_table(findings: pl.DataFrame, part: AuditPart) -> Table:
    columns = {"rule": "Rule", "category": "Category", "level": "Level", "message": "Evidence", "fix": "Fix"}
    titles = {category: category_title(category) for category in findings["category"].unique()}
    return Table(
        "audit-findings",
        "Findings of each card" if card_choice(part) else "Notes and waived findings",
        findings.with_columns(pl.col("category").replace(titles)),
        columns | ({"waiver": "Waived because"} if findings["waiver"].count() else {}),
        reading='"evenhand explain RULE" says more about a rule.',
        choices=card_choice(part),
    )


def _with_stars(table: pl.DataFrame, low: str, high: str) -> pl.DataFrame:
    earned = [stars_text(*pair) for pair in table.select(low, high).iter_rows()]
    return table.with_columns(pl.Series("earned", earned, pl.String))
