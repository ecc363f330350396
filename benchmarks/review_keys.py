"""Keys pressed per event: a simulated reviewer enters gold events in the real page, in Chromium.

It moves with the arrows, and types only the names that are new. A key with Shift counts once.
"""

import random
import shutil
from collections import Counter
from collections.abc import Iterable
from typing import Any

from playwright.sync_api import Page, sync_playwright

from spacy_icd.data.records import Record

from .common import parser, show
from .protocol import read_corpus
from .reviewing import serving

type Span = dict[str, Any]

# What the page shows, once it has stopped waiting for the server.
SCREEN = """async () => {
  const [desk, actions, hints, arrivals] = await Promise.all(
    ["desk", "actions", "hints", "arrivals"].map((name) => import(`/review/${name}.js`)));
  const isReady = ({ isBusy, draft }) =>
    !isBusy && draft?.item.is_fresh && !draft.cards.some(arrivals.lacksDetails);
  while (!isReady(desk.desk)) await new Promise((resolve) => setTimeout(resolve, 50));
  const { item, cards, active } = desk.desk.draft, card = cards.find((own) => own.key === active);
  const roles = card ? actions.rolesOf(card.event.type) : [];
  const options = document.querySelectorAll("#picker[open] [role=option] > span");
  return {
    text: item.text, cards, card, options: [...options].map((option) => option.textContent),
    numbers: Object.fromEntries(roles.map((role, i) => [role, actions.firstRoleNumber(card) + i])),
    hints: actions.marking ? hints.hintsOf(actions.marking) : [],
  };
}"""
# For a span whose edge has no label, as within a word.
SELECT = "(span) => import('/review/actions.js').then((actions) => actions.mark(span))"


def place(event: Span) -> tuple[int, int, str]:
    return event["start"], event["end"], event["type"]


def fillers(event: Span) -> set[tuple[str, int, int]]:
    return {(own["role"], own["start"], own["end"]) for own in event.get("arguments", ())}


def overlap(first: Span, second: Span) -> bool:
    return first["start"] < second["end"] and second["start"] < first["end"]


