"""Finds the phrases of a vocabulary in a sentence, longest first, in one pass over its words."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate, product
from typing import Any, NamedTuple

_TOKEN = re.compile(r"([a-z]+|\d+(?:[.,]\d+)*|[,;:?()])")
_END = ""


class Term(NamedTuple):
    kind: str
    value: str
    start: int
    end: int


class Lexicon:
    """Built from {"kind" or "kind=value": "phrase, phrase"}.

    In a phrase `a|b` are alternatives, `a?` is optional, `a_b` is two words as one alternative, and `cyst+s`
    is the word with and without that ending. Hyphens and slashes in the text count as spaces.
    """

    def __init__(self, *vocabularies: Mapping[str, str]) -> None:
        self._trie: dict[str, Any] = {mark: {_END: (mark, "")} for mark in ",;:?()"}
        for vocabulary in vocabularies:
            for key, phrases in vocabulary.items():
                kind, _, value = key.partition("=")
                for words in expand(phrases):
                    node = self._trie
                    for word in words:
                        node = node.setdefault(word, {})
                    node[_END] = (kind, value)

    def terms(self, text: str) -> list[Term]:
        return self.terms_in(tokenise(text))

    def terms_in(self, parts: list[str]) -> list[Term]:
        words, ends = [*parts[1::2], " "], list(accumulate(map(len, parts)))
        found, taken = [], 0
        for first, node in enumerate(map(self._trie.get, words)):
            if node is None or first < taken:
                continue
            meaning, after = None, first + 1
            while node is not None:
                if _END in node:
                    meaning, taken = node[_END], after
                node = node.get(words[after])
                after += 1
            if meaning:
                found.append(tuple.__new__(Term, (*meaning, ends[2 * first], ends[2 * taken - 1])))
        return found


def tokenise(text: str) -> list[str]:
    """The text in parts: what lies before the first word, that word, what lies before the next, and so on."""
    return _TOKEN.split(text)


def expand(phrases: str) -> Iterator[list[str]]:
    for phrase in phrases.split(","):
        for choice in product(*map(_alternatives, phrase.split())):
            if words := " ".join(choice).replace("_", " ").split():
                yield words


def _alternatives(slot: str) -> list[str]:
    options = [""] if slot.endswith("?") else []
    for option in slot.removesuffix("?").split("|"):
        stem, *endings = option.split("+")
        options += [stem, *(stem + ending for ending in endings)]
    return options
