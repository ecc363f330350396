"""The review page in a real browser, 760 pixels wide."""

import pytest
from helpers import icd, record, sample
from playwright.sync_api import expect
from reviewing import HIRE, add, counts, decide, exported, item_of, marks, marks_by_text, teach
from serving import ok, predicted

import spacy_icd

BOTH = "It hired a chief and acquired a rival."
OTHER = "The group hired a van."
ARTICLE = "The bank hired a chief. It rained.\n\n" * 12 + "At last it acquired a rival."


def message(tab):
    return tab["#message"].inner_text()


def test_a_new_user_goes_from_nothing_to_a_table_of_whole_events(client, new_tab):
    tab = new_tab()
    tab["#reviewer"].fill("Kim")
    tab.click("Add texts", role="link")
    texts = [
        "👩‍👩‍👧 The <b>bank</b> never hired Ann Lee or Bo.",
        "𠮷野家宣布解除质押，又质押股份。",
    ]
    file = {"name": "a.txt", "mimeType": "text/plain", "buffer": "\n".join(texts).encode()}
    tab["[name=files]"].set_input_files(file)
    tab.click("Upload")
    for pasted in ('7\t"A firm hired\na chief."\n8\tIt said "no".\n', ARTICLE):
        tab["#new-texts"].fill(pasted)
        tab["#add"].dblclick()
        expect(tab["#new-texts"]).to_be_empty()
    assert "Added 1 new text." in message(tab) and counts(client) == (0, 0, 5)

    tab.go("Review")
    tab.search("a firm")
    assert tab.settle()["text"] == "A firm hired\na chief."
    tab["#first-type [name=name]"].fill("Hire")
    tab["#first-type [name=definition]"].fill("an employer hires a person")
    tab.press("Enter")
    expect(tab["#cards .trigger"].first).to_have_text("hired")

    tab.search("<b>bank")
    tab.press("m")
    tab.label("hired", "hired")
    if tab["#picker"].is_visible():
        tab.enter("hi")
    tab.press("n", "r")
    tab.enter("<i>person")
    tab.label("Ann", "Lee")
    tab.select("ban")
    tab.enter("employer")
    tab.press("d", "5")
    tab.label("Bo")
    tab.press("Enter", "Enter")
    first, second = (e for e in exported(client)[0]["events"] if e["trigger"] == "hired")
    assert first["status"] == second["status"] == "negated"
    fillers = [[(a["role"], a["text"]) for a in e["arguments"]] for e in (first, second)]
    assert fillers == [[("employer", "bank"), ("<i>person", name)] for name in ("Ann Lee", "Bo")]

    tab.search("宣布")
    for words, name in (("解除质押", "解除质押"), ("质押股", "质押")):
        tab.select(words)
        tab.compose("zhiya", name)
        expect(tab["#picker"]).to_be_visible()
        tab.press("Enter")
    assert tab.marks == [("解除质押", "解除质押"), ("质押股", "质押")]
    tab.press("Enter")
    assert exported(client)[1]["events"][0]["start"] == 5

    tab.go("Events")
    tab["[name=status]"].select_option("negated")
    expect(tab["#events tbody tr"]).to_have_count(2)
    expect(tab["#events tbody tr"].first).to_contain_text("Ann Lee")
    expect(tab["#events"]).to_contain_text("Reviewed by Kim")
    assert client.get(tab["a:text('CSV')"].get_attribute("href")).text.count("negated") == 2


