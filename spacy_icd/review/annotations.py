"""Label Studio's annotations as contributions to reviews, which it can edit and delete later."""

from fnmatch import fnmatchcase

from ..data.records import Record
from .contributions import Contribution, labels_of, load
from .reviews import Reviews


class Annotations:
    """Those of one project."""

    def __init__(self, reviews: Reviews, project: int) -> None:
        self.reviews = reviews
        self.prefix = f"label-studio:{project}"

    def put(self, task: int, number: int, record: Record, is_truth: bool, reviewer: str) -> None:
        """The task's ground truth comes after its other annotations, and so overrules them."""
        if not record.text.strip():
            return
        reviews, truth = self.reviews, f"{self.prefix}:{task}:truth:"
        source = f"{truth}{number}" if is_truth else f"{self.prefix}:{task}:{number}"
        text_id, record = reviews.texts.take_in(record)
        said = Contribution.of(source, record, reviews.changes.position + 1)
        current = reviews.get(text_id)
        self.delete(number, but=text_id)
        if self._is_repeat(text_id, said):
            return
        reviews.add_types_of([record])
        others = [old for old in current.contributions if not self._is(old.source, f"*:{number}")]
        last = [old for old in others if old.source.startswith(truth) and not is_truth]
        contributions = [*(old for old in others if old not in last), said, *last]
        reviews.revise(text_id, current._replace(contributions=contributions), source, reviewer)

    def delete(self, number: int, but: int | None = None) -> None:
        self._withdraw(f"*:{number}", but)

    def delete_task(self, task: int) -> None:
        self._withdraw(f"{task}:*")

    def _withdraw(self, pattern: str, but: int | None = None) -> None:
        query = "SELECT DISTINCT text_id FROM reviews WHERE source GLOB ? AND text_id IS NOT ?"
        for (text_id,) in self.reviews.database.rows(query, f"{self.prefix}:{pattern}", but):
            current = self.reviews.get(text_id)
            if gone := [old for old in current.contributions if self._is(old.source, pattern)]:
                kept = [old for old in current.contributions if old not in gone]
                self.reviews.revise(text_id, current._replace(contributions=kept), gone[0][0], "")

    def _is_repeat(self, text_id: int, said: Contribution) -> bool:
        """A webhook that is sent again must not overrule what has been saved since."""
        query = (
            "SELECT contributions FROM reviews WHERE text_id = ? AND +source GLOB ? "
            "ORDER BY version DESC LIMIT 1"
        )
        pattern = f"{self.prefix}:*:{said.source.rpartition(':')[2]}"
        stored = self.reviews.database.value(query, text_id, pattern) or "[]"
        last = [old for old in load(said.version.text, stored) if old.source == said.source]
        return labels_of(last) == labels_of([said])

    def _is(self, source: str, pattern: str) -> bool:
        return fnmatchcase(source, f"{self.prefix}:{pattern}")
