"""What `survey` returns."""

from evenhand.results.result import Result, TableAttribute


class Survey(Result):
    """The state of a field, and how well its screeners agreed.

    >>> cards = {"name": ["Liver", "Brain", "Lung"], "splits.test": [70, 219, 100]}
    >>> import polars as pl
    >>> evenhand.survey(pl.DataFrame(cards)).medians.filter(item="test-cases")["median"].item()
    100.0
    """

    summary = TableAttribute("Each share of tasks or challenges, with its interval and the review's figure.")
    medians = TableAttribute("The median and spread of each number, such as test cases or centres.")
    years = TableAttribute("The main shares in each year.")
    trends = TableAttribute("The change of those shares in percentage points a year, tested.")
    venues = TableAttribute("The main shares at each venue, and whether the venues differ.")
    coverage = TableAttribute("The number of tasks for each modality, body region and continent.")
    agreement = TableAttribute("How often the screeners agreed on each field, with Cohen's kappa.")
    disagreements = TableAttribute("Each task and field on which screeners differ, with any decision.")
    skipped = TableAttribute("Unless `aggregate_only`: the cards and decisions that were not used, and why.")
    catalogue = TableAttribute("Unless `aggregate_only`: one row for each task.")
