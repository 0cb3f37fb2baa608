import io

import openpyxl

import evenhand
from evenhand.auditing.card import Card, CardSection
from evenhand.auditing.vocabulary import MODALITIES
from evenhand.surveying.write.screening_sheets import decisions_bytes, template_bytes
from tests.surveying.corpus import as_frame, card


def drop_down(book, cell):
    (rule,) = [one for one in book.active.data_validations.dataValidation if cell.coordinate in one.sqref]
    sheet, _, cells = rule.formula1.partition("!")
    return [row[0].value for row in book[sheet][cells]]


def test_the_template_has_every_field_of_every_section_and_their_lists():
    book = openpyxl.load_workbook(io.BytesIO(template_bytes()))
    columns = {cell.value: book.active.cell(2, cell.column) for cell in book.active[1]}
    for name, field in Card.model_fields.items():
        if isinstance(field.default, CardSection):
            assert {f"{name}.{inner}" for inner in type(field.default).model_fields} <= set(columns)
    assert drop_down(book, columns["access.approval"]) == ["yes", "no", "not reported"]
    assert set(MODALITIES) <= set(drop_down(book, columns["task.modalities"]))


def test_the_sheet_of_disagreements_offers_each_screener_and_keeps_formulas_as_text():
    cards = [card("=1+1", who, access={"approval": who == "Ann"}) for who in ("Ann", "Bob, Jr")]
    book = openpyxl.load_workbook(io.BytesIO(decisions_bytes(evenhand.survey(as_frame(cards)).disagreements)))
    assert (book.active["A2"].value, book.active["A2"].data_type) == ("=1+1", "s")
    assert drop_down(book, book.active["G2"])[:4] == ["agree with Ann", "agree with Bob, Jr", "yes", "no"]
