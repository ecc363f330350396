"""What web pages and PDFs do to a text changes neither its events nor their sentences."""

import unicodedata

import pytest
import spacy
from helpers import events, record, sample
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

import spacy_icd
from spacy_icd import pipelines
from spacy_icd.data.records import Record
from spacy_icd.text.results import get_events, to_record

PLAIN = {"en": "The firm laid off its staff.", "zh": "该公司宣布裁员三百人。"}
# Each text has its trigger between bars.
MESSY = {
    "en": [
        "The firm\n|laid\noff| its staff.",
        "The firm |laid\r\noff|\r\nits staff.",
        "The  firm\xa0|laid  off|\tits\u2009staff.",
        "The firm\n\n\f|laid off| its staff.",
        "THE FIRM |LAID OFF| ITS STAFF.",
        "The Firm |Laid Off| Its Staff.",
        "The ﬁrm |laid oﬀ| its staﬀ.",
        "Ｔｈｅ ｆｉｒｍ　|ｌａｉｄ ｏｆｆ| ｉｔｓ ｓｔａｆｆ．",
        "\ufeffThe firm \u200b|la\xadid o\u200dff|\u200e its staff.",
        "The fi-\nrm |la-\nid off| its sta\xad\nff.",
        "The firm |l\u0332a\u0332id off| its staff.",
        "The firm “|laid off|” its staff.",
        "The firm '|laid off|' its staff.",
        "The firm (|laid off|) its staff.",
        "## The *firm* **|laid off|** its _staff_.",
        "> The firm |laid\n> off| its staff.",
        "The firm [|laid off|](https://example.org/a_(b)) its staff.",
        'The firm <a href="/x">|laid&nbsp;off|</a> its<br>staff.',
        "The firm™ |laid off|[1] its staff.²",
        "• The firm |laid off|† its staff.[citation needed]",
    ],
    "zh": [
        "该公司宣布|裁\n员|三百人。",
        "该公\r\n司宣布 |裁 员|\u3000三百人。",
        "该公司宣布|裁\u200b员|三百⼈。",
        "该公司宣布“|裁员|”三百人。",
        "该公司宣布【|裁员|】三百人。",
        "该公司宣布**|裁员|**三百人。",
        "该公司宣布<em>|裁员|</em>[3]三百人。[4]",
    ],
}
CASES = [(lang, text) for lang, texts in MESSY.items() for text in texts]
JUNK = st.lists(
    st.sampled_from(
        [
            *"\n\r\t \xa0\xad\u200b\u0301*_-.。“”()[]<>&ﬁＩİ½¹😀",
            *[
                "laid",
                "off",
                " laid off ",
                "裁",
                "员",
                "裁员",
                "IPO",
                "Inc.",
                "[1]",
                "<b>",
                "&amp;",
            ],
        ]
    ),
    max_size=25,
).map("".join)


@pytest.fixture(scope="module")
def taught(encoder):
    pipelines = {lang: spacy_icd.blank(lang, encoder) for lang in PLAIN}
    for lang, trigger in (("en", "laid off"), ("zh", "裁员")):
        spacy_icd.teach(pipelines[lang], [*sample(1, lang=lang), record(PLAIN[lang], Cut=trigger)])
    return pipelines


def unbarred(marked):
    before, trigger, after = marked.split("|")
    return before + trigger + after, len(before), len(before + trigger)


@pytest.mark.parametrize(("lang", "marked"), CASES)
def test_damage_changes_neither_the_event_nor_its_sentence(taught, lang, marked):
    nlp, (text, start, end) = taught[lang], unbarred(marked)
    before, after = ("It rained. ", " It was cold.") if lang == "en" else ("下雨了。", "天很冷。")
    (plain,) = get_events(nlp(PLAIN[lang]))
    (event,) = to_record(nlp(f"{before}\n\n{text}{after}"))["events"]
    shift = len(before) + 2
    assert (event["type"], event["start"], event["end"]) == ("Cut", shift + start, shift + end)
    assert event["sentence"] == {"start": shift, "end": shift + len(text)}
    assert event["score"] == pytest.approx(plain.score, abs=0.02)


