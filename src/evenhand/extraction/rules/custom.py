"""A user's own attributes, as far as a rule can find them: by their name, in so many words."""

import re
from collections.abc import Iterator, Sequence

from evenhand.extraction.attributes import AttributeSpec, parse_value
from evenhand.extraction.claims import Claim, Value
from evenhand.extraction.rules.mentions import assertion_at
from evenhand.extraction.rules.sentences import Sentence, fold


def custom_claims(sentences: list[Sentence], attributes: Sequence[AttributeSpec]) -> Iterator[Claim]:
    for attribute in attributes:
        name = re.compile(r"\b" + r"[ _-]".join(attribute.name.lower().split("_")) + r"s?\b")
        for sentence in sentences:
            match = name.search(sentence.text) if sentence.section != "family" else None
            if match and (value := _value(attribute, sentence, match)) is not None:
                yield Claim(attribute.name, value, sentence.quote)


def named_choices(attribute: AttributeSpec, text: str) -> list[str]:
    """The choices that folded `text` affirms, less those that are part of a longer one."""
    found = {
        value: match
        for value in attribute.values
        if (match := re.search(rf"(?<![\w-]){re.escape(fold(value))}(?!\w)", text))
        and assertion_at(text, *match.span()) in ("affirmed", "past")
    }
    return [
        value
        for value in found
        if not any(value != other and value.lower() in other.lower() for other in found)
    ]


def _value(attribute: AttributeSpec, sentence: Sentence, name: re.Match[str]) -> Value | None:
    text = sentence.text
    field = re.compile(r" *[:=] *(.+?)[.;]?$").match(text, name.end())
    if field and (value := parse_value(attribute, sentence.as_written(*field.span(1)))) is not None:
        return value
    if attribute.type == "boolean":
        return {"affirmed": True, "denied": False}.get(sentence.governed or assertion_at(text, *name.span()))
    if attribute.type == "choice":
        choices = named_choices(attribute, text)
        return choices[0] if len(choices) == 1 else None
    number = re.compile(r"(?: *[:=]| of| is| was)? *(-?\d+(?:[.,]\d+)?)(?![\d/-])").match(text, name.end())
    return parse_value(attribute, number[1]) if number and attribute.type != "text" else None
