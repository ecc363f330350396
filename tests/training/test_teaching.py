import pytest
import spacy
from helpers import (
    behaviour,
    events,
    f1,
    record,
    replayed,
    results,
    same,
    sample,
    store,
    unchecked,
)

import spacy_icd
from spacy_icd.components.names import COMPONENTS
from spacy_icd.triggers.exemplars import fitting

LAID_OFF = [
    record(f"The {who} laid off staff.", Layoff="laid")
    for who in ("bank", "group", "firm", "maker", "retailer")
]


def memory(nlp):
    return [one.text for one in replayed(nlp)]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_types_are_added_and_old_ones_kept(blank, lang):
    nlp = blank(lang)
    spacy_icd.teach(nlp, unchecked(sample(1, lang=lang)))
    before = f1(nlp, sample(1, "test", lang))
    for number in (2, 3):
        report = spacy_icd.teach(nlp, unchecked(sample(number, lang=lang)))
        assert report.added == report.assumed_checked and len(report.added) == 2
        assert f1(nlp, sample(number, lang=lang)) > 90
    assert f1(nlp, sample(1, "test", lang)) == before > 60
    assert len(memory(nlp)) <= 2 * 6


def test_one_example_is_enough(blank):
    nlp = blank()
    report = spacy_icd.teach(nlp, [record("Acme fired its auditor.", Dismiss="fired")])
    assert events(nlp("The bank fired two traders.")) == [("fired", "Dismiss")]
    assert report.types["Dismiss"].needs_more and report.types["Dismiss"].estimated_f1 is None


def test_unmarked_triggers_count_only_against_checked_types(nlp):
    texts = [f"It hired {n} staff and sued a rival." for n in range(30)]
    examples = [record(text, Lawsuit="sued") for text in texts]
    spacy_icd.teach(nlp, examples)
    assert events(nlp(texts[0])) == [("hired", "Hire"), ("sued", "Lawsuit")]
    spacy_icd.teach(nlp, [{**one, "checked_types": ["Hire", "Lawsuit"]} for one in examples])
    assert events(nlp(texts[0])) == [("sued", "Lawsuit")]


def test_old_texts_dont_count_against_later_types(blank):
    nlp = blank()
    spacy_icd.teach(nlp, [record(f"It hired {n} and sued.", Hire="hired") for n in range(30)])
    spacy_icd.teach(nlp, [record("The bank sued its auditor.", Lawsuit="sued")])
    assert ("sued", "Lawsuit") in events(nlp("It hired 3 and sued."))


@pytest.mark.parametrize("was_chosen", [False, True])
def test_a_new_type_displaces_an_old_one_only_if_someone_chose_between_them(blank, was_chosen):
    nlp, text = blank(), "The firm bought shares."
    doubts = [record(f"It bought {n} lunches.") for n in range(14)]
    spacy_icd.teach(
        nlp, [record(f"The {who} bought shares.", Old="bought") for who in "abc"] + doubts
    )
    assert events(nlp(text)) == [("bought", "Old")]
    newer = [record(f"A {who} bought it.", New="bought") for who in "defghi"]
    choice = {**record("It sold.", New="sold"), "checked_types": ["Old", "New"]}
    spacy_icd.teach(nlp, newer + [choice] * was_chosen)
    assert [label for _, label in events(nlp(text))] == (["New"] if was_chosen else ["New", "Old"])


def test_a_rejection_holds_for_that_span_and_its_like(nlp):
    text, similar = "The bank hired an auditor.", "The bank hired an engineer."
    assert events(nlp(text)) == events(nlp(similar)) == [("hired", "Hire")]
    spacy_icd.teach(nlp, [{"text": text, "rejected": [{"type": "Hire", "trigger": "hired"}]}])
    assert events(nlp(text)) == events(nlp(similar)) == []
    assert events(nlp("The group appointed an auditor.")) == [("appointed", "Hire")]


def test_a_moved_boundary_is_followed(blank):
    nlp = blank()
    spacy_icd.teach(nlp, LAID_OFF)
    spacy_icd.teach(nlp, [record("The company laid off staff.", Layoff="laid off")])
    assert events(nlp("The company laid off staff.")) == [("laid off", "Layoff")]


