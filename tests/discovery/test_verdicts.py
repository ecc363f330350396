"""Verdicts with the default encoders, on sentences that are not among the built-in ones."""

import pytest
from helpers import sample

import spacy_icd

ORDINARY = {
    "en": [
        "The canteen serves hot meals until two.",
        "Her flat has a balcony that faces the sea.",
        "Copper conducts heat better than steel.",
        "The chain has 40 branches, mostly in the north.",
        "I am not sure that this is a good idea.",
        "The manual explains each setting in detail.",
        "Winters here are long and dark.",
        "The lake is the deepest in the country.",
    ],
    "zh": [
        "食堂下午两点前都有热饭。",
        "她家的阳台正对着大海。",
        "铜的导热性比钢好。",
        "这家连锁店有四十家分店，大多在北方。",
        "我不确定这是不是个好主意。",
        "说明书对每项设置都有详细解释。",
        "这里的冬天又长又冷。",
        "这是全国最深的湖。",
    ],
}
TOLD_WITH_NOUNS = {
    "en": [
        "There was an avalanche above the ski resort on Sunday.",
        "The bombing of the embassy was the second this year.",
        "Tuesday's riot is the worst in a decade.",
        "The extradition of the banker is now complete.",
    ],
    "zh": [
        "周日滑雪场上方有一场雪崩。",
        "这是今年第二起使馆爆炸案。",
        "周二的骚乱是十年来最严重的一次。",
        "对这名银行家的引渡已经完成。",
    ],
}


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_ordinary_text_has_no_event_and_a_noun_may_be_one(lang):
    nlp = spacy_icd.blank(lang, components=["trigger_recommender", "novelty_detector"])
    spacy_icd.teach(nlp, sample(1, lang=lang))

    def verdicts(texts):
        return [doc._.novelty.verdict for doc in nlp.pipe(texts)]

    assert verdicts(ORDINARY[lang]).count("no_event") >= 7
    assert verdicts(TOLD_WITH_NOUNS[lang]).count("novel") >= 3
    held_out = [record for record in sample(1, "test", lang) if len(record.types) == 1]
    labels = [doc._.novelty.label for doc in nlp.pipe(record.text for record in held_out)]
    named = [label in record.types for label, record in zip(labels, held_out, strict=True) if label]
    assert all(named) and len(named) >= len(held_out) / 3
