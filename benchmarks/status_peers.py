"""medspaCy's ConText and negspacy on the triggers of `benchmarks.status`. Install both first.

Each runs in several ways, so that the best can be taken. Only ConText knows `possible`.
"""

from collections.abc import Callable, Sequence

import negspacy.negation  # noqa: F401 (it registers its factory)
import spacy
from medspacy.context import ConTextRule
from negspacy.termsets import termset
from spacy.language import Language
from spacy.tokens import Span

from spacy_icd.data.docs import to_doc
from spacy_icd.data.records import Record

from .common import show
from .status import f1_scores, make_parser, read_data


def run(nlp: Language, records: Sequence[dict], status: Callable[[Span], str]) -> list[str]:
    """A trigger is its Doc's only entity, since triggers may overlap."""
    found = []
    for record in records:
        for event in record["events"]:
            alone = Record.parse({"text": record["text"], "events": [event]})
            doc = to_doc(alone, nlp.make_doc(record["text"]))
            doc.ents = list(doc.spans["events"])
            found.append(status(nlp(doc).ents[0]))
    return found


def with_pipe(factory: str, **config: object) -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe(factory, config=config)
    return nlp


def by_context(span: Span) -> str:
    is_possible = span._.is_uncertain or span._.is_hypothetical
    return "negated" if span._.is_negated else "possible" if is_possible else "actual"


def main() -> None:
    records = read_data(make_parser(__doc__).parse_args())
    for terms in ("en", "en_clinical"):
        nlp = with_pipe("negex", neg_termset=termset(terms).get_patterns())
        found = run(nlp, records, lambda span: "negated" if span._.negex else "actual")
        show(f"negspacy, {terms}", [f1_scores(records, found)])
    for scope in (None, 5):
        nlp = with_pipe("medspacy_context", max_scope=scope)
        show(f"ConText, scope {scope}", [f1_scores(records, run(nlp, records, by_context))])
        # Its rules are for clinical notes. A user with other text would add at least these.
        modals = ["may", "might", "could", "can", "would", "will", "should", "must"]
        rules = [ConTextRule(word, "POSSIBLE_EXISTENCE", direction="FORWARD") for word in modals]
        rules += [
            ConTextRule(w, "NEGATED_EXISTENCE", direction="FORWARD") for w in ("n't", "never")
        ]
        nlp.get_pipe("medspacy_context").add(rules)
        found = run(nlp, records, by_context)
        show(f"ConText with modal verbs, scope {scope}", [f1_scores(records, found)])


if __name__ == "__main__":
    main()
