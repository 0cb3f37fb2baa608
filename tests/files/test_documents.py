import pytest
from pydantic import BaseModel, ConfigDict

from evenhand import InputError
from evenhand.files.documents import parse_json, parse_yaml, validated

ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 30)
)


def test_yaml_keeps_ids_and_countries_as_text():
    assert parse_yaml("a: [NO, 007, 1:30, 2020-01-02, 12, 1.5, yes, ~]", "f") == {
        "a": ["NO", "007", "1:30", "2020-01-02", 12, 1.5, True, None]
    }


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_yaml, ALIASES, "past the limit"),
        (parse_yaml, "a: &a [*a]", "past the limit"),
        (parse_yaml, "[" * 5000 + "]" * 5000, "past the limit|nesting"),
        (parse_yaml, "a: 1\nb: 2\na: 3\n", 'line 3: "a" is given twice'),
        (parse_yaml, "a: b: c\n", "line 1: not valid YAML"),
        (parse_yaml, "a: !!python/name:os.getcwd\n", "not valid YAML"),
        (parse_json, "[" * 100_000, "nested too deeply"),
        (parse_json, '{"a": 1,\n "b"}', "line 2"),
        (parse_json, '{"a": 1, "a": 2}', "given twice"),
    ],
    ids=range(9),
)
def test_bad_documents_are_refused(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse(text, "file")


def test_a_misspelt_field_gets_a_suggestion():
    class Inner(BaseModel):
        model_config = ConfigDict(extra="forbid")
        licence: str = ""

    class Outer(BaseModel):
        entries: list[Inner] | None = None

    with pytest.raises(
        InputError, match=r'entries > entry 1 > lisence: no such field\. Did you mean "licence"'
    ):
        validated(Outer, {"entries": [{"lisence": "x"}]}, "file")


def test_half_a_surrogate_pair_becomes_a_replacement_character():
    assert parse_json(r'["a\udce9", "\ud83d\ude00", "\\udce9"]', "file") == ["a\ufffd", "😀", r"\udce9"]
