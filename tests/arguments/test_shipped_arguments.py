"""The shipped weights, on the default encoders."""

import pytest
import torch
from torch.nn.functional import normalize

import spacy_icd
from spacy_icd.arguments import heads
from spacy_icd.arguments.constants import COMMON_DIRECTIONS
from spacy_icd.arguments.features import read_contexts, vector_columns
from spacy_icd.pipelines import describe

# Each event is its text, then its trigger and its two parties. The last two are not taught.
EVENTS = {
    "en": [
        "The mill hired Ana on Monday.|hired|The mill|Ana",
        "Last year, Tessel appointed a new chief.|appointed|Tessel|a new chief",
        "Wolfe was recruited by the airline.|recruited|the airline|Wolfe",
        "Acme hired Kim, while Borg appointed Lee.|hired|Acme|Kim",
        "Acme hired Kim, while Borg appointed Lee.|appointed|Borg|Lee",
    ],
    "zh": [
        "青禾教育周一聘请周明担任顾问。|聘请|青禾教育|周明",
        "去年，白鹭航空任命赵可为总裁。|任命|白鹭航空|赵可",
        "孙岚被云帆网络录用。|录用|云帆网络|孙岚",
        "星河科技聘任王磊，远山银行任命李娜。|聘任|星河科技|王磊",
        "星河科技聘任王磊，远山银行任命李娜。|任命|远山银行|李娜",
    ],
}


@pytest.fixture(scope="module")
def english():
    return spacy_icd.blank("en", components=["event_arguments"])


@pytest.mark.parametrize("lang", EVENTS)
def test_two_events_in_a_sentence_each_prefer_their_own_parties(english, lang):
    nlp = english if lang == "en" else spacy_icd.blank(lang, components=["event_arguments"])
    records = []
    for text, trigger, *parties in (line.split("|") for line in EVENTS[lang]):
        arguments = [{"role": role, "text": own} for role, own in zip("ab", parties, strict=True)]
        event = {"type": "Hire", "trigger": trigger, "arguments": arguments}
        records.append({"text": text, "events": [event]})
    spacy_icd.teach(nlp, records[:3])
    for record in records[3:]:
        (found,), (expected,) = describe(nlp, record["text"], record["events"]), record["events"]
        by_score = sorted(found["arguments"], key=lambda own: own["score"])
        likeliest = {own["role"]: own["text"] for own in by_score}
        assert likeliest == {own["role"]: own["text"] for own in expected["arguments"]}


def test_no_head_is_nearest_to_the_words_that_it_was_taught(english, tmp_path, monkeypatch):
    secrets = {"patient": "Gonzalez", "illness": "leukemia", "place": "Tucson"}
    arguments = [{"role": role, "text": word} for role, word in secrets.items()]
    event = {"type": "Diagnosis", "trigger": "diagnosed", "arguments": arguments}
    example = {"text": "Gonzalez was diagnosed with leukemia in Tucson.", "events": [event]}
    decoys = """Fitzgerald Martinez Ramirez Lopez Johnson Chen Marlene Rodriguez diabetes epilepsy
        lymphoma asthma cancer malaria anemia arthritis Denver Toledo Phoenix Albuquerque Reno
        Dallas Boston Fresno"""
    words, component = [*secrets.values(), *decoys.split()], english.get_pipe("event_arguments")

    def likeness():
        """Each word's highest cosine to a shipped head, in the directions that tell words apart."""
        spacy_icd.teach(english, [example])
        english.to_disk(tmp_path, exclude=["examples", "icd_encoder"])
        model = type(component)(english, component.encoder, "").from_disk(folder).model
        spacy_icd.forget(english, [example])
        sentences = [(english.make_doc(f"They spoke of {word}.")[:], 5, 10) for word in words]
        contexts = dict(read_contexts(component.encoder, model.weights, sentences))
        first = vector_columns(model.weights).start + COMMON_DIRECTIONS
        vectors = torch.stack([torch.tensor(contexts[i].features[3]) for i in range(len(words))])
        rows = torch.tensor(model.heads["Diagnosis"].weights[:, :-1]).reshape(9, -1)
        cosines = normalize(vectors[:, first:].float()) @ normalize(rows[:, first:]).T
        return cosines.amax(1) * rows[:, first:].shape[1] ** 0.5

    folder = tmp_path / "event_arguments"
    assert likeness()[:3].max() < 4
    monkeypatch.setattr(heads, "concealed", lambda vectors, *_: normalize(vectors))
    assert likeness()[:3].min() > 4
