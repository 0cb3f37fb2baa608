from playwright.sync_api import sync_playwright

import evenhand
from evenhand.study.synthetic.field import screened, true_cards
from tests.surveying.corpus import as_frame, card

MARKUP = "</script><img src=x onerror=alert(1)>"


def test_the_catalogue_searches_in_a_browser_and_keeps_text_as_text(tmp_path, program):
    odd = card(
        f"Zürich {MARKUP}", challenge={"website": "javascript:alert(1)"}, task={"modalities": ["CT", "PET"]}
    )
    truth = true_cards(30, 0)
    evenhand.survey(as_frame([*screened(truth, 0), odd])).save(tmp_path)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium"), args=quiet).new_page()
        page.goto((tmp_path / "catalogue.html").as_uri())
        rows = page.locator("tbody tr:visible")
        assert rows.count() == 31
        page.select_option("label:has-text('Modality') select", "CT")
        assert rows.count() == 1 + sum(one["task"]["modalities"] == ["CT"] for one in truth)
        page.fill("input", "zurich pet")
        assert MARKUP in rows.inner_text()
        assert page.locator("img").count() == rows.locator("a").count() == 0