def test_skip_undo_and_save_act_once_and_on_the_right_text(client, new_tab):
    teach(client, *sample(1))
    add(client, BOTH, OTHER, HIRE)
    tab = new_tab()
    tab.search("hired an auditor")
    tab.press("Enter")
    tab.search("It hired a chief")
    before = tab.settle()
    assert tab.marks == [("hired", "Hire"), ("acquired", "Acquisition")]
    tab.press("a", "u", "u")
    assert tab.settle() == before and [*marks_by_text(client)][-1] == HIRE

    tab.fail("held", ".")
    tab.press("x", "t")
    tab.enter("Take over")
    tab.mend()
    tab.select("acquired a")
    tab["#save"].dblclick()
    tab.settle()
    review = exported(client)[-1]
    assert marks(review) == [("acquired a", "Take over")]
    assert marks(review, "rejected") == [("hired", "Hire"), ("acquired", "Acquisition")]

    for fault in ("cut", "lost"):
        tab.fail(fault)
        tab.press("u")
        assert "may not have been saved" in message(tab)
        tab.mend()
        tab.press("u")
        assert [*marks_by_text(client)][-1] == HIRE and tab.marks == marks(review)
        tab.fail("cut", "next")
        tab.press("Enter")
        assert message(tab).startswith("Saved. The next text")
        tab.mend()

    tab.search("a van")
    tab["#skip"].focus()
    tab.press("Enter")
    assert counts(client)[1:] == (1, 0)
    tab.go("History")
    tab.click("Edit", f"#history li:has-text('{BOTH}')")
    expect(tab["#standing"]).to_contain_text("Reviewed in the page")
    expect(tab["#skip"]).to_contain_text("Cancel")
    tab.press("x", "s")
    expect(tab["#history-view"]).to_be_visible()
    assert exported(client)[-1] == review


def test_edits_survive_a_reload_a_search_a_conflict_a_renaming_and_the_tab(client, new_tab):
    teach(client, *sample(1))
    add(client, BOTH, OTHER)
    tab = new_tab()
    tab.search("It hired")
    tab.press("x", "p")
    edited = tab.settle()
    assert tab.reload() == edited and edited["events"][0]["status"] == "possible"
    tab.search("a van")
    assert tab.settle()["text"] == OTHER
    tab.search("")
    assert tab.settle() == edited

    ok(decide(client, item_of(client, BOTH), reviewer="Lee", Hire="chief"))
    tab.press("Enter")
    expect(tab["#standing"]).to_contain_text("Meanwhile this text was reviewed by Lee")
    assert tab.settle() == edited and marks_by_text(client)[BOTH] == [("chief", "Hire")]
    tab.click("Show theirs")
    assert tab.marks == [("chief", "Hire")]
    tab.press("u")
    ok(client.post("/api/relabel", json={"changes": {"Acquisition": "Deal"}}))
    expect(tab["#text .tag.accepted"]).to_have_attribute("data-label", "Deal")

    tab.page.close()
    tab = new_tab()
    tab.click("In another tab")
    tab.press("Enter")
    assert marks_by_text(client)[BOTH] == [("acquired", "Deal")]


def test_an_articles_suggestions_join_what_was_marked_and_all_can_be_reached(client, new_tab):
    teach(client, *sample(1), record("It rained.", **{"A long name " * 6: "rained"}))
    tab = new_tab("data")
    tab.fail("held", r"texts/\d")
    add(client, ARTICLE)
    ok(client.post("/api/types", json={"name": "Strike", "definition": ""}))
    # The server looks at it too, but this answer is from before.
    unscored = {"events": [], "suggestions": [], "is_fresh": False, "is_loading": True}
    early = item_of(client, ARTICLE) | unscored
    tab.page.route("**/api/next?*", lambda route: route.fulfill(json=early), times=1)
    tab.go("Review")
    expect(tab["#facts"]).to_have_text("Finding suggestions…")
    tab.select("last")
    tab.enter("Strike")
    tab.press("Enter")
    assert "still loading" in message(tab) and counts(client)[2] == 1
    tab.mend()
    shown = tab.marks
    assert ("last", "Strike") in shown and shown.count(("hired", "Hire")) == 12
    expect(tab["#text p"]).to_have_count(13)
    for key in ("End", "Home"):
        tab.press(key)
        for selector in ("#cards > .active", "mark.active", "#save", "#reviewer"):
            expect(tab[selector]).to_be_in_viewport(ratio=0.95)
    tab.press("Enter")
    assert marks_by_text(client)[ARTICLE] == shown


