"""What the verb returns."""

from evenhand.results.result import Result


class Survey(Result):
    pass
