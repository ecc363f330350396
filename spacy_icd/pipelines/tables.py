"""A pipeline's events as a table."""

from collections.abc import Iterable, Mapping
from typing import Any

from spacy.language import Language

from ..data.formats import Layout, table_rows
from ..data.records import parse_records
from .finding import known_roles, names_by_factory
from .predicting import predict


def table(
    nlp: Language, texts: Iterable[str | Mapping[str, Any]], per: str = "mention"
) -> list[dict[str, Any]]:
    """The table of events that `spacy icd predict` writes, as rows with the same keys.

    Args:
        nlp: A pipeline.
        texts: Strings, or dicts with a `text`, whose other keys become columns.
        per: What a row stands for: a "mention" or an "incident".

    Returns:
        A dict for each row, with None in its empty cells. `pandas.DataFrame` takes the list.

    Example:
        >>> row, = spacy_icd.table(nlp, [{"id": 7, "text": "Norvane may lay off 90 drivers."}])
        >>> row["id"], row["type"], row["status"], row["people"]
        (7, 'Layoff', 'possible', '90 drivers')
    """
    if isinstance(texts, str | Mapping) or hasattr(texts, "columns"):
        raise ValueError(
            f"expected a list of texts, not a {type(texts).__name__}. Put a single text in a list; "
            'give a data frame as frame.to_dict("records"), and a file as spacy_icd.read(path).'
        )
    layout = table_layout(nlp, per)
    records = parse_records({"text": text} if isinstance(text, str) else text for text in texts)
    return table_rows(predict(nlp, records), layout)


def table_layout(nlp: Language, per: str = "mention") -> Layout:
    """With a column for all that the pipeline can say, so that every run has the same ones."""
    roles = dict.fromkeys(role for own in known_roles(nlp).values() for role in own)
    return Layout(per, "event_status" in names_by_factory(nlp), list(roles))
