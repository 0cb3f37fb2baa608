"""Who won?"""

from evenhand.reporting.blocks import Section
from evenhand.reporting.sections.citations import cited
from evenhand.reporting.sections.ranking.answers import opening
from evenhand.reporting.sections.ranking.choices import missing_blocks, scheme_blocks
from evenhand.reporting.sections.ranking.leaderboard import leaderboard_blocks, summary_table
from evenhand.reporting.sections.ranking.methods import methods
from evenhand.reporting.sections.ranking.scores import score_blocks
from evenhand.reporting.sections.ranking.stability import stability_blocks
from evenhand.reporting.sections.ranking.tasks import consensus_table, task_blocks
from evenhand.reporting.sections.ranking.view import View
from evenhand.tables.part import Part


def build(part: Part) -> Section:
    view = View(part)
    several = len(view.tasks) > 1
    blocks = [
        *(task_blocks(view) if several else []),
        *leaderboard_blocks(view),
        *missing_blocks(view),
        *scheme_blocks(view),
        *stability_blocks(view),
        *score_blocks(view),
    ]
    sentences = methods(view)
    summary = consensus_table(view) if several else summary_table(view)
    return Section("Who won?", opening(view), blocks, sentences, cited(sentences), summary)
