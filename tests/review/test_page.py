"""The review page in a real Chromium: the one on the PATH."""

import json
import shutil

import pytest
from helpers import record, sample
from playwright.sync_api import expect, sync_playwright
from serving import ok, predicted, until

SELECT = """(word) => {
  const walker = document.createTreeWalker(document.getElementById("text"), NodeFilter.SHOW_TEXT);
  const places = [];
  while (walker.nextNode())
    for (let i = 0; i < walker.currentNode.length; i++) places.push([walker.currentNode, i]);
  const start = document.getElementById("text").textContent.indexOf(word);
  const [node, last] = places[start + word.length - 1];
  getSelection().setBaseAndExtent(...places[start], node, last + 1);
  document.dispatchEvent(new MouseEvent("mouseup"));
}"""
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="install Chromium")
expect.set_options(timeout=20_000)


@pytest.fixture
def page(client):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, errors, addresses = (
            browser.new_context(base_url=str(client.base_url)).new_page(),
            [],
            [],
        )
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: addresses.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept("Job"))
        yield page
        browser.close()
    assert errors == [] and all(one.startswith(str(client.base_url)) for one in addresses)


def saved(client, count):
    def reviews():
        lines = client.get("/api/export").text.splitlines()
        return len(lines) == count and [True, *map(json.loads, lines)]

    return until(reviews)[1:]


def marks(review, key="events"):
    return [(event["trigger"], event["type"]) for event in review[key]]


def search(page, words):
    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()
    page.locator("#search").fill(words)
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_contain_text(words)


def choose(page, typed):
    page.locator("#picker-input").fill(typed)
    page.keyboard.press("Enter")


def test_a_new_user_goes_from_raw_text_to_a_detector(client, page):
    page.goto("/#data")
    texts = [
        "👩‍👩‍👧 The <b>bank</b> hired an auditor.",
        "A firm hired a chief.",
        "𠮷野家宣布裁员。",
    ]
    page.locator("#new-texts").fill("\n".join(texts))
    page.get_by_text("Add to the queue").click()
    expect(page.locator("#text")).not_to_be_empty()
    search(page, "<b>bank")
    page.evaluate(SELECT, "ire")
    choose(page, "<i>Hire")
    expect(page.locator("mark.chosen")).to_have_text("hired")
    page.keyboard.press("Enter")
    assert marks(saved(client, 1)[0]) == [("hired", "<i>Hire")]

    search(page, "firm")
    expect(page.locator("#groups b").first).to_have_text("<i>Hire")
    page.keyboard.press("a")
    assert ("hired", "<i>Hire") in marks(saved(client, 2)[1])
    search(page, "宣布")
    page.evaluate(SELECT, "裁员")
    choose(page, "裁员")
    expect(page.locator("mark.chosen")).to_have_text("裁员")
    page.keyboard.press("Enter")
    reviews = saved(client, 3)
    assert reviews[2]["events"][0]["start"] == 5

    page.get_by_role("link", name="Types").click()
    page.get_by_role("row", name="Hire").get_by_text("Rename").click()
    # Of its triggers, all but the very first were suggested.
    count = sum(name == "<i>Hire" for one in reviews for _, name in marks(one))
    expect(page.get_by_role("row", name="Job")).to_contain_text(f"{1 - 1 / count:.0%}")
    assert predicted(client, "It hired Lee.") == [("hired", "Job")]
    page.get_by_role("row", name="裁员").get_by_text("Define").click()
    expect(page.get_by_title("Job")).to_have_text("裁员")


def test_keys_pick_reject_skip_and_undo_and_a_past_decision_reopens(client, page):
    names = [record(f"Word {n}.") | {"checked_types": [f"Kind {n}"]} for n in range(200)]
    ok(client.post("/api/teach", json={"records": [*sample(1), *names]}))
    text = "It hired a chief and acquired a rival."
    ok(client.post("/api/texts", json={"texts": [text]}))
    before = len(sample(1)) + 200
    page.goto("/")
    search(page, "It hired a chief")
    expect(page.locator("mark.chosen")).to_have_text(["hired", "acquired"])
    page.locator("mark.chosen").first.click()
    page.keyboard.press("x")
    page.locator("mark.chosen").click()
    page.keyboard.press("t")
    choose(page, "ind 137")
    expect(page.locator("mark.chosen")).to_have_attribute("data-label", "Kind 137")
    page.evaluate(SELECT, "acquired a")
    page.keyboard.press("Enter")
    review = saved(client, before + 1)[-1]
    assert marks(review) == [("acquired a", "Kind 137")]
    assert marks(review, "rejected") == [("hired", "Hire"), ("acquired", "Acquisition")]

    page.keyboard.press("u")
    saved(client, before)
    page.keyboard.press("s")
    until(lambda: ok(client.get("/api/status"))["skipped"] == 1)
    page.keyboard.press("u")
    page.locator("mark.rejected").click()
    for key in ("1", "Enter"):
        page.keyboard.press(key)
    assert marks(saved(client, before + 1)[-1])[0] == ("hired", "Hire")

    page.get_by_role("link", name="History").click()
    page.locator("#history button").first.click()
    expect(page.locator("mark.chosen")).to_have_text(["hired", "acquired a"])
    # Meanwhile another tab changes it.
    (shown, *_) = ok(client.get("/api/history"))
    version = ok(client.get(f"/api/texts/{shown['id']}"))["version"]
    ok(client.put(f"/api/texts/{shown['id']}", json={"version": version}))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("another tab")
    assert marks(saved(client, before + 1)[-1]) == []


def test_a_cluster_becomes_a_type(client, page):
    names = ["bank", "firm", "group", "company", "maker", "chain", "airline"]
    texts = [f"The {name} {word} {word} {word}." for word in ("sued", "hired") for name in names]
    ok(client.post("/api/texts", json={"texts": texts}))
    page.goto("/#discover")
    page.get_by_text("Look for new types").click()
    card = page.locator("#clusters form", has_text="sued")
    card.get_by_role("checkbox").first.uncheck()
    card.get_by_label("Name this type").fill("Lawsuit")
    card.get_by_role("button").click()
    assert [marks(one) for one in saved(client, 6)] == [[("sued", "Lawsuit")]] * 6
