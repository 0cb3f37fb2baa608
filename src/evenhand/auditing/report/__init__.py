"""Is the benchmark fair? Licence and access, reuse, documentation, and whom the data covers."""

from evenhand.auditing.assessment import AuditFacts, AuditSettings
from evenhand.auditing.countries import POPULATION_SOURCE
from evenhand.auditing.field_figures import REVIEW, REVIEW_CITATION
from evenhand.auditing.report import answers, cohort, coverage, design, terms
from evenhand.auditing.report.cards import skipped_blocks
from evenhand.auditing.report.files import FILES
from evenhand.core.part import Part
from evenhand.pages.blocks import Section
from evenhand.pages.citations import cited

_POPULATIONS = "World Bank (2020). Population, total (SP.POP.TOTL), figures for 2019."


def build(part: Part[AuditSettings, AuditFacts]) -> Section:
    methods = [
        f"Licence and access were checked against the 15 cases of {REVIEW}.",
        "Reusability was graded from 0 to 5 stars by the rubric of the (Re)usable Data Project (Carbon et al. "
        "2019); a fact that was not reported earned nothing.",
    ]
    if part.tables["origins"].height:
        methods.append(
            f"Countries were set beside their share of the world's population ({POPULATION_SOURCE})."
        )
    if "design_pitfalls" in (summary := part.tables["summary"]) and summary["design_pitfalls"].count():
        methods.append(
            "Protocols were checked for known pitfalls (Maier-Hein et al. 2018; Reinke et al. 2024)."
        )
    tests = {
        "population": f"with {part.facts.population} by exact binomial tests",
        "shift": "between training and test cases by Fisher's exact tests",
    }
    once = ", counting each patient once" if part.facts.by_patient else ""
    methods += [
        f"Each group's share was compared {test}{once}, adjusted over all groups (Holm 1979)."
        for name, test in tests.items()
        if name in part.tables
    ]
    return Section(
        "Is the benchmark fair?",
        answers.sentences(part),
        [
            *skipped_blocks(part),
            *terms.blocks(part),
            *design.blocks(part),
            *coverage.blocks(part),
            *cohort.blocks(part),
        ],
        methods,
        [
            REVIEW_CITATION,
            *cited(methods),
            *([_POPULATIONS] if POPULATION_SOURCE in " ".join(methods) else []),
        ],
        terms.terminal_table(part),
        files=FILES,
    )
