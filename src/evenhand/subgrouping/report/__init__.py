"""For whom does it fail?"""

from evenhand.core.words import counted, listed
from evenhand.pages.blocks import Block, Bullets, Callout, Details, Heading, Section, Text
from evenhand.pages.citations import cited
from evenhand.subgrouping.facts import SubgroupPart
from evenhand.subgrouping.report.absence import absence_blocks
from evenhand.subgrouping.report.answers import answers
from evenhand.subgrouping.report.cards import card_blocks
from evenhand.subgrouping.report.drift import drift_answers, drift_blocks, drift_methods
from evenhand.subgrouping.report.extraction_errors import (
    accuracy_answers,
    accuracy_blocks,
    accuracy_sentences,
    with_caveat,
)
from evenhand.subgrouping.report.files import FILES
from evenhand.subgrouping.report.findings import findings, intersection_sentences, worse_groups
from evenhand.subgrouping.report.groups import adjusted_blocks, group_blocks, intersection_blocks
from evenhand.subgrouping.report.leaderboards import leaderboard_blocks
from evenhand.subgrouping.report.lesions import lesion_blocks
from evenhand.subgrouping.report.methods import methods
from evenhand.subgrouping.report.view import SubgroupView

_OPEN = 4


def build(part: SubgroupPart) -> Section:
    view = SubgroupView(part)
    groups = worse_groups(view)
    found = findings(view, groups)
    accuracy = accuracy_sentences(part, view)
    found = [with_caveat(finding, accuracy) for finding in found]
    lead = found[0].row if found else None
    blocks: list[Block] = [
        Text(
            f"{counted(len(view.teams), 'team')} and {_counts(view)}, grouped by "
            f"{listed(map(view.name, view.attributes), most=12)}. {view.glossary()}".strip()
        )
    ]
    if least := part.settings.hide_below:
        noun = "patients" if part.facts.counts_patients else "cases"
        blocks.append(
            Text(f"No group under {least} {noun} is shown: each is pooled with another or left blank.")
        )
    if found:
        blocks.append(Heading("The findings that matter"))
        blocks += [Callout(finding.sentence, [finding.evidence], "warning") for finding in found[:_OPEN]]
    if intersections := intersection_sentences(view, depth=2):
        blocks.append(Callout("Weak spots where attributes meet", intersections, "warning"))
    if more := found[_OPEN:]:
        lines = Bullets([f"{finding.sentence} {finding.evidence}" for finding in more])
        blocks.append(Details(counted(len(more), "more finding"), [lines]))
    if untold := len(groups) - len(found):
        blocks.append(Text(f"groups.csv holds the findings in {counted(untold, 'more group')}."))
    blocks += [
        *accuracy_blocks(accuracy),
        *lesion_blocks(view),
        *group_blocks(view, lead),
        *drift_blocks(view, lead),
        *intersection_blocks(view),
        *adjusted_blocks(view, lead),
        *absence_blocks(view, lead),
        *leaderboard_blocks(view, lead),
        *card_blocks(view),
    ]
    sentences = methods(view) + drift_methods(view)
    return Section(
        "For whom does it fail?",
        answers(view, groups, found) + drift_answers(view) + accuracy_answers(found, accuracy),
        blocks,
        sentences,
        cited(sentences),
        files=FILES,
    )


def _counts(view: SubgroupView) -> str:
    """Tasks from detections count the same scans again."""
    tasks = [task for task in view.facts.tasks if not task.repeats]
    cases, lesions = (sum(task.cases for task in tasks if task.unit == unit) for unit in ("case", "lesion"))
    scans = [counted(task.cases, task.unit) for task in tasks if task.unit in ("scan", "patient")]
    counts = [counted(cases, "case")] if cases else scans[:1]
    return " with ".join(counts + [counted(lesions, "lesion")] * bool(lesions))