def test_a_changed_type_is_followed(nlp):
    text = "The bank hired an auditor."
    spacy_icd.teach(nlp, [record(text, Acquisition="hired")])
    assert events(nlp(text)) == [("hired", "Acquisition")]


def test_a_later_version_of_a_text_overrules_the_earlier_until_it_is_forgotten(blank):
    nlp, text = blank(), "Acme fired its auditor."
    spacy_icd.teach(nlp, [record(text, Hire="fired")])
    spacy_icd.teach(nlp, [record(text, Dismiss="fired")])
    assert events(nlp(text)) == [("fired", "Dismiss")]
    assert [one.types for one in replayed(nlp)] == [{"Dismiss"}]
    spacy_icd.forget(nlp, [record(text, Dismiss="fired")])
    assert events(nlp(text)) == [("fired", "Hire")]


def test_teaching_twice_counts_once(nlp):
    spacy_icd.teach(nlp, unchecked(sample(3)))
    before, remembered = behaviour(nlp), memory(nlp)
    assert spacy_icd.teach(nlp, unchecked(sample(3)) * 2).examples == 0
    assert (behaviour(nlp), memory(nlp)) == (before, remembered)


@pytest.mark.parametrize("own_texts", [200, 6])
def test_forgetting_gives_the_scores_of_never_having_learned(blank, own_texts, monkeypatch):
    monkeypatch.setattr(fitting, "MAX_OWN_TEXTS", own_texts)
    unwanted = [*sample(2)[::2], *sample(1)[::5], *sample(3, "dev")]
    with_them, without = blank(), blank()
    for batch in (sample(1), sample(2), sample(3, "dev"), sample(3)):
        spacy_icd.teach(with_them, batch)
        if wanted := [one for one in batch if one not in unwanted]:
            spacy_icd.teach(without, wanted)
    assert behaviour(with_them) != same(behaviour(without), 0.01)
    assert spacy_icd.forget(with_them, unwanted).examples == -len(unwanted)
    assert behaviour(with_them) == same(behaviour(without), 0.01)
    assert not set(memory(with_them)) & {one.text for one in unwanted}


def test_forgetting_a_types_examples_removes_it_and_its_words(nlp, tmp_path):
    before = behaviour(nlp)
    secret = [record("Zorblatt sued over account 99887766.", Lawsuit="sued")]
    spacy_icd.teach(nlp, secret)
    assert secret[0]["text"] in memory(nlp)
    assert spacy_icd.forget(nlp, secret).removed == ["Lawsuit"]
    assert "nothing to forget" in spacy_icd.forget(nlp, secret).notes[0]
    nlp.to_disk(tmp_path)
    assert not any(b"Zorblatt" in file.read_bytes() for file in tmp_path.rglob("*.*"))
    assert behaviour(nlp) == before


def test_the_order_of_types_doesnt_matter(blank):
    one, other = blank(), blank()
    for nlp, numbers in ((one, (1, 2, 3)), (other, (3, 2, 1))):
        for number in numbers:
            spacy_icd.teach(nlp, sample(number))
    found = behaviour(one), behaviour(other)
    # The faintest suggestions may come or go.
    clear = {key for own in found for key, score in own.items() if score > 0.15}
    first, second = ({key: own.get(key) for key in clear} for own in found)
    assert first == same(second, 0.02)


@pytest.mark.parametrize("source", ["taught", "trained"])
def test_relabel_renames_merges_and_removes(source, nlp, trained, tmp_path):
    nlp = nlp if source == "taught" else spacy.load(trained / "model-final")
    before = behaviour(nlp)
    for name in ("Recall", "Hire"):
        spacy_icd.relabel(nlp, {"Hire": "Recall", "Recall": "Hire"})
        assert events(nlp("The bank appointed an auditor.")) == [("appointed", name)]
    assert behaviour(nlp) == same(before, 0.01)

    report = spacy_icd.relabel(nlp, {"Hire": "Staff", "Layoff": "Staff", "Acquisition": None})
    assert (report.added, set(report.removed)) == (["Staff"], {"Hire", "Layoff", "Acquisition"})
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    doc = nlp("It hired a chief, acquired a rival and laid off staff.")
    assert events(doc) == [("hired", "Staff"), ("laid off", "Staff")]
    assert "Staff" in store(nlp).types and "Acquisition" not in store(nlp).types


