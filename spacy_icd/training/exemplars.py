"""Fit records into the recommender's exemplars, for teaching and for rounds alike."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from spacy.language import Language

from ..data.labels import name_words, with_checked
from ..data.records import Record, trigger_types
from ..storage.checksums import digest
from ..triggers.component import TriggerRecommender
from ..triggers.exemplars.lessons import make_lesson, make_name
from ..triggers.model import TriggerModel


def with_records(
    nlp: Language,
    recommender: TriggerRecommender,
    records: Sequence[Record],
    assumed_checked: Sequence[str],
) -> TriggerModel:
    """The recommender's model with the records among its exemplars. Nothing is changed."""
    model = recommender.model
    known = frozenset(model.labels)
    pairs = [
        (record, known if _retypes(given, known, model.exemplars.texts) else frozenset())
        for given, record in zip(records, with_checked(records, assumed_checked), strict=True)
        if record.is_informative
    ]
    # Texts of like length are encoded together, and go back into their order afterwards.
    order = sorted(range(len(pairs)), key=lambda i: len(pairs[i][0].text))
    words = {
        label: name_words(label)
        for label in trigger_types(records)
        if label not in model.exemplars.names
    }
    vectors = list(recommender.encoder.encode_names(list(words.values()))) if words else []
    names = dict(zip(words, map(make_name, words.values(), vectors, strict=False), strict=True))
    encoded = recommender.encode_each(nlp.make_doc(pairs[i][0].text)[:] for i in order)
    lessons = {
        i: make_lesson(pairs[i][0], candidates, states, pairs[i][1])
        for i, (candidates, states) in zip(order, encoded, strict=True)
    }
    exemplars = model.exemplars.with_lessons([lessons[i] for i in sorted(lessons)], names)
    return replace(model, exemplars=exemplars)


def _retypes(record: Record, known: Collection[str], seen_texts: Collection[int]) -> bool:
    """Whether the marked spans can be taken to have no other known type.

    That is so where someone chose among known types or marked a text again, unless
    `checked_types` says what they looked for. A file of new types may not know the old ones.
    """
    return "checked_types" not in record and (
        record.types <= set(known) or digest(record.text) in seen_texts
    )
