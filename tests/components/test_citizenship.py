"""What spaCy's users expect of any pipe."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import pytest
import spacy
from helpers import behaviour, events, icd, record, same, sample, sample_path, spacy_cli, unlabelled
from spacy.language import Language
from spacy.tokens import Doc

import spacy_icd
from spacy_icd.components.base import Component
from spacy_icd.components.names import COMPONENTS
from spacy_icd.storage.state import State

HIRE = "The bank hired an auditor."


@pytest.fixture
def whole(blank):
    nlp = blank(components=COMPONENTS)
    spacy_icd.teach(nlp, sample(1))
    return nlp


def test_threads_predict_new_words_while_others_teach_and_discover(whole):
    done, numbers = Event(), count()

    def predict():
        found = []
        while not done.is_set() or not found:
            name = f"Name{next(numbers)}"
            doc = whole(f"{name} hired an auditor.")
            found.append((doc[0].text == name, ("hired", "Hire") in events(doc)))
        return set(found)

    lessons = {"Dismiss": "fired", "Lawsuit": "sued", "Fine": "fined"}
    with ThreadPoolExecutor(7) as pool:
        readers = [pool.submit(predict) for _ in range(3)]
        writers = [pool.submit(spacy_icd.discover, whole, unlabelled()[:12])]
        writers += [
            pool.submit(spacy_icd.teach, whole, [record(f"It {word} Lee.", **{name: word})])
            for name, word in lessons.items()
        ]
        try:
            for writer in writers:
                writer.result()
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [{(True, True)}] * 3
    assert all(
        set(labels) == {"Hire", "Acquisition", *lessons} for labels in whole.pipe_labels.values()
    )


def test_sourcing_brings_the_examples_along_with_the_encoder(nlp, tmp_path):
    target = spacy.blank("en")
    for name in ("icd_encoder", "trigger_recommender"):
        target.add_pipe(name, source=nlp)
    assert behaviour(target) == same(behaviour(nlp))
    spacy_icd.teach(target, sample(3))
    target.to_disk(tmp_path)
    assert spacy_icd.forget(spacy.load(tmp_path), sample(1)).removed == ["Hire"]


def test_a_component_is_refused_beside_another_encoder_and_not_saved_without_its_own(
    nlp, blank, tmp_path
):
    with pytest.raises(ValueError, match="source icd_encoder from the same pipeline"):
        blank(components=["novelty_detector"]).add_pipe("trigger_recommender", source=nlp)
    alone = spacy.blank("en")
    alone.add_pipe("trigger_recommender", source=nlp)
    assert events(alone(HIRE)) == [("hired", "Hire")]
    with pytest.raises(ValueError, match="source icd_encoder from the same pipeline"):
        alone.to_disk(tmp_path)


def test_add_label_declares_a_type_for_the_whole_pipeline(whole, tmp_path):
    add_label = whole.get_pipe("trigger_recommender").add_label
    assert (add_label("Fine"), add_label("Fine"), add_label("Hire")) == (1, 0, 0)
    whole.to_disk(tmp_path, exclude=["examples"])
    assert all("Fine" in labels for labels in spacy.load(tmp_path).pipe_labels.values())
    with pytest.raises(ValueError, match="letter case"):
        add_label("hire")


def test_the_error_handler_gets_a_failed_batch(nlp):
    failed = []
    nlp.set_error_handler(lambda name, pipe, docs, error: failed.append((name, len(docs))))
    nlp.get_pipe("trigger_recommender").words = None
    assert list(nlp.pipe([HIRE, HIRE])) == [] and nlp(HIRE).text == HIRE
    assert failed == [("trigger_recommender", 2), ("trigger_recommender", 1)]


def test_spacy_evaluate_shows_our_scores(trained, tmp_path):
    data, output = tmp_path / "test.spacy", tmp_path / "scores.json"
    icd("convert", sample_path(3, "test"), data)
    code, shown = spacy_cli("evaluate", trained / "model-final", data, "--output", output)
    scores, ours = (
        json.loads(output.read_bytes()),
        json.loads((trained / "report.json").read_bytes())[2],
    )
    assert code == 0 and "Lawsuit" in shown
    assert 100 * scores["spans_sc_f"] == pytest.approx(ours["all"]["f1"], abs=0.01)
    assert 100 * scores["cats_score"] == pytest.approx(ours["sentences"]["all"]["f1"], abs=0.01)


def shown(doc):
    groups = [
        [(one.span.text, one.label, round(one.score, 3)) for one in own]
        for own in doc._.suggestions
    ]
    found = [(event.span.text, event.type, round(event.score, 3)) for event in doc._.events]
    verdicts = [event.span._.novelty[1:] for event in doc._.events]
    return found, events(doc), groups, verdicts


def test_results_stay_on_their_words_when_docs_are_joined_exported_and_retokenised(whole):
    docs = [whole(text) for text in (HIRE, "The big old firm acquired a rival.")]
    parts = [shown(doc) for doc in docs]
    assert [part[1] for part in parts] == [[("hired", "Hire")], [("acquired", "Acquisition")]]
    assert shown(Doc.from_docs(docs)) == tuple(a + b for a, b in zip(*parts, strict=True))
    assert shown(Doc(spacy.blank("en").vocab).from_json(docs[1].to_json())) == parts[1]
    for doc in (docs[1].copy(), docs[1]):
        with doc.retokenize() as retokenizer:
            retokenizer.merge(doc[:3])
        assert shown(doc)[:2] == parts[1][:2] and shown(doc)[3] == parts[1][3]
        assert spacy_icd.to_record(doc)["events"][0]["start"] == 17


def test_an_event_has_its_sentence_and_a_later_splitter_is_left_free(nlp):
    text = f"It rained; it was cold. {HIRE}"
    (event,) = nlp(text)._.events
    assert (event.span.sent.text, event.type, event.score > 0.5) == (HIRE, "Hire", True)
    nlp.add_pipe("sentencizer", config={"punct_chars": [";"]})
    assert nlp(text)._.events[0].span.sent.text == f"it was cold. {HIRE}"


def test_the_public_names_are_listed_and_documented():
    assert {"teach", "to_record", "blank"} < set(dir(spacy_icd))
    for name in dir(spacy_icd):
        assert all(part in getattr(spacy_icd, name).__doc__ for part in ("Args:", "Example:")), name


class WordList(Component):
    """All that a new component has to write."""

    class Model(dict):
        labels = property(lambda self: list(dict.fromkeys(self.values())))

    model = Model()

    def predict(self, docs):
        return [{self.model[t.text]: 1.0 for t in doc if t.text in self.model} for doc in docs]

    def set_annotations(self, docs, results):
        for doc, cats in zip(docs, results, strict=True):
            doc.cats.update(cats)

    def fit(self, model, change, reader):
        return self.Model((e["trigger"], e["type"]) for one in change.after for e in one.events)

    def public_state(self, concealer):
        return State(self.model)

    def load_public_state(self, state):
        self.model = self.Model(state)


def test_a_new_component_needs_only_the_protocol_and_a_factory(nlp, tmp_path):
    Language.factory(
        "word_list", func=lambda nlp, name: WordList(nlp, nlp.get_pipe("icd_encoder"), name)
    )
    nlp.add_pipe("word_list")
    spacy_icd.relabel(nlp, {"Hire": "Job"})
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)(HIRE).cats == {"Job": 1.0}