@pytest.mark.parametrize(
    ("call", "data", "message"),
    [
        (spacy_icd.teach, [*sample(3), record("a", B="c")], "record 11: the trigger 'c'"),
        (spacy_icd.teach, [], "no records"),
        (spacy_icd.teach, record("a", B="a"), "list of records"),
        (spacy_icd.teach, [{"text": "a"}], 'no record has "events"'),
        (spacy_icd.teach, [{"text": "a", "events": [{"type": "B"}]}], "types but no triggers"),
        (spacy_icd.teach, [record("a", hire="a")], "only in letter case"),
        (spacy_icd.forget, [sample(1)[0], {}], "record 2"),
        (spacy_icd.relabel, {"Hire": "A", "Absent": "B"}, "doesn't know"),
        (spacy_icd.teach, [record("a", **{"Lay off": "a"})], "differs from 'Layoff'"),
        (spacy_icd.relabel, {"Layoff": "hire"}, "differs from 'Hire'"),
        (spacy_icd.relabel, {"Hire": ""}, "must be a name"),
    ],
)
def test_a_failed_call_changes_nothing(nlp, call, data, message):
    before = nlp.to_bytes(exclude=["icd_encoder"])
    with pytest.raises(ValueError, match=message):
        call(nlp, data)
    assert nlp.to_bytes(exclude=["icd_encoder"]) == before


def test_what_isnt_learned_as_given_is_reported(nlp):
    before = events(nlp("The bank hired an auditor."))
    report = spacy_icd.teach(
        nlp,
        [
            record("They counter-sued it.", Lawsuit="counter-sued"),
            record("They countersued it.", Lawsuit="sued"),
            record("They sued it.", Lawsuit="sued "),
            record("They took it all the way to court.", Lawsuit="took it all the way to"),
            {"text": "The bank hired an auditor."},
            {"text": "The bank hired an auditor.", "events": [{"type": "Hire"}]},
        ],
    )
    assert report.notes == [
        "record 2: the trigger 'sued': cuts a token, so widened to 'countersued'",
        "record 3: the trigger 'sued ': trimmed to 'sued'",
        "record 4: the trigger 'took it all the way to': not learned, since its length, 6, is over "
        "max_length = 5",
        "record 5: skipped, since it is unlabelled",
        "record 6: the Hire event has no trigger, so only its text is kept",
    ]
    assert report.types["Lawsuit"].triggers == 3
    assert events(nlp("The bank hired an auditor.")) == before


def test_a_text_labelled_in_two_ways_is_reported(nlp):
    text = "It sued and then settled."
    report = spacy_icd.teach(nlp, [record(text, Lawsuit="sued"), record(text, Lawsuit="settled")])
    assert report.notes[0].startswith("record 2: repeats the text of record 1")
    assert events(nlp(text)) == [("settled", "Lawsuit")]


def test_the_report_names_confused_types(nlp):
    hires = [one for one in sample(1) if one.types == {"Hire"}]
    twins = [record(f"So {one.text}", Recruit=one["events"][0]["trigger"]) for one in hires]
    report = spacy_icd.teach(nlp, twins)
    assert report.types["Recruit"].confused_with == ["Hire"]
    assert "confused with Hire" in str(report)


def test_memory_keeps_sentences_and_not_documents(blank):
    document = record("The board met. It hired an auditor. Shares rose.", Hire="hired")
    nlp, forgetful = blank(), blank(memory_size=0)
    for one in (nlp, forgetful):
        spacy_icd.teach(one, [document])
    assert (memory(nlp), memory(forgetful)) == (["It hired an auditor."], [])
    spacy_icd.forget(nlp, [document])
    assert memory(nlp) == []


