"""Seeded random use of two tabs on a bad network. After every step, two rules must hold.

Nothing is lost: a draft survives all but its own edits, and a review all but a save or an undo.
What is shown is what is saved: the highlights, the cards and the new version agree.
"""

import os
import random
import re

from helpers import record, sample
from reviewing import add, counts, exported, teach
from serving import ok

SEEDS, STEPS = int(os.environ.get("REVIEW_SEEDS", 2)), 70
TEXTS = [
    "😀 The bank hired a chief and acquired a rival.",
    "The firm never hired Kim.\n\nIt bought a maker, and named Lee.",
    "银行任命了新行长，并收购对手。",
]
EDITS = ["1", "2", "3", "Shift+Digit2", "x", "n", "p", "y", "d", "ArrowRight", "ArrowLeft", "End"]
DECISIONS = ["Enter", "Enter", "a", "s", "u", "u", "u"]


def as_shown(labels):
    return {
        (e["type"], e["trigger"], e["end"], e.get("status"), *sorted(_fillers(e)))
        for e in labels["events"]
    }


def _fillers(event):
    return [(argument["role"], argument["text"]) for argument in event.get("arguments", ())]


def on_screen(shown):
    """The cards, once they are seen to agree with the highlights."""
    events = shown["events"]
    spans = [range(e["end"] - len(e["trigger"]), e["end"]) for e in events]
    assert [shown["text"][span.start : span.stop] for span in spans] == [
        e["trigger"] for e in events
    ]
    assert set(shown["highlighted"]) == {i for span in spans for i in span}
    assert shown["tags"] == len(events)
    return {
        (e["type"], e["trigger"], e["end"], e["status"], *sorted(map(tuple, e["arguments"])))
        for e in events
    }


class Ledger:
    """The versions that the texts should have, going by what the tabs showed and sent."""

    def __init__(self, client, ids):
        self.client, self.ids = client, ids
        self.versions = {text_id: [] for text_id in ids}
        self.acted, self.undoable = set(), {}

    def stored(self, text_id):
        versions = ok(self.client.get(f"/api/texts/{text_id}/versions"))[::-1]
        return [as_shown(old["labels"]) if old["labels"] else old["state"] for old in versions]

    def follow(self, tab):
        for write in tab.page.evaluate("probe.takeWrites()"):
            key, text_id = write["key"], int(re.search(r"\d+", write["call"])[0])
            versions, undoable = self.versions[text_id], self.undoable.setdefault(tab, [])
            before, has_acted = (
                (versions or ["open"])[-1],
                ok(self.client.get(f"/api/requests/{key}")),
            )
            if key in self.acted or not has_acted:
                continue
            self.acted.add(key)
            if "restore" in write["call"]:
                # One that someone else has changed since can't be undone, and is passed over.
                while (last := undoable.pop())[0] != text_id:
                    assert last[2] < len(self.versions[last[0]])
                versions.append(last[1])
                continue
            assert write["shown"]["text"] == self.ids[text_id]
            is_skip = write["body"]["state"] == "skipped"
            assert not (is_skip and isinstance(before, set))
            versions.append("skipped" if is_skip else on_screen(write["shown"]))
            undoable.append((text_id, before, len(versions)))

    def check(self):
        assert {text_id: self.stored(text_id) for text_id in self.ids} == self.versions
        current = [(self.ids[i], own[-1]) for i, own in self.versions.items() if own]
        reviews = [(review["text"], as_shown(review)) for review in exported(self.client)]
        assert counts(self.client)[0] == len(reviews) == len(dict(reviews))
        assert {text: own for text, own in reviews if text in self.ids.values()} == {
            text: own for text, own in current if isinstance(own, set)
        }


