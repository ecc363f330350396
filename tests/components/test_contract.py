"""What holds for each component alone, and for all of them as the workflow trains them."""

import pickle

import helpers
import pytest
import spacy
from helpers import events, record, same, sample
from spacy.tokens import DocBin
from spacy.training import Example

import spacy_icd
from spacy_icd.components.names import ARGUMENTS, COMPONENTS, RECOMMENDER, STATUS
from spacy_icd.data.records import Record
from spacy_icd.encoder.layers import Layers
from spacy_icd.pipelines import known_types, our_components
from spacy_icd.text.results import get_events
from spacy_icd.training.corpus import make_example

TEXTS = [one.text for one in sample(3, "test")]


def results(docs):
    docs = list(docs)
    return helpers.results(docs) | {
        (number, "status", event.span.start, event.status, event.incident): 1.0
        for number, doc in enumerate(docs)
        for event in get_events(doc)
    }


def behaviour(nlp):
    return results(nlp.pipe(TEXTS))


def typed_components(nlp):
    return [own for factory, own in our_components(nlp).items() if factory != STATUS]


def alone(component):
    """With the recommender, if it describes the events that another has found."""
    return [RECOMMENDER, component] if component in (STATUS, ARGUMENTS) else [component]


@pytest.fixture(params=[*COMPONENTS, "trained"])
def pipeline(request, blank):
    if request.param == "trained":
        return spacy.load(request.getfixturevalue("trained") / "model-final")
    nlp = blank(components=alone(request.param))
    for number in (1, 2):
        spacy_icd.teach(nlp, sample(number))
    return nlp


def test_empty_texts_leave_their_neighbours_alone(pipeline):
    empty = ["", "  \n", ".", "\u200b"]
    docs = list(pipeline.pipe([empty[0], TEXTS[0], *empty[1:], TEXTS[1]]))
    assert results([docs[1], docs[5]]) == same(results(map(pipeline, TEXTS[:2])))
    for found in (results([docs[0], *docs[2:5]]), results(map(pipeline, empty))):
        assert all(key[2] == "no_event" or score < 0.01 for key, score in found.items())
    before = behaviour(pipeline)
    spacy_icd.teach(pipeline, [record(text) for text in empty])
    assert behaviour(pipeline) == same(before, 0.02)


def test_batch_and_order_dont_matter(pipeline):
    singly = results(map(pickle.loads(pickle.dumps(pipeline)), TEXTS))
    assert results(list(pipeline.pipe(TEXTS[::-1], batch_size=7))[::-1]) == same(singly, 0.005)


def test_results_survive_docbin_and_processes(pipeline):
    expected = behaviour(pipeline)
    data = DocBin(docs=pipeline.pipe(TEXTS)).to_bytes()
    assert results(DocBin().from_bytes(data).get_docs(pipeline.vocab)) == expected
    assert results(pipeline.pipe(TEXTS, n_process=2, batch_size=8)) == same(expected)


def test_disk_and_bytes_give_back_a_pipeline_that_learns_the_same(pipeline, tmp_path):
    pipeline.to_disk(tmp_path)
    from_bytes = type(pipeline).from_config(pipeline.config).from_bytes(pipeline.to_bytes())
    copies = [spacy.load(tmp_path), from_bytes]
    for _ in range(2):
        assert [behaviour(copy) for copy in copies] == [same(behaviour(pipeline), 0.005)] * 2
        for one in (pipeline, *copies):
            spacy_icd.teach(one, [*sample(3), record("It fired Lee.", Dismiss="fired")])
    assert all("Dismiss" in one.labels for one in typed_components(from_bytes))


def test_forget_and_relabel_reach_every_component(pipeline):
    before, types = behaviour(pipeline), known_types(pipeline)
    examples = [record(f"The {who} fired Lee.", Dismiss="fired") for who in ("bank", "firm")]
    assert spacy_icd.teach(pipeline, examples).added == ["Dismiss"]
    assert spacy_icd.teach(pipeline, examples).examples == 0
    assert spacy_icd.forget(pipeline, examples).removed == ["Dismiss"]
    assert behaviour(pipeline) == same(before, 0.01)
    assert "nothing to forget" in str(spacy_icd.forget(pipeline, examples))

    spacy_icd.relabel(pipeline, {"Hire": "Job", "Layoff": "Job", "Recall": None})
    expected = {"Job", *types} - {"Hire", "Layoff", "Recall"}
    for component in typed_components(pipeline):
        assert set(component.labels) == expected
        assert set(component.examples.store.types) == expected
    assert any("Job" in key and score > 0 for key, score in behaviour(pipeline).items())


def test_a_text_goes_through_the_encoder_once(pipeline, monkeypatch):
    pipeline(TEXTS[0])
    passes, run = [], Layers.run
    monkeypatch.setattr(Layers, "run", lambda *a, **k: passes.append(a) or run(*a, **k))
    assert results([pipeline("A bank hired an auditor.")]) and len(passes) == 1


def test_rehearse_names_the_supported_route(pipeline):
    pipeline.resume_training()
    with pytest.raises(ValueError, match=r"spacy_icd\.teach"):
        pipeline.rehearse([make_example(pipeline, sample(1)[0])])


@pytest.mark.parametrize("component", COMPONENTS)
def test_spacys_own_loop_trains_it_without_callbacks(blank, component):
    nlp = blank(components=alone(component))
    examples = [make_example(nlp, one) for one in sample(1)]
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.005
    for _ in range(30):
        nlp.update(examples, sgd=optimizer)
    found = results([nlp("The bank hired an auditor.")])
    assert [
        key for key, score in found.items() if "Hire" in key and (score > 0.5 or "known" in key)
    ]
    assert any("employer" in key for key in found) == (component == ARGUMENTS)


def test_updates_leave_a_shared_listener_working_and_take_empty_texts(encoder):
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    nlp.add_pipe("tagger", config={"model": {"tok2vec": listener}})
    tagged = Example.from_dict(nlp.make_doc("Banks hire"), {"tags": ["N", "V"]})
    nlp.initialize(lambda: [tagged])
    spacy_icd.teach(spacy_icd.add_to(nlp, encoder, COMPONENTS), sample(1))
    records = [*sample(2), *(Record.parse(record(text)) for text in ("", "  \n", "."))]
    optimizer = nlp.resume_training()
    for _ in range(10):
        nlp.update([tagged, *(make_example(nlp, one) for one in records)], sgd=optimizer)
    assert [token.tag_ for token in nlp("Banks hire")] == ["N", "V"]
    assert events(nlp("The bank hired an auditor.")) == [("hired", "Hire")]
