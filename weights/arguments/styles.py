"""People differ on where an argument begins and ends, so training shows several conventions."""

import random

_PREPOSITIONS = set(
    """about across after against among around as at before between by during for from in into near
    of on onto over since that through to toward towards under until upon via with within without
    在 于 以 从 向 对 与 和 由 被 把 将 给 为 到 自""".split()  # noqa: SIM905
)
_ARTICLES = {"the", "a", "an"}
_AFTER_HEAD = _PREPOSITIONS | {",", "(", "who", "which", "whose", "where"}
# How often each convention applies.
STYLES = {"no preposition": 0.6, "no article": 0.25, "no modifier": 0.25}


def random_styles(rng: random.Random) -> list[str]:
    styles = [name for name, share in STYLES.items() if rng.random() < share]
    return styles if "no preposition" in styles else []


def restyled(words: list[str], first: int, stop: int, styles: list[str]) -> tuple[int, int]:
    """The range of an argument among the sentence's words, which are in lower case."""
    for name, dropped in (("no preposition", _PREPOSITIONS), ("no article", _ARTICLES)):
        if name in styles and stop - first > 1 and words[first] in dropped:
            first += 1
    if "no modifier" in styles:
        inner = range(first + 1, stop - 1)
        if words[first].isascii():
            stop = next((i for i in inner if words[i] in _AFTER_HEAD), stop)
        else:
            first = max((i + 1 for i in inner if words[i] == "的"), default=first)
    return first, stop
