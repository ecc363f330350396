"""What a read or a write left out, joined or guessed, so that none of it happens in silence."""

import logging
from collections import Counter
from collections.abc import Iterator


class Notes:
    """Each kind of remark, with how often it was made and where first."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._places: dict[str, object] = {}

    def add(self, remark: str, place: object) -> None:
        """`remark` reads like "Skipped rows with no text"."""
        self._counts[remark] += 1
        self._places.setdefault(remark, place)

    def __iter__(self) -> Iterator[str]:
        for remark, count in self._counts.items():
            first = "first at" if count > 1 else "at"
            yield f"{remark} ({count:,}, {first} {self._places[remark]})"

    def log(self) -> None:
        for line in self:
            logging.getLogger("spacy_icd").warning(line)
