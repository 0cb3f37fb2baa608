"""What `extract` returns."""

from evenhand.results.result import Result, TableAttribute


class Extraction(Result):
    """The attributes of each case, with their evidence. It can be another verb's `cases`.

    A run that is given corrected sheets numbers its new one: `tables["review_2"]` in place of `review`.

    Example:
        >>> import polars as pl
        >>> result = evenhand.extract(pl.DataFrame({"case": ["a"], "text": ["A 2 cm mass in the liver."]}))
        >>> result.evidence.filter(attribute="tumour_size_mm").select("value", "quote").row(0)
        ('20', 'A 2 cm mass in the liver.')
    """

    cases = TableAttribute("One row per case and one column per attribute, empty where nothing states it.")
    tumours = TableAttribute(
        "For each case and each organ that its reports speak of: `present`, size and place."
    )
    evidence = TableAttribute("Each value, with the `quote` that states it and the `method` that read it.")
    review = TableAttribute("The values that a person should check, with a column `corrected` to fill in.")
    coverage = TableAttribute("For each attribute, how many cases state it and how many need review.")
    accuracy = TableAttribute("Precision and recall by method and attribute. Only if `labels` were given.")
