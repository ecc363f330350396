import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.util import get_words_and_spaces

from spacy_icd.text.normalising import Normaliser, Units, for_encoder
from spacy_icd.text.sentences import split_sentences

NORMALISER = Normaliser(["layoffs", "lay", "offs", "drug", "induced", "ting"])
BLANK = {lang: spacy.blank(lang) for lang in ("en", "zh")}
TEXTS = st.text("ab1 .-\n\r\xa0\xad\u0301*[]&;ﬁＩİ½裁员。“”", max_size=40) | st.text(max_size=20)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lay-\noffs", "layoffs"),
        ("drug-\r\n  induced", "drug-induced"),
        ("acquit-\nting", "acquitting"),
        ("COVID-\n19", "COVID-19"),
        ("涨了3.\n5个点", "涨了3.5个点"),
        ("snake_case is 3*4 if a < b and c > d", None),
        ("R&D at AT&T; [t]he end", None),
        ("他说：“好！”", None),
        ("한국어 문장", None),
    ],
)
def test_only_damage_is_undone(text, expected):
    assert NORMALISER(text).text == (expected or text)


@given(TEXTS)
def test_each_character_maps_back_to_where_it_came_from(text):
    for rewrite in (NORMALISER, for_encoder):
        mapped = rewrite(text)
        assert len(mapped.text) == len(mapped.starts) == len(mapped.ends)
        assert (np.diff(mapped.starts) >= 0).all()
        for character, start, end in zip(*mapped, strict=True):
            assert 0 <= start < end <= len(text)
            if text[start:end] in ("a", "b", "1", "裁"):
                assert character == text[start:end]


@pytest.mark.parametrize("lang", ["en", "zh"])
@given(text=TEXTS, cuts=st.sets(st.integers(0, 40)))
def test_units_hold_all_the_text_under_any_tokenizer(lang, text, cuts):
    words = "".join(" " * (i in cuts) + character for i, character in enumerate(text)).split()
    doc = Doc(BLANK[lang].vocab, *get_words_and_spaces(words, text))
    assert doc.text == text
    sentences = split_sentences(doc)
    assert [token.i for sentence in sentences for token in sentence] == list(range(len(doc)))
    for sentence in sentences:
        units = Units.find(sentence, NORMALISER)
        assert "".join(units.texts).replace(" ", "") == units.mapped.text.replace(" ", "")
        assert (units.first_tokens[1:] >= units.end_tokens[:-1]).all()
        for start, end, first, stop in zip(*(part.tolist() for part in units[1:]), strict=True):
            tokens = sentence[first:stop]
            own_start, own_end = (edge + sentence.start_char for edge in units.original(start, end))
            assert tokens.start_char <= own_start < own_end <= tokens.end_char


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("en", ["MR. LEE OF ACME INC. QUIT. ", "Acme Inc.\nhired Kim."]),
        ("en", ["It was fined.[1] ", "**It paid.** ", "It\n\nclosed.\u200b\r\r", "Title"]),
        ("en", ["<p>It was fined </p>", " <p>It paid</p>"]),
        ("zh", ["他说：“好。\n”", "“涨了3.\n5个点。”[2]", "结束"]),
    ],
)
def test_sentences_end_where_they_would_in_plain_text(lang, sentences):
    found = split_sentences(BLANK[lang]("".join(sentences)))
    assert [NORMALISER(sentence.text).text for sentence in found] == [
        NORMALISER(sentence).text for sentence in sentences
    ]
