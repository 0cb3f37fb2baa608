"""The main path in Debian's Firefox. Playwright cannot drive it, so Mozilla's own Marionette does."""

import base64
import subprocess
from pathlib import Path

import pytest
from marionette_driver import Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

BOOK = Path(__file__).parents[1] / "inputs" / "cases" / "vendors-and-site.xlsx"
LIGHT = {"fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False, "ui.prefersReducedMotion": 1}


class Firefox(Marionette):
    def until(self, condition):
        Wait(self, 120, 0.3, ignored_exceptions=errors.MarionetteException).until(lambda _: condition())

    def one(self, selector):
        self.until(lambda: self.find_elements("css selector", selector))
        return self.find_element("css selector", selector)

    def click(self, selector):
        # Marionette does not scroll to what lies under the page's sticky bar.
        scroll = "(arguments[0].closest('select') ?? arguments[0]).scrollIntoView({block: 'center'})"
        self.execute_script(scroll, [element := self.one(selector)])
        element.click()

    def settle(self):
        self.one("form:not([aria-busy=true])")

    def value(self, selector):
        return self.one(selector).get_property("value")

    def printed(self):
        return base64.b64decode(self._send_message("WebDriver:Print", {}, key="value"))


@pytest.fixture
def firefox(program, tmp_path):
    folder = str(tmp_path)
    driver = Firefox(
        bin=program("firefox-esr"),
        port=0,
        headless=True,
        prefs=LIGHT,
        workspace=folder,
        gecko_log=folder,
    )
    driver.start_session()
    yield driver
    driver.quit()
    driver.cleanup()


def test_from_a_workbook_to_a_printed_report(firefox, server, program):
    firefox.navigate(server)
    firefox.one("#scores input").send_keys(str(BOOK))
    firefox.one("#scores .chosen")
    firefox.click("[value=continue]")
    for name, value in (("column:Vendor C", "ignore"), ("cut", "specificity"), ("reference:Site", "Hull")):
        firefox.click(f'[name="{name}"] [value={value}]')
        firefox.settle()
    firefox.go_back()
    firefox.click("[value=continue]")
    firefox.one("[name=level]")
    firefox.refresh()
    assert firefox.value('[name="reference:Site"]') == "Hull"
    firefox.one("[name=level]").send_keys("0.8" + Keys.ENTER)
    report = firefox.one("iframe").get_property("src")
    assert "at: specificity=0.8" in firefox.one("pre").get_property("textContent")

    firefox.navigate(report)
    firefox.one("body[data-state=drawn]")
    assert firefox.find_elements("css selector", "figure.chart:not([data-state=drawn])") == []
    team = "#chart-subgroup-forest [aria-label=Team]"
    first = firefox.value(team)
    firefox.click(f"{team} option:last-child")
    second = firefox.value(team)
    assert second != first
    firefox.go_back()
    firefox.until(lambda: firefox.value(team) == first)
    firefox.go_forward()
    firefox.until(lambda: firefox.value(team) == second)

    text = subprocess.check_output(
        [program("pdftotext"), "-layout", "-", "-"], input=firefox.printed()
    ).decode()
    forest = text.partition("One team, group by group")[2]
    assert second in forest[:200] and "Verdict" in forest and "Show all" not in text and "25 of" not in text
