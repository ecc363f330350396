"""Which mentions in a text are of one happening.

It goes by results alone, so each component that adds to the events calls it, and the last to run
has the most to go on.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from spacy.tokens import Span

from .cleaning import CJK
from .results import Event
from .words import stop_word_test

# A mention is compared with so many incidents, and so many mentions of each, the latest first.
MAX_COMPARED = 12
# Words shortly before a trigger that bring in a new happening, and those that point back to one.
_NEW = re.compile(
    r"(?i)\b(?:another|also|again|separately|second|third|other|previous|earlier|similar)\b"
    r"|另|又|再次|再度|还在|此外|此前|曾|第[二三]"
)
_SAME = re.compile(
    r"(?i)(?:\b(?:the|this|that|these|those)\s+|(?:[此本这该][次轮起笔场项]|上述|该))$"
)
_NEW_REACH = 30, 10  # In characters: of other languages, and of Chinese.
_CLAUSE_END = re.compile(r"[.!?;。！？；]\s|[。！？；\n]")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_TERM = re.compile(rf"[{CJK}]+|[^\W\d{CJK}]+")
_CHINESE = re.compile(rf"[{CJK}]")
# Words that can stand for anyone, or that many names share.
_VAGUE = re.compile(
    r"(?i)\b(?:company|firm|group|business|corp|inc|ltd|co|plc|mr|ms|mrs|dr|people|staff|workers"
    r"|employees|jobs|roles|positions)\b|^(?:[该这此本].*|[他她它其]们?|双方)$"
    r"|有限|责任|股份|公司|集团|企业|科技|银行|员工|先生|女士|[人名的]"
)


class _Filler(NamedTuple):
    """What identifies an argument."""

    numbers: frozenset[str]
    names: frozenset[str]
    words: frozenset[str]


type _Roles = dict[str, list[_Filler]]


def with_incidents(events: Sequence[Event]) -> list[Event]:
    """The events of one Doc with their incidents, which count from 1 in the text's order.

    A mention joins an earlier incident of its type and status unless their arguments differ, or a
    word such as "another" sets it apart. Of several, it joins the one with the most arguments in
    common, and then the nearest.
    """
    roles = list(map(_roles, events))
    numbers: dict[int, int] = {}
    n_incidents = 0
    # For each type and status: its incidents as lists of mentions, the last mentioned last.
    incidents: defaultdict[tuple, list[list[int]]] = defaultdict(list)
    for i in sorted(range(len(events)), key=lambda i: events[i].span.start):
        earlier = incidents[events[i].type, events[i].status]
        best, most = None, -1
        for mentions in earlier[-MAX_COMPARED:]:
            verdicts = [v for j in mentions[-MAX_COMPARED:] for v in _compare(roles[i], roles[j])]
            if (
                all(verdicts)
                and len(verdicts) >= most
                and events[mentions[-1]].span != events[i].span
            ):
                best, most = mentions, len(verdicts)
        if best and (most > 1 or not _is_new(events[i].span)):
            earlier.remove(best)
            numbers[i] = numbers[best[0]]
        else:
            best, n_incidents = [], n_incidents + 1
            numbers[i] = n_incidents
        earlier.append([*best, i])
    return [event._replace(incident=numbers[i]) for i, event in enumerate(events)]


def _text_before(trigger: Span) -> str:
    reach = _NEW_REACH[trigger.doc.lang_ == "zh"]
    return trigger.doc[max(0, trigger.start - reach) : trigger.start].text_with_ws[-reach:]


def _is_new(trigger: Span) -> bool:
    before = _text_before(trigger)
    return bool(_NEW.search(_CLAUSE_END.split(before)[-1])) and not _SAME.search(before)


def _roles(event: Event) -> _Roles:
    roles: _Roles = defaultdict(list)
    for argument in event.arguments:
        filler = _filler(argument.span)
        # "The layoffs" points back, so only a name or a number can set it apart.
        if filler.names or filler.numbers or not _SAME.search(_text_before(event.span)):
            roles[argument.role].append(filler)
    return roles


def _filler(span: Span) -> _Filler:
    is_stop, names, words = stop_word_test(span.doc), set[str](), set[str]()
    for term in _TERM.findall(_VAGUE.sub(" ", span.text)):
        if _CHINESE.match(term):
            # Nothing marks a Chinese name, and its short form keeps some pairs of its characters.
            names.update(term[i : i + 2] for i in range(len(term) - 1))
        elif not is_stop(word := term.lower()):
            words.add(word)
            if term[0].isupper():
                names.add(word)
    numbers = (number.replace(",", "") for number in _NUMBER.findall(span.text))
    return _Filler(frozenset(numbers), frozenset(names), frozenset(words))


def _compare(roles: _Roles, others: _Roles) -> Iterator[bool]:
    """For each role that tells: whether the two mentions agree on it."""
    for role in roles.keys() & others.keys():
        verdicts = {_agree(*pair) for pair in product(roles[role], others[role])}
        if True in verdicts or verdicts == {False}:
            yield True in verdicts


def _agree(first: _Filler, second: _Filler) -> bool | None:
    """None if there is no telling, as for "Norvane" and "the carmaker"."""
    if first.numbers and second.numbers:
        return first.numbers <= second.numbers or second.numbers <= first.numbers
    if first.names and second.names:
        return 2 * len(first.names & second.names) > min(len(first.names), len(second.names))
    if first.words & second.words:
        return True
    return False if first.words and second.words and not (first.names or second.names) else None