@pytest.mark.parametrize(("lang", "marked"), [CASES[i] for i in (1, 4, 9, 17, 20)])
def test_a_damaged_trigger_can_be_taught(blank, lang, marked):
    nlp, (text, start, end) = blank(lang), unbarred(marked)
    spacy_icd.teach(nlp, [{"text": text, "events": [{"type": "Cut", "start": start, "end": end}]}])
    assert events(nlp(PLAIN[lang])) == [("laid off" if lang == "en" else "裁员", "Cut")]


def test_latin_letters_in_chinese_are_one_word_however_spelled(blank):
    nlp = blank("zh")
    spacy_icd.teach(nlp, [record("该公司完成了IPO。", 上市="IPO")])
    for word in ("IPO", "ipo", "ＩＰＯ", "I\nPO"):
        assert events(nlp(f"该公司完成了{word}。")) == [(word, "上市")]
    assert events(nlp("该公司完成了CEO。")) == []


@pytest.mark.parametrize(
    ("lang", "frame", "known", "other"),
    [("zh", "该公司宣布{}。", "龘靐", "齉爩"), ("en", "The firm {} it.", "купил", "продал")],
)
def test_words_that_the_encoder_lacks_are_told_apart(blank, lang, frame, known, other):
    nlp = blank(lang)
    spacy_icd.teach(nlp, [record(frame.format(known), Rare=known)])
    assert events(nlp(frame.format(known))) == [(known, "Rare")]
    assert events(nlp(frame.format(other))) == []


def test_an_accent_may_be_a_character_of_its_own(blank):
    nlp, word = blank(), unicodedata.normalize("NFD", "exposé")
    spacy_icd.teach(nlp, [record("An exposé hit the bank.", Report="exposé")])
    assert events(nlp(f"An {word} hit the bank.")) == [(word, "Report")]


@pytest.mark.parametrize("lang", ["en", "zh"])
@given(before=JUNK, after=JUNK)
def test_offsets_refer_to_the_text_as_given(taught, lang, before, after):
    text = f"{before}\n\n{PLAIN[lang]}\n\n{after}"
    (result,) = pipelines.predict(taught[lang], [Record(text=text)])
    start = len(before) + 2 + PLAIN[lang].index("laid" if lang == "en" else "裁")
    assert result["text"] == text
    assert start in [event["start"] for event in result["events"]]
    for event in (event for group in result["suggestions"] for event in group):
        assert text[event["start"] : event["end"]] == event["trigger"] == event["trigger"].strip()
        assert event["sentence"]["start"] <= event["start"]
        assert event["end"] <= event["sentence"]["end"]


def test_a_tokenizer_that_changes_the_text_is_refused(encoder):
    nlp = spacy_icd.add_to(spacy.blank("en"), encoder)
    nlp.tokenizer = lambda text: Doc(nlp.vocab, words=text.split())
    with pytest.raises(ValueError, match="keeps every character"):
        list(pipelines.predict(nlp, [Record(text="The  firm laid off staff.")]))


def test_a_saved_pipeline_reads_text_as_it_did(taught, tmp_path):
    text = "THE FIRM LAID\nOFF[1] ITS STAFF."
    taught["en"].to_disk(tmp_path / "new")
    nlp = spacy.load(tmp_path / "new")
    assert events(nlp(text)) == [("LAID\nOFF", "Cut")]
    nlp.get_pipe("icd_encoder").normalises = False
    nlp.to_disk(tmp_path / "old")
    assert ("LAID\nOFF", "Cut") not in events(spacy.load(tmp_path / "old")(text))


def test_the_default_encoder_finds_a_trigger_wherever_it_stands():
    nlp = spacy_icd.blank("en")
    texts = [
        "The regulator fined the bank.",
        "He was fined for speeding.",
        "Police fined a driver.",
    ]
    spacy_icd.teach(nlp, [record(text, Fine="fined") for text in texts])
    for text in (
        "Fined twice by the council, the landlord sold up.",
        "The landlord—fined by the council—sold up.",
        'The council "fined" a landlord.',
        "COUNCIL FINED A LANDLORD",
    ):
        assert [(word.lower(), name) for word, name in events(nlp(text))] == [("fined", "Fine")]
