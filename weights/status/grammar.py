"""Sentences from a grammar in which each construction passes a status down to the events in it.

A line of `grammar.txt` is a list of words, `name = a, b`, or a rule, `SYMBOL weight: parts`:

    VP 1.3: {fail_to} to <VP/base:nap>

`{name}` draws from such a list or from a class of `cues.txt`. `<SYMBOL>` expands a rule, and
`[{name}]` is a trigger. `/base` sets the form of the verbs inside, which are marked with `*` where
a list also has other words. `:nap` is the part's status (actual, negated or possible) if the whole
is actual, negated or possible, in that order: "failed to close" is negated, "did not fail to close"
actual and "may fail to close" possible. A dash rules the construction out under that status.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from lemminflect import getInflection

FOLDER = Path(__file__).parent
FORMS = {"base": "VB", "s": "VBZ", "past": "VBD", "en": "VBN", "ing": "VBG"}
MAX_DEPTH, MAX_WORDS = 7, 26
# A cue is an event too: in "denied closing", the denial is actual. This share of them are triggers.
VERB_PHRASES, MARKED_HEADS = ("VP", "STATE"), 0.15
_RULE = re.compile(r"([A-Z]+) ([\d.]+):(.*)")
_SYMBOL = re.compile(r"<([A-Z]+)(?:/(\w+))?(?::([anp-]{3}))?>")
_DRAW = re.compile(r"(\[?)\{(\w+)(?:/(\w+))?\}\]?")
_VERB = re.compile(r"(\w+)\*")
_REPAIRS = [
    (r"did (not|n't) be\b", r"was \1"),
    (r"does (not|n't) be\b", r"is \1"),
    (r"\ba (\[?[aeio])", r"an \1"),
    (r" , ?(?=[,.;?]|$)", ""),
    (r" (?=[,.;?]|n't|'s|'ll)", ""),
]


def read_lists(file: Path, separator: str) -> dict[str, list[str]]:
    lines = (re.fullmatch(rf"(\w+){separator}(.*)", line.strip()) for line in _lines(file))
    return {line[1]: line[2].split(", ") for line in lines if line}


def read_cues(lang: str) -> dict[str, list[str]]:
    return read_lists(FOLDER / lang / "cues.txt", ": ")


@cache
def inflect(phrase: str, form: str) -> str:
    return _VERB.sub(lambda verb: getInflection(verb[1], FORMS[form])[0], phrase)


class Grammar:
    def __init__(self, lang: str, seed: int) -> None:
        file = FOLDER / lang / "grammar.txt"
        self.lang, self.random = lang, random.Random(seed)
        self.lists = read_cues(lang) | read_lists(file, " = ")
        self.rules: defaultdict[str, list[tuple[float, list[str]]]] = defaultdict(list)
        for rule in filter(None, map(_RULE.fullmatch, _lines(file))):
            self.rules[rule[1]].append((float(rule[2]), rule[3].split()))

    def __iter__(self) -> Iterator[str]:
        """Sentences without end, each trigger marked as in `[closed|n]`."""
        while True:
            parts = list(self._expand("TEXT", "past", "a", 0))
            if len(parts) <= MAX_WORDS and "" not in parts and any("|" in part for part in parts):
                yield "".join(parts) if self.lang == "zh" else _english(parts)

    def _expand(self, symbol: str, form: str, status: str, depth: int) -> Iterator[str]:
        """An empty part stands for a dead end."""
        weights, choices = zip(*self.rules[symbol], strict=True)
        for place, part in enumerate(self.random.choices(choices, weights)[0]):
            if inner := _SYMBOL.fullmatch(part):
                own = (inner[3] or "anp")["anp".index(status)]
                if own == "-" or depth > MAX_DEPTH:
                    yield ""
                else:
                    yield from self._expand(inner[1], inner[2] or form, own, depth + 1)
            elif draw := _DRAW.fullmatch(part):
                words = inflect(self.random.choice(self.lists[draw[2]]), draw[3] or form)
                is_head = place == 0 and symbol in VERB_PHRASES and " " not in words
                is_marked = draw[1] or (is_head and self.random.random() < MARKED_HEADS)
                yield f"[{words}|{status}]" if is_marked else words
            else:
                yield inflect(part, form)


def _english(parts: list[str]) -> str:
    text = " ".join(parts)
    for pattern, replacement in _REPAIRS:
        text = re.sub(pattern, replacement, text)
    return text[0].upper() + text[1:]


def _lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").splitlines()
