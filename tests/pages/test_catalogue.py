from playwright.sync_api import expect

import evenhand
from evenhand.auditing.rules import RULES
from evenhand.study.synthetic.field import screened, true_cards
from evenhand.surveying.report.cells import cell_words
from tests.surveying.corpus import as_frame, card

MARKUP = "</script><img src=x onerror=alert(1)>"


def test_the_catalogue_filters_in_plain_words_and_keeps_text_as_text(tmp_path, visit):
    odd = card(
        f"Zürich {MARKUP}", challenge={"website": "javascript:alert(1)"}, task={"modalities": ["CT", "PET"]}
    )
    truth = true_cards(30, 0)
    survey = evenhand.survey(as_frame([*screened(truth, 0), odd]))
    assert '<p><a href="catalogue.html">' in survey.save(tmp_path).read_text("utf-8")
    page = visit(tmp_path / "catalogue.html", wait=False)
    rows, modality = page.locator("tbody tr"), page.get_by_label("Modality", exact=True)
    assert rows.count() == 31
    assert [rule for rule in RULES if rule in page.locator("table").inner_text()] == []

    with_ct = 1 + sum(one["task"]["modalities"] == ["CT"] for one in truth)
    modality.select_option("CT")
    page.get_by_label("Filter").fill("zurich pet")
    assert MARKUP in rows.inner_text()
    assert page.locator("img").count() == rows.locator("a").count() == 0
    page.go_back()
    page.reload()
    assert (rows.count(), modality.input_value()) == (with_ct, "CT")
    page.go_back()
    expect(rows).to_have_count(31)
    assert modality.input_value() == ""

    for heading in ("Category", "Licence or access problem"):
        page.get_by_role("button", name=heading).click()
        at = page.locator("th").all_text_contents().index(heading)
        firsts = [
            text[:4].lower() for text in rows.locator(f"td:nth-child({at + 1})").all_text_contents() if text
        ]
        assert firsts == sorted(firsts) and len(set(firsts)) > 1

    cases = [
        [RULES[rule] for rule in text.split("; ") if rule in RULES] for text in survey.catalogue["cases"]
    ]
    rule = RULES["registration-restrictive"]
    page.get_by_label("Licence or access problem", exact=True).select_option(rule.title)
    assert 0 < rows.count() == sum(rule in found for found in cases) < 31
    page.get_by_label("Licence or access problem", exact=True).select_option("")
    page.get_by_label("Category", exact=True).select_option("potentially non-compliant")
    assert 0 < rows.count() == sum(any(rule.category == "non-compliant" for rule in found) for found in cases)


def test_a_structured_answer_is_shown_in_words():
    cell = "[{source: website, licence: [CC0 1.0, NO]}, {source: zenodo, is_open: true, by: {a: 1}}]"
    assert (
        cell_words(cell)
        == "source: website, licence: CC0 1.0 and NO; source: zenodo, is open: yes, by: (a: 1)"
    )
    assert cell_words("[unclosed") == "[unclosed"
