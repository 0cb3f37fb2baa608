"""What the verb returns."""

from evenhand.results.result import Result


class Ranking(Result):
    pass


class Plan(Result):
    pass
