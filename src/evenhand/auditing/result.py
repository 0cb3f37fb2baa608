"""What the verb returns."""

from evenhand.results.result import Result


class Audit(Result):
    pass
