"""Records with arguments from the CoNLL-U files of Universal Propositions.

Those mark an argument by its head, so its span is the head's subtree. Their Chinese roles were
projected from translations, and are sparse and noisy, so there the syntax gives the roles.
"""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

_SYNTACTIC_ROLES = {"nsubj", "nsubjpass", "dobj", "iobj", "nmod", "nmod:tmod", "ccomp", "xcomp"}
# A verb without a subject shares that of the verb which it depends on in these ways.
_SHARING = {"conj", "xcomp", "acl", "dep", "advcl"}


class Token(NamedTuple):
    text: str
    tag: str
    head: int
    relation: str
    # The predicate's sense, and the token's role for each predicate of the sentence.
    roles: list[str]


def read_treebank(file: Path, lang: str) -> list[dict[str, Any]]:
    blocks = file.read_text(encoding="utf-8").strip().split("\n\n")
    return [_record(block, lang) for block in blocks]


def _record(block: str, lang: str) -> dict[str, Any]:
    rows = [line.split("\t") for line in block.splitlines() if line.split("\t")[0].isdigit()]
    # The Chinese lemmas are the words in simplified characters.
    column, space = (2, "") if lang == "zh" else (1, " ")
    tokens = [Token(row[column], row[3], int(row[6]) - 1, row[7], row[10:]) for row in rows]
    pieces = [row[column] + space * ("SpaceAfter=No" not in row[9]) for row in rows]
    starts = [0, *accumulate(map(len, pieces))]

    def span(first: int, last: int) -> dict[str, int]:
        return {"start": starts[first], "end": starts[last] + len(tokens[last].text)}

    events = [
        {
            "type": "predicate",
            **span(verb, verb),
            "arguments": [{"role": role, **span(*_phrase(tokens, i, verb))} for i, role in heads],
        }
        for verb, heads in (_syntax if lang == "zh" else _propositions)(tokens)
        if heads
    ]
    return {"text": "".join(pieces), "events": events}


def _propositions(tokens: list[Token]) -> Iterator[tuple[int, list[tuple[int, str]]]]:
    verbs = [i for i, token in enumerate(tokens) if token.roles and token.roles[0] not in "_"]
    for column, verb in enumerate(verbs, 1):
        if tokens[verb].tag in ("VERB", "NOUN"):
            roles = ((i, token.roles[column]) for i, token in enumerate(tokens) if i != verb)
            yield verb, [(i, role) for i, role in roles if role.startswith("ARG")]


def _syntax(tokens: list[Token]) -> Iterator[tuple[int, list[tuple[int, str]]]]:
    def dependents(verb: int) -> list[tuple[int, str]]:
        own = ((i, token.relation) for i, token in enumerate(tokens) if token.head == verb)
        return [(i, relation) for i, relation in own if relation in _SYNTACTIC_ROLES]

    for verb, token in enumerate(tokens):
        if token.tag == "VERB" and (heads := dependents(verb)):
            if token.relation in _SHARING and not any("subj" in role for _, role in heads):
                chain = [token.head, *(i for i in range(verb) if tokens[i].head == token.head)]
                subjects = [
                    (i, role)
                    for other in chain
                    for i, role in dependents(other)
                    if role == "nsubj" and i < verb
                ]
                heads += sorted(subjects)[-1:]
            yield verb, heads


def _phrase(tokens: list[Token], head: int, verb: int) -> tuple[int, int]:
    """The first and last token of the subtree around `head`, without the verb's own clause."""
    inside = {head}
    while more := {i for i, t in enumerate(tokens) if t.head in inside and i != verb} - inside:
        inside |= more
    first = last = head
    while first - 1 in inside:
        first -= 1
    while last + 1 in inside:
        last += 1
    while first < head and tokens[first].tag == "PUNCT":
        first += 1
    while last > head and tokens[last].text in ",.;:，。；：":
        last -= 1
    return first, last
