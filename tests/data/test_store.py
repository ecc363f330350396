"""The store's rules, and that the live model is always the fit of the store."""

import pytest
import spacy
from helpers import record, results, same, sample, store
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import spacy_icd
from spacy_icd.components.base import learn
from spacy_icd.components.names import COMPONENTS
from spacy_icd.data.records import parse_records
from spacy_icd.data.store import Store
from spacy_icd.data.types import Renaming
from spacy_icd.data.versions import Source
from spacy_icd.pipelines import known_types

TYPES = ["Hire", "Layoff", "Deal"]
WORDS = ["hired", "acquired", "sued"]
TEXTS = [
    f"The {who} hired a chief, acquired a rival and sued." for who in ("bank", "firm", "group")
]
TEXTS += [f"The company {word} a maker." for word in WORDS]
BOTH = "It hired and fired."


def taught(*batches):
    current = Store()
    for batch in batches:
        current = current.with_records(parse_records(batch), current.types, Source.TEACHING)
    return current


def marks(current, text=BOTH):
    return [(event["trigger"], event["type"]) for event in current.examples[text].events]


def test_a_later_version_speaks_only_for_what_it_looked_at():
    first = [record(BOTH, Hire="hired", Dismiss="fired")]
    later = record(BOTH) | {"checked_types": ["Hire"]}
    assert marks(taught(first, [later])) == [("fired", "Dismiss")]
    moved = record(BOTH, Hire="hired and") | {"checked_types": []}
    assert marks(taught(first, [moved])) == [("fired", "Dismiss"), ("hired and", "Hire")]


def test_a_rejection_lasts_until_the_span_is_marked():
    rejection = {"text": BOTH, "rejected": [{"type": "Hire", "trigger": "hired"}]}
    rejected = taught([record(BOTH, Hire="hired")], [rejection], [record(BOTH, Hire="fired")])
    assert rejected.examples[BOTH].rejected == ((3, 8, "Hire"),)
    assert taught([rejection], [record(BOTH, Hire="hired")]).examples[BOTH].rejected == ()


def test_merging_types_loses_no_event_of_a_text_that_was_labelled_twice():
    first, second = (
        record(BOTH, **{n: w}) | {"checked_types": [n]} for n, w in (("A", "hired"), ("B", "fired"))
    )
    merged = taught([first], [second]).relabelled(Renaming({"A": "B"}), ["A", "B"])
    assert marks(merged) == [("hired", "B"), ("fired", "B")]


def test_arguments_and_status_stay_through_a_review_of_the_trigger_and_on_disk(blank, tmp_path):
    text, nlp = "Acme hired Kim and Lee.", blank()
    hires = [
        {
            "type": "Hire",
            "trigger": "hired",
            "status": "actual",
            "arguments": [{"role": "who", "text": name}],
        }
        for name in ("Kim", "Lee")
    ]
    spacy_icd.teach(nlp, [{"text": text, "events": hires}])
    spacy_icd.teach(nlp, [record(text, Hire="hired")])
    spacy_icd.relabel(nlp, {"Hire": "Job"})
    nlp.to_disk(tmp_path)
    kept = store(spacy.load(tmp_path)).examples[text].events
    assert [(e["type"], e["status"], e["arguments"][0]["text"]) for e in kept] == [
        ("Job", "actual", "Kim"),
        ("Job", "actual", "Lee"),
    ]


@st.composite
def records(draw):
    text = draw(st.sampled_from(TEXTS))
    words = draw(
        st.lists(st.sampled_from([w for w in WORDS if w in text]), unique=True, max_size=2)
    )
    found = [{"type": draw(st.sampled_from(TYPES)), "trigger": word} for word in words]
    data = {"text": text, "rejected" if found and draw(st.integers(0, 3)) == 0 else "events": found}
    if draw(st.booleans()):
        data["checked_types"] = draw(st.lists(st.sampled_from(TYPES), unique=True))
    return data


STEPS = st.one_of(
    st.tuples(st.just("teach"), st.lists(records(), min_size=1, max_size=3)),
    st.tuples(st.just("teach"), st.lists(records(), min_size=1, max_size=1)),
    st.tuples(st.just("forget"), st.lists(records(), max_size=1)),
    st.tuples(
        st.just("forget"),
        st.lists(st.fixed_dictionaries({"text": st.sampled_from(TEXTS)}), max_size=2),
    ),
    st.tuples(
        st.just("relabel"),
        st.dictionaries(st.sampled_from(TYPES), st.sampled_from([*TYPES, None]), max_size=2),
    ),
    st.tuples(st.just("reload"), st.none()),
)


@pytest.fixture(scope="module")
def new_pipeline(encoder):
    config = {"event_classifier": {"prompt_weight": 0, "reading_weight": 0}}
    start = spacy_icd.blank("en", encoder, COMPONENTS, config=config)

    def make(data=start.to_bytes()):  # noqa: B008
        return type(start).from_config(start.config).from_bytes(data)

    return make


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(steps=st.lists(STEPS, min_size=4, max_size=9))
def test_the_live_model_is_the_one_that_is_fitted_afresh_from_the_store(new_pipeline, steps):
    live, fresh = new_pipeline(), new_pipeline()
    spacy_icd.teach(live, sample(3))
    for action, data in steps:
        if action == "reload":
            live = new_pipeline(live.to_bytes())
        elif action == "relabel":
            spacy_icd.relabel(
                live, {old: new for old, new in data.items() if old in known_types(live)}
            )
        else:
            getattr(spacy_icd, action)(live, data)
    learn(fresh, store(live))
    assert set(known_types(live)) == set(known_types(fresh))
    assert results(live.pipe(TEXTS)) == same(results(fresh.pipe(TEXTS)), 0.01)
