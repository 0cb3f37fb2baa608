"""What the verb returns."""

from evenhand.results.result import Result


class Subgroups(Result):
    pass
