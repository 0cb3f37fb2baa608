import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.language.numbers import length_agrees, number_agrees
from evenhand.language.passages import pieces
from evenhand.language.quotations import QuotableText


@pytest.mark.parametrize(
    ("text", "quote", "words"),
    [
        ("Ein 32 mm großer\nTumor. Sonst nichts.", "32 MM GROSSER Tumor.", "32 mm großer\nTumor"),
        ("女，58岁。胰头部见约32mm×25mm肿块。", "32 mm x 25 mm 肿块", "32mm×25mm肿块"),
        ("The “non-com-\nmercial” ﬁles", 'the "non–commercial" files', "The “non-com-\nmercial” ﬁles"),
        ("Le\u0301sion du foie", "lésion", "Le\u0301sion"),
        ("No ascites.3 cm mass", "3 cm mass", "3 cm mass"),
    ],
)
def test_a_quotation_is_found_as_the_source_has_it(text, quote, words):
    assert [found.words for found in QuotableText(text).find(quote)] == [words]


@pytest.mark.parametrize(
    "quote", ["", " .", "a 12.5 cm cyst", "5 cm mass", "2.5 cm mass", "A 12", "mass, 67"]
)
def test_invented_words_and_parts_of_a_number_are_not(quote):
    assert QuotableText("A 12.5 cm mass, 670 slices.").find(quote) == []


def test_the_passage_holds_what_governs_a_list():
    (found,) = QuotableText("No evidence of:\n- liver mass\n- ascites").find("ascites")
    assert (found.sentence, found.passage[:11]) == ("- ascites", "No evidence")


@pytest.mark.parametrize(
    ("text", "mm", "agreement"),
    [
        ("Masa de 3,5 cm en el segmento 4", 35, "only"),
        ("Masa de 3,5 cm en el segmento 4", 3.5, "differs"),
        ("Masa de 3,5 cm", 53, "differs"),
        ("见约2.5cm×3.2cm肿块", 32, "only"),
        ("见约2.5×3.2厘米肿块", 25, "differs"),
        ("образование 32х25 мм", 32, "only"),
        ("2.1 (AP) x 1.8 (TR) cm", 21, "only"),
        ("massa di 4 centimetri", 40, "only"),
        ("3 by 2 cm", 30, "open"),
        ("23 mm, zuvor 31 mm", 31, "open"),
        ("Größe (cm): 2,4", 24, "open"),
        ("a mass of three centimetres", 30, "open"),
        ("肿块约三厘米", 30, "open"),
        ("a common mass", 30, "differs"),
    ],
)
def test_lengths(text, mm, agreement):
    assert length_agrees(mm, QuotableText(text).find(text)[0]) == agreement


@pytest.mark.parametrize(
    ("text", "value", "agreement"),
    [
        ("67-jährige Patientin", 67, "only"),
        ("67-jährige Patientin", 76, "differs"),
        ("٥٨ سنة", 58, "only"),
        ("五十八岁", 58, "open"),
        ("18 mois", 1.5, "open"),
        ("1,250 scans", 1250, "open"),
        ("1,250 scans", 250, "differs"),
    ],
)
def test_numbers(text, value, agreement):
    assert number_agrees(value, QuotableText(text).find(text)[0], divisors=[12]) == agreement


@settings(max_examples=40)
@given(st.text(max_size=600), st.integers(8, 200))
def test_the_pieces_are_the_whole_text_and_each_fits(text, room):
    parts = pieces(text, room)
    assert "".join(parts) == text
    assert all(len(part.encode()) <= room for part in parts)