class Reviewer:
    def __init__(self, page: Page) -> None:
        self.page, self.counts, self.purpose = page, Counter[str](), "triggers"
        self.screen = page.evaluate(SCREEN)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)
        self.counts[self.purpose] += len(keys)
        self.screen = self.page.evaluate(SCREEN)

    def review(self, gold: Record) -> None:
        done: list[str] = []
        for event in sorted(gold["events"], key=place):
            self.purpose = "triggers"
            self.reject(gold, done, before=event["start"])
            self.accept(event, done, {place(own) for own in gold["events"]})
            done.append(self.screen["card"]["key"])
            self.purpose = "status"
            if event.get("status") not in (None, self.screen["card"]["event"].get("status")):
                self.press({"actual": "y", "negated": "n", "possible": "p"}[event["status"]])
            self.purpose = "arguments"
            self.correct_arguments(event)
        self.purpose = "triggers"
        self.reject(gold, done, before=None)
        self.purpose = "saving"
        self.press("Enter")

    def go_to(self, card: Span) -> None:
        keys = [own["key"] for own in self.screen["cards"]]
        distance = keys.index(card["key"]) - keys.index(self.screen["card"]["key"])
        self.press(*["ArrowDown" if distance > 0 else "ArrowUp"] * abs(distance))

    def reject(self, gold: Record, done: list[str], before: int | None) -> None:
        for card in self.screen["cards"]:
            event = card["event"]
            is_passed = before is None or (
                event["start"] < before and not any(overlap(event, own) for own in gold["events"])
            )
            if card["state"] == "accepted" and card["key"] not in done and is_passed:
                self.go_to(card)
                self.press("x")

    def accept(self, event: Span, done: list[str], wanted: set[Any]) -> None:
        """Leave the event's card active."""

        def first(cards: Iterable[Span]) -> Any:
            return next(iter(cards), None)

        def is_taken(card: Span) -> bool:
            return card["key"] in done or place(card["event"]) in wanted

        near = [card for card in self.screen["cards"] if overlap(card["event"], event)]
        right = [card for card in near if place(card["event"]) == place(event)]
        card = first(own for own in right if own["key"] not in done) or first(right)
        card = card or first(own for own in near if not is_taken(own)) or first(near)
        if not card:
            self.press("m")
            self.mark(event)
            return self.choose(event["type"])
        self.go_to(card)
        if card in right and card["key"] in done:
            return self.press("d")
        shift = "Shift+" if card not in right and is_taken(card) else ""
        candidates = list(map(place, card["candidates"]))
        if place(event) in candidates and (card not in right or card["state"] != "accepted"):
            self.press(f"{shift}Digit{candidates.index(place(event)) + 1}")
            # An event with no roles hands the focus on.
            return self.go_to(
                first(c for c in self.screen["cards"] if place(c["event"]) == place(event))
            )
        if card["event"]["type"] != event["type"]:
            self.press(f"{shift}t")
            self.choose(event["type"])
        if place(self.screen["card"]["event"]) != place(event):
            self.press("m")
            self.mark(event)
            self.choose(event["type"])
        return None

    def correct_arguments(self, event: Span) -> None:
        wanted = fillers(event)
        for role in sorted({own[0] for own in wanted ^ fillers(self.screen["card"]["event"])}):
            shown = {own for own in fillers(self.screen["card"]["event"]) if own[0] == role}
            right = {own for own in wanted if own[0] == role}
            # One wrong filler is replaced by marking the right one. Otherwise the role is emptied.
            is_replaced = len(shown) == 1 and right and not shown & right
            if shown - right and not is_replaced:
                self.begin(role, "")
                self.press("Backspace")
                shown = set()
            for number, (_, start, end) in enumerate(sorted(right - shown)):
                self.begin(role, "" if is_replaced and not number else "Shift+")
                self.mark({"start": start, "end": end})

    def begin(self, role: str, shift: str) -> None:
        if (number := self.screen["numbers"].get(role, 10)) < 10:
            return self.press(f"{shift}Digit{number}")
        self.press(f"{shift}r")
        return self.choose(role)

    def choose(self, name: str) -> None:
        if name in (options := self.screen["options"]):
            self.press(*["ArrowDown"] * options.index(name), "Enter")
        elif self.page.is_visible("#picker"):
            self.page.keyboard.insert_text(name)
            self.counts[self.purpose] += len(name)
            self.press("Enter")

    def mark(self, span: Span) -> None:
        for edge in ("start", "end"):
            for _ in range(20):
                hints = self.screen["hints"]
                if hints[0]["start"] <= span[edge] - (edge == "end") < hints[-1]["end"]:
                    break
                self.press("ArrowUp" if span[edge] <= hints[0]["start"] else "ArrowDown")
            word = next((own for own in self.screen["hints"] if own[edge] == span[edge]), None)
            if not word:
                self.counts["mouse"] += 1
                self.page.evaluate(SELECT, {key: span[key] for key in ("start", "end")})
                return self.press()
            if word["end"] == span["end"] and edge == "start":
                return self.press(*word["label"], "Enter")
            self.press(*word["label"])
        return None


def main() -> None:
    arguments = parser(__doc__, seeds=[0])
    arguments.add_argument("--split", required=True)
    arguments.add_argument("--taught", type=int, default=50, help="texts reviewed beforehand")
    arguments.add_argument("--texts", type=int, default=40)
    options, runs = arguments.parse_args(), []
    corpus = read_corpus(options.corpus, options.split)
    for seed in options.seeds:
        drawn = random.Random(seed).sample(corpus, options.taught + options.texts + 1)
        gold = {record.text: record for record in drawn[options.taught :]}
        with serving(options, list(gold)) as client, sync_playwright() as playwright:
            client.post("/api/teach", json={"records": drawn[: options.taught]})
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(str(client.base_url))
            reviewer, reviewed = Reviewer(page), []
            for _ in range(options.texts):
                reviewed.append(gold[reviewer.screen["text"]])
                reviewer.review(reviewed[-1])
            saved = {row["text"]: row["labels"] for row in client.get("/api/history").json()}
        events = [(event, saved[record.text]) for record in reviewed for event in record["events"]]
        counts = reviewer.counts
        exact = sum(
            any((place(own), fillers(own)) == (place(e), fillers(e)) for own in labels["events"])
            for e, labels in events
        )
        runs.append(
            {"keys": (counts.total() - counts["mouse"]) / len(events)}
            | {purpose: count / len(events) for purpose, count in counts.items()}
            | {"fillers": sum(len(fillers(event)) for event, _ in events) / len(events)}
            | {"events": len(events), "saved_exactly": exact}
        )
    show("per event", runs)


if __name__ == "__main__":
    main()