class Reviewer:
    """Each `do_` method is one kind of step."""

    def __init__(self, rng, tab, ledger, tag):
        self.rng, self.tab, self.ledger, self.tag = rng, tab, ledger, tag

    def is_edited(self):
        return self.tab.page.evaluate(
            "import('/review/desk.js').then(({ desk }) => desk.draft?.past.length > 0)"
        )

    def words(self, shown):
        return self.rng.choice(re.findall(r"[A-Za-z]+(?: [a-z]+)?|[一-鿿]{2}", shown["text"]))

    def name(self):
        if self.rng.random() < 0.3:
            self.tab.compose("renming", "任命")
        self.tab.enter(self.rng.choice(["", "", "hi", "who"]))
        self.tab.press("Escape")

    def do_key(self, shown):
        self.tab.press(self.rng.choice(EDITS))

    def do_edit_and_undo(self, shown):
        self.tab.press("n")
        if self.tab.settle() != shown:
            self.tab.press("u")
            assert on_screen(self.tab.settle()) == on_screen(shown)

    def do_click(self, shown):
        targets = self.tab["#cards button:not([name=type], [name^=role]), #text mark"]
        if count := targets.count():
            targets.nth(self.rng.randrange(count)).click()

    def do_select(self, shown):
        self.tab.select(self.words(shown))
        if self.tab["#picker"].is_visible():
            self.name()

    def do_type(self, shown):
        self.tab.press(self.rng.choice(["t", "Shift+T", "r", "4", "m"]))
        for _ in range(2):
            if self.tab["#picker"].is_visible():
                self.tab.enter(self.rng.choice(["hi", "who"]))
            elif self.tab["#marking"].is_visible():
                self.tab.press(*self.rng.choices("asdfg", k=2))
        self.tab.press("Escape", "Escape")

    def do_decide(self, shown):
        self.tab.press(self.rng.choice(DECISIONS))

    def do_decide_on_a_bad_network(self, shown):
        tab, is_edited = self.tab, self.is_edited()
        fault, key = self.rng.choice(["cut", "lost", "held"]), self.rng.choice(["Enter", "s", "u"])
        tab.fail(fault, "^PUT|restore")
        tab.press(key)
        if tab.page.evaluate("probe.held.length"):
            frozen = tab.settle()
            tab.press(*self.rng.choices(EDITS + DECISIONS, k=3))
            assert tab.settle() == frozen and tab.page.evaluate("probe.held.length") == 1
        elif key == "Enter" and is_edited and "may not" in str(tab["#notices"].inner_text()):
            assert tab.settle() == shown
        tab.mend()

    def do_reload(self, shown):
        is_kept = self.is_edited() and not self.is_in_doubt()
        after = self.tab.reload()
        assert not is_kept or on_screen(after) >= on_screen(shown)

    def do_search(self, shown):
        is_kept = self.is_edited() and not self.is_in_doubt()
        self.tab.search("no such words")
        self.tab.search(self.tag)
        if is_kept and (self.tab.settle() or {}).get("text") != shown["text"]:
            self.tab.click(" ".join(shown["text"].split()[:2]), "#draft-list")
        assert not is_kept or on_screen(self.tab.settle()) >= on_screen(shown)

    def do_reopen(self, shown):
        self.tab.go("History")
        rows = self.tab[f"#history > li:has-text('{self.tag}') > .controls > :first-child"]
        if count := rows.count():
            rows.nth(self.rng.randrange(count)).click()
            self.tab["#review-view"].wait_for()

    def do_teach_elsewhere(self, shown):
        text_id, text = self.rng.choice(list(self.ledger.ids.items()))
        teach(self.ledger.client, record(text, **{self.rng.choice(["Hire", "Tag"]): self.tag}))
        versions = self.ledger.versions[text_id]
        versions += self.ledger.stored(text_id)[len(versions) :][:1]

    def is_in_doubt(self):
        return self.tab.page.evaluate("import('/review/desk.js').then(({ desk }) => !!desk.doubt)")

    def step(self):
        if self.tab["#review-view"].is_hidden():
            self.tab.go("Review")
        shown = self.tab.settle()
        weights = {"key": 6, "click": 2, "select": 2, "type": 2, "edit_and_undo": 1, "decide": 4}
        weights |= {"decide_on_a_bad_network": 3, "reload": 1, "search": 1}
        weights = (weights if shown else {"decide": 2}) | {"reopen": 1, "teach_elsewhere": 0.5}
        (kind,) = self.rng.choices(list(weights), list(weights.values()))
        print(kind, shown and shown["text"][:12])
        getattr(self, f"do_{kind}")(shown)
        if shown := self.tab.settle():
            on_screen(shown)
        self.ledger.follow(self.tab)
        self.ledger.check()


def test_random_use_loses_nothing_and_saves_what_is_shown(client, new_tab):
    teach(client, *sample(1))
    for seed in range(SEEDS):
        print("seed", seed)
        rng, tag = random.Random(seed), f"#{seed}#"
        texts = [f"{tag}{number} {text}" for number, text in enumerate(TEXTS)]
        add(client, *texts)
        ids = {ok(client.post("/api/texts/find", json={"text": t}))["id"]: t for t in texts}
        ledger = Ledger(client, ids)
        reviewers = [Reviewer(rng, new_tab(), ledger, tag) for _ in range(2)]
        for reviewer in reviewers:
            reviewer.tab.search(tag)
        for _ in range(STEPS // 7):
            reviewer = rng.choice(reviewers)
            for _ in range(7):
                reviewer.step()
        assert ledger.acted
        reviewer.tab.page.evaluate("localStorage.clear()")
        for reviewer in reviewers:
            reviewer.tab.page.close()