def test_overlapping_suggestions_make_one_card_an_event(client, new_tab):
    text = "The hurricane killed seven people."
    add(client, text, types=["Death", "Storm"])

    def found(words, name, score):
        start = text.index(words)
        return {"type": name, "start": start, "end": start + len(words), "score": score}

    killed, both = found("killed", "Death", 0.99), found("hurricane killed", "Death", 0.05)
    weak, likely = found("people", "Death", 0.1), found("seven", "Storm", 0.4)
    groups = [[both, found("hurricane", "Storm", 0.04)], [killed, both], [likely], [weak]]
    facts = {"events": [killed], "suggestions": groups, "is_fresh": True, "is_loading": False}
    tab, item = new_tab("data"), item_of(client, text) | facts
    tab.page.route("**/api/next?*", lambda route: route.fulfill(json=item), times=1)
    tab.go("Review")
    expect(tab["#cards .active .trigger"]).to_have_text(["killed", "hurricane killed"])
    expect(tab["#cards > li"]).to_have_count(4)
    tab.press("x", "a")
    assert marks_by_text(client) == {text: [("seven", "Storm")]}


def test_a_cluster_is_taught_into_its_texts_and_removing_it_frees_them(client, new_tab):
    names = ["bank", "firm", "group", "company", "maker", "chain", "airline"]
    texts = [f"The {name} {word} {word} {word}." for word in ("sued", "hired") for name in names]
    add(client, *texts[1:], f"And so. {texts[0]}")
    tab, card = new_tab("discover"), "#clusters form:has-text('sued')"
    tab.click("Look for new types")
    tab[f"{card} label:has-text('airline') input"].uncheck()
    tab[card].get_by_label("Name this type").fill("Lawsuit")
    tab.click("Teach 6", card)
    assert list(marks_by_text(client).values()) == [[("sued", "Lawsuit")]] * 6
    assert counts(client) == (6, 0, 8)
    tab.reload()
    expect(tab[card]).to_contain_text("6 taught as Lawsuit")
    expect(tab[f"{card} label:has-text('airline') input"]).not_to_be_checked()

    tab.go("Types")
    tab.click("Remove")
    assert counts(client) == (0, 0, 14)
    tab.click("Undo", "#last-relabel")
    assert counts(client) == (6, 0, 8)


class TestWithABase:
    @pytest.fixture
    def workspace(self, blank, tmp_path):
        spacy_icd.teach(nlp := blank(), [record(BOTH, Hire="hired", Deal="acquired")])
        nlp.to_disk(tmp_path / "base")
        start = ["--pipeline", tmp_path / "base", "--export", tmp_path / "none.jsonl"]
        icd("review", tmp_path / "workspace", *start)
        return tmp_path / "workspace"

    def test_its_example_is_corrected_and_a_version_restored(self, client, new_tab):
        tab, hire = new_tab("types"), "article[aria-label=Hire]"
        tab[f"{hire} summary"].click()
        expect(tab[hire]).to_contain_text("From the base pipeline")
        tab.click("Correct", hire)
        expect(tab["#standing"]).to_contain_text("base pipeline's examples")
        tab.press("x", "Enter")
        assert predicted(client, BOTH) == [("acquired", "Deal")]

        tab.click("Merge", hire)
        tab.enter("Dael")
        expect(tab["#picker-options"]).to_have_text("None has that name.")
        tab.press("Escape")
        tab.click("Rename", hire)
        tab.enter("Deal")
        expect(tab["#question-problem"]).to_contain_text("merge them")
        tab.press("Escape")

        ok(decide(client, item_of(client, BOTH), reviewer="Lee"))
        teach(client, record(OTHER, Hire="hired"), reviewer="Kim")
        tab.go("History")
        tab["[name=reviewer]"].select_option("Lee")
        expect(tab["#history > li"]).to_have_count(1)
        tab["#history summary"].click()
        tab.click("Restore")
        assert marks_by_text(client)[BOTH] == [("acquired", "Deal")]
        tab.page.route("**/api/status?*", lambda route: route.fulfill(status=401))
        expect(tab["#status"]).to_contain_text("token is wrong")
