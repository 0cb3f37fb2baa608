"""Who won?"""

from evenhand.core.part import Part
from evenhand.pages.blocks import Callout, Section
from evenhand.pages.citations import cited
from evenhand.ranking.facts import RankingFacts
from evenhand.ranking.report.answers import opening
from evenhand.ranking.report.choices import missing_blocks, scheme_blocks
from evenhand.ranking.report.files import FILES
from evenhand.ranking.report.leaderboard import leaderboard_blocks, summary_table
from evenhand.ranking.report.methods import methods
from evenhand.ranking.report.scores import score_blocks
from evenhand.ranking.report.stability import stability_blocks
from evenhand.ranking.report.tasks import consensus_table, task_blocks
from evenhand.ranking.report.view import RankingView
from evenhand.ranking.settings import RankingSettings


def build(part: Part[RankingSettings, RankingFacts]) -> Section:
    view = RankingView(part)
    several = len(view.tasks) > 1
    blocks = [
        *([Callout("Do not publish this ranking yet", view.doubts, "bad")] if view.doubts else []),
        *(task_blocks(view) if several else []),
        *leaderboard_blocks(view),
        *missing_blocks(view),
        *scheme_blocks(view),
        *stability_blocks(view),
        *score_blocks(view),
    ]
    sentences = methods(view)
    summary = consensus_table(view) if several else summary_table(view)
    shown = None if view.doubts else summary
    return Section("Who won?", opening(view), blocks, sentences, cited(sentences), shown, files=FILES)
