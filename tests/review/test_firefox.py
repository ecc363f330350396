"""The page in Firefox. Playwright can't drive a stock one, so this takes Selenium."""

import shutil
from pathlib import Path

import pytest
from helpers import sample
from reviewing import add, exported, marks, teach
from serving import until

webdriver = pytest.importorskip("selenium.webdriver")
FIREFOX, DRIVER = (
    shutil.which("firefox") or shutil.which("firefox-esr"),
    shutil.which("geckodriver"),
)
pytestmark = pytest.mark.skipif(not (FIREFOX and DRIVER), reason="install Firefox and geckodriver")


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        driver.set_window_size(760, 720)
        yield driver


def test_an_event_is_marked_reloaded_saved_and_undone(client, firefox, tmp_path):
    def load():
        firefox.execute_script(Path(__file__).with_name("probe.js").read_text("utf-8"))
        until(lambda: "Save" in find("#save").text and not find("#facts").text.endswith("…"))

    def find(selector):
        return firefox.find_element("css selector", selector)

    def press(keys):
        webdriver.ActionChains(firefox).send_keys(
            keys.replace("\n", webdriver.Keys.ENTER)
        ).perform()
        until(lambda: firefox.execute_script("return probe.isSettled()"))

    def shown():
        return firefox.execute_script("return probe.shown()")

    teach(client, *sample(1))
    add(client, "😀 Oslo votes today")
    firefox.get(str(client.base_url))
    load()
    # The words' labels are a, s, d and f.
    press("mdd选举\nnrplace\nss")
    firefox.execute_script("probe.select('today')")
    press("time\n")
    before = shown()
    firefox.refresh()
    load()
    assert shown() == before
    firefox.save_screenshot(tmp_path / "firefox.png")
    press("\n")
    (review,) = (own for own in exported(client) if "Oslo" in own["text"])
    event = review["events"][marks(review).index(("votes", "选举"))]
    fillers = [(argument["role"], argument["text"]) for argument in event["arguments"]]
    assert (event["status"], fillers) == ("negated", [("place", "Oslo"), ("time", "today")])
    press("u")
    assert shown() == before and review not in exported(client)
    for view, words in (("events", "hired"), ("types", "Roles"), ("history", "through the API")):
        find(f"nav a[href='#{view}']").click()
        until(lambda view=view, words=words: words in find(f"#{view}-view").text)