def test_a_renamed_type_is_as_if_taught_under_its_new_name(blank):
    renamed, direct = (blank(components=COMPONENTS) for _ in range(2))
    for nlp, name in ((renamed, "3"), (direct, "Dismissed")):
        spacy_icd.teach(nlp, [*sample(2), record("It fired Lee.", **{name: "fired"})])
    spacy_icd.relabel(renamed, {"3": "Dismissed"})
    texts = ["It dismissed Kim.", "The bank fired Kim."]
    assert results(renamed.pipe(texts)) == same(results(direct.pipe(texts)))


def test_renaming_another_type_keeps_a_rejection_beside_an_event_of_its_type(blank):
    nlp, text = blank(components=COMPONENTS), "It hired a chief and appointed a van."
    both = record(text, Hire="hired") | {"rejected": [{"type": "Hire", "trigger": "appointed"}]}
    for records in (sample(1), [both]):
        spacy_icd.teach(nlp, records)
    before = nlp("It appointed a van.").cats["Hire"]
    spacy_icd.relabel(nlp, {"Acquisition": "Purchase"})
    assert nlp("It appointed a van.").cats["Hire"] == pytest.approx(before, abs=1e-3)
    assert events(nlp(text)) == [("hired", "Hire")]


def test_the_report_says_when_the_examples_are_predictions(nlp):
    guess = spacy_icd.to_record(nlp("The bank hired an auditor."))
    assert "look like predictions" in str(spacy_icd.teach(nlp, [guess]))


def test_the_report_names_the_accepted_events_that_an_example_overrules(nlp):
    text = "It hired a chief, acquired a rival and laid off staff."
    marked = record(text, Layoff="laid off") | {"checked_types": ["Hire", "Layoff"]}
    report = spacy_icd.teach(nlp, [marked])
    assert report.overruled == ["record 1: 'hired' is not Hire"] and "'hired' is not" in str(report)


def test_a_component_that_is_added_later_is_fitted_from_the_store(nlp, blank, tmp_path):
    nlp.to_disk(tmp_path)
    later, always = (
        spacy_icd.add_to(spacy.load(tmp_path), components=COMPONENTS),
        blank(components=COMPONENTS),
    )
    for number in (1, 2):
        spacy_icd.teach(always, sample(number))
    assert behaviour(later) == same(behaviour(always), 0.01)


def test_other_layers_are_fitted_from_the_store_and_a_failed_move_changes_nothing(
    nlp, encoder, tmp_path
):
    nlp.add_pipe("sentencizer")
    names, before, layers = nlp.pipe_names, behaviour(nlp), {"icd_encoder": {"layers": [3, 4]}}
    with pytest.raises(ValueError, match="can't load the encoder"):
        spacy_icd.add_to(nlp, tmp_path / "absent")
    assert behaviour(nlp) == before
    spacy_icd.add_to(nlp, config=layers).to_disk(tmp_path)
    direct = spacy_icd.blank("en", encoder, ["trigger_recommender"], config=layers)
    for number in (1, 2):
        spacy_icd.teach(direct, sample(number))
    assert nlp.pipe_names == names and behaviour(nlp) != same(before)
    assert behaviour(spacy.load(tmp_path)) == same(behaviour(direct), 0.01)
    with pytest.raises(ValueError, match="doesn't have the examples"):
        spacy_icd.add_to(spacy.load(tmp_path, exclude=["examples"]), encoder)


def test_forget_deletes_a_cache_and_nothing_that_took_its_place(nlp, tmp_path):
    cache = nlp.get_pipe("icd_encoder").cache.file = tmp_path / "cache.sqlite"
    secrets = [record(f"Zorblatt hired {n}.", Hire="hired") for n in range(2)]
    spacy_icd.teach(nlp, secrets)
    assert cache.stat().st_mode & 0o777 == 0o600
    spacy_icd.forget(nlp, secrets[:1])
    assert not cache.exists()
    nlp.get_pipe("icd_encoder").cache.file = None
    nlp.get_pipe("trigger_recommender").examples.note_copy(cache)
    cache.write_text("mine")
    spacy_icd.forget(nlp, secrets[1:])
    assert cache.read_text() == "mine"
