"""For whom does it fail?"""

from evenhand.core.words import counted, listed
from evenhand.pages.blocks import Block, Bullets, Callout, Details, Heading, Section, Text
from evenhand.pages.citations import cited
from evenhand.subgrouping.facts import SubgroupPart
from evenhand.subgrouping.report.absence import absence_blocks
from evenhand.subgrouping.report.answers import answers
from evenhand.subgrouping.report.cards import card_blocks
from evenhand.subgrouping.report.findings import findings, intersection_sentences
from evenhand.subgrouping.report.groups import adjusted_blocks, group_blocks, intersection_blocks
from evenhand.subgrouping.report.leaderboards import leaderboard_blocks
from evenhand.subgrouping.report.methods import methods
from evenhand.subgrouping.report.view import SubgroupView

_OPEN = 4


def build(part: SubgroupPart) -> Section:
    view = SubgroupView(part)
    found = findings(view)
    lead = found[0].row if found else None
    cases = sum(task.cases for task in part.facts.tasks)
    blocks: list[Block] = [
        Text(
            f"{counted(len(view.teams), 'team')} and {counted(cases, 'case')}, grouped by "
            f"{listed(map(view.name, view.attributes), most=12)}. {view.glossary()}".strip()
        )
    ]
    if least := part.settings.hide_below:
        blocks.append(
            Text(f"No group under {least} cases is shown: each is pooled with another or left blank.")
        )
    if found:
        blocks.append(Heading("The findings that matter"))
        blocks += [Callout(finding.sentence, [finding.evidence], "warning") for finding in found[:_OPEN]]
    if intersections := intersection_sentences(view, depth=2):
        blocks.append(Callout("Weak spots where attributes meet", intersections, "warning"))
    if more := found[_OPEN:]:
        lines = Bullets([f"{finding.sentence} {finding.evidence}" for finding in more])
        blocks.append(Details(counted(len(more), "more finding"), [lines]))
    blocks += [
        *group_blocks(view, lead),
        *intersection_blocks(view),
        *adjusted_blocks(view, lead),
        *absence_blocks(view, lead),
        *leaderboard_blocks(view, lead),
        *card_blocks(view),
    ]
    sentences = methods(view)
    return Section("For whom does it fail?", answers(view, found), blocks, sentences, cited(sentences))
