"""One tab of the review page, as a reviewer uses it."""

import re
from pathlib import Path

from playwright.sync_api import expect

expect.set_options(timeout=20_000)
SETTLE = """async () => {
  for (let calm = 0, tries = 0; calm < 2; calm = probe.isSettled() ? calm + 1 : 0) {
    if (++tries > 3000) throw new Error("The page stays busy.");
    await new Promise((resolve) => setTimeout(resolve, calm ? 0 : 20));
  }
  return probe.shown();
}"""


class Tab:
    def __init__(self, page, address):
        self.page = page
        page.add_init_script(path=Path(__file__).with_name("probe.js"))
        page.goto(address)
        self.settle()

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        """Wait for every answer that isn't held up. Returns what is shown of the draft."""
        return self.page.evaluate(SETTLE)

    @property
    def marks(self):
        return [(event["trigger"], event["type"]) for event in self.settle()["events"]]

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def click(self, name, within="body", role="button"):
        self[within].get_by_role(role, name=name).first.click()
        self.settle()

    def go(self, view):
        self.click(view, "nav", "link")
        expect(self[f"#{view.lower()}-view"]).to_be_visible()
        self.settle()

    def reload(self):
        self.page.reload()
        return self.settle()

    def enter(self, words):
        """Into whatever has the focus, as fast as keys can come."""
        self.page.keyboard.type(words)
        self.press("Enter")

    def compose(self, spelling, words):
        """As an input method does. Its Enter, which takes the spelling, belongs to it alone."""
        session = self.page.context.new_cdp_session(self.page)
        session.send(
            "Input.imeSetComposition", {"text": spelling, "selectionStart": 1, "selectionEnd": 1}
        )
        enter = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
        session.send("Input.dispatchKeyEvent", enter)
        session.send("Input.insertText", {"text": words})
        session.detach()

    def search(self, words):
        self["#search"].clear()
        self.enter(words)

    def select(self, words):
        self.page.evaluate("(words) => probe.select(words)", words)
        self.settle()

    def label(self, *words):
        """Type the labels that these words have while a span is being marked."""
        for word in words:
            hint = self["[data-hint]"].filter(has_text=re.compile(f"^{word}$")).first
            self.press(*hint.get_attribute("data-hint"))

    def fail(self, fault, pattern="^(PUT|POST)"):
        script = "([fault, pattern]) => void Object.assign(probe, { fault, pattern })"
        self.page.evaluate(script, [fault, pattern])

    def mend(self):
        self.page.evaluate("probe.release()")
        return self.settle()
