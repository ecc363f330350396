"""Which encoder a language gets, and which of its layers are read."""

from typing import NamedTuple


class Default(NamedTuple):
    encoder: str
    # The lowest and highest layer read, as shares of the encoder's depth.
    lowest: float
    highest: float


# An English word piece means something before any context, and a Chinese character doesn't.
_BY_LANGUAGE = {
    "zh": Default("google-bert/bert-base-chinese", 1 / 3, 2 / 3),
    "en": Default("FacebookAI/roberta-base", 0, 1 / 2),
}
_OTHER = Default("google-bert/bert-base-multilingual-cased", 1 / 6, 2 / 3)


def default_encoder(lang: str) -> str:
    return _BY_LANGUAGE.get(lang, _OTHER).encoder


def default_layers(lang: str, depth: int) -> list[int]:
    _, lowest, highest = _BY_LANGUAGE.get(lang, _OTHER)
    top, step = max(1, round(highest * depth)), max(1, depth // 6)
    return sorted(range(top, round(lowest * depth) - 1, -step))
