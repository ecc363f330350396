"""The method's parts against values worked out on paper, and against their invariants."""

import math
from itertools import combinations

import numpy as np
import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_icd.data.records import Trigger
from spacy_icd.text.sentences import split_sentences
from spacy_icd.text.words import default_words
from spacy_icd.triggers import losses, replay
from spacy_icd.triggers.candidates import Candidates, Spans
from spacy_icd.triggers.decoding import accept, suggest
from spacy_icd.triggers.exemplars import expansions, svm
from spacy_icd.triggers.exemplars.rows import make_rows, vectors_of
from spacy_icd.triggers.heads import Output
from spacy_icd.triggers.soft_labels import soft_labels, tag_pattern

TOKENIZERS = {lang: spacy.blank(lang) for lang in ("en", "zh")}


def candidates(lang, text, max_length=5):
    found = Candidates.find(TOKENIZERS[lang](text)[:], default_words, max_length)
    return found, [text[start:end] for start, end in zip(*found.offsets, strict=True)]


def test_candidates_are_filtered_by_length_and_punctuation():
    assert candidates("en", "A take-over, now", 3)[1] == [
        "A",
        "A take",
        "take",
        "take-over",
        "over",
        "now",
    ]
    assert candidates("zh", "他辞职，走", 2)[1] == ["他", "他辞", "辞", "辞职", "职", "走"]


def test_soft_labels_multiply_overlap_integrity_and_part_of_speech():
    found, words = candidates("zh", "公司收购工厂")
    rows, values = soft_labels(found, found.place(Trigger(2, 4, "A")), {tag_pattern(found, 2, 4)})
    labels = {words[row]: value for row, value in zip(rows, values, strict=True)}
    assert "公司" not in labels
    assert (labels["收购"], labels["收"], labels["收购工厂"]) == (1, 0.5 * 0.5, 0.5 * 0.5 * 0.5)


def test_losses_and_joint_confidence():
    zero = torch.zeros(1)
    assert losses.focal(zero, torch.tensor([0.5]), 2) == pytest.approx(0.5 * 0.25 * math.log(2))
    alike, unlike = torch.tensor([[1.0, 0], [2, 0]]), torch.tensor([[0.0, 3]])
    assert losses.contrast(alike, unlike, 0.5) == pytest.approx(2 * (0 - 2) / 3)
    assert losses.contrast(alike[:1], unlike, 0.5) == losses.contrast(alike, unlike[:0], 0.5) == 0
    assert losses.feature_distillation(alike, torch.tensor([[5.0, 0], [0, 1]])) == pytest.approx(1)
    teacher = torch.tensor([[0.0, 2 * math.log(3)]])
    assert losses.prediction_distillation(torch.zeros(1, 4), [0, 1], teacher, 2) == pytest.approx(
        0.25 * math.log(0.5) + 0.75 * math.log(1.5)
    )
    assert Output(zero, zero, torch.zeros(1, 4)).joint[0, 0] == pytest.approx(1 / 3)


def test_replay_takes_the_most_typical_and_the_least_certain():
    points = [(0.0, 0.9), (4.0, 0.8), (9.0, 0.1)]
    samples = [replay.Sample(i, torch.tensor([x]), gap) for i, (x, gap) in enumerate(points)]
    assert [strategy(samples)[0].record for strategy in replay.strategies()] == [1, 2]


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_decoding_covers_each_salient_span_once(seed, k):
    rng = np.random.default_rng(seed)
    starts, lengths = np.nonzero(rng.random((12, 3)) < 0.6)
    spans = Spans(starts, starts + lengths + 1, lengths)
    scores = rng.random((len(starts), 3))
    salience = scores.max(1) * (rng.random(len(starts)) < 0.7)
    scores *= (salience > 0)[:, None]

    def overlap(one, other):
        return spans.starts[one] < spans.ends[other] and spans.starts[other] < spans.ends[one]

    groups = suggest(spans, scores, salience, k)
    assert len({group[0].span for group in groups}) == len(groups)
    assert max(group[0].score for group in groups) == scores.max()
    for group in groups:
        assert 1 <= len(group) <= k and group == sorted(group, key=lambda one: -one.score)
        assert all(one.score == scores[one.span, one.type] > 0 for one in group)
    accepted = accept(spans, scores, salience, np.ones((3, 3), bool), np.zeros(3, int), 0.7)
    rows = {one.span for one in accepted}
    assert all(one.score >= 0.7 for one in accepted)
    assert not any(overlap(*pair) for pair in combinations(rows, 2))
    for row in np.flatnonzero(scores.max(1) >= 0.7):
        assert any(overlap(row, one) and scores[one].max() >= scores[row].max() for one in rows)

    def with_a_group_apart(scores):
        choices = accept(spans, scores, salience, np.eye(3, dtype=bool), np.array([0, 0, 1]), 0.7)
        return [one for one in choices if one.type < 2]

    assert with_a_group_apart(scores) == with_a_group_apart(scores * [1, 1, 0])


@pytest.mark.parametrize("n_rows", [40, 1_500])
def test_the_svm_reaches_its_optimum(n_rows):
    vectors = torch.randn(n_rows, 8, generator=torch.Generator().manual_seed(0))
    vectors /= vectors.norm(dim=1, keepdim=True)
    signs = torch.where(vectors[:, 0] > 0.2, 1.0, -1.0)
    problem = svm.Problem(vectors, signs, signs + 1.1, torch.full([n_rows], 0.2))
    weights = svm.solve(problem, likely=torch.arange(n_rows) % 7 == n_rows % 9)
    misses = (signs * (signs + 1.1 - svm.expand(vectors, vectors, weights))).clamp(min=0)
    assert torch.allclose(0.2 * weights * signs, misses, atol=2e-3)
    assert 0 < (weights != 0).sum() < n_rows


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("en", ['Acme Inc. paid $3.5m, "at last."', "Why?", "Title\n\n", "End"]),
        ("zh", ["他说：“涨了3.5%。”", "真的！", "结束"]),
    ],
)
def test_sentences(lang, sentences):
    text = (" " if lang == "en" else "").join(sentences).replace("\n ", "\n")
    assert [one.text for one in split_sentences(TOKENIZERS[lang](text))] == sentences


@pytest.mark.parametrize("lang", ["en", "zh"])
@given(text=st.text('ab 裁员😀.。!"\r\n-', max_size=200))
def test_sentences_cover_any_text_and_candidates_stay_in_theirs(lang, text):
    doc = TOKENIZERS[lang](text)
    sentences = split_sentences(doc)
    assert [token.i for one in sentences for token in one] == list(range(len(doc)))
    for one in sentences:
        found = Candidates.find(one, default_words, 5)
        for start, end, first, stop in zip(*found.offsets, *found.spans[:2], strict=True):
            assert (
                one.text[start:end]
                == one[int(first) : int(stop)].text
                == one.text[start:end].strip()
            )


@given(st.integers(0, 1_000))
def test_the_shortcut_is_exact_wherever_a_margin_matters_and_never_too_low(seed):
    generator = torch.Generator().manual_seed(seed)
    rows = make_rows(torch.randn(300, 12, generator=generator))
    weights = torch.randn(2, 30, generator=generator) / 3 - 0.1
    weights[:, 0] = 2
    types = [expansions.Expansion(rows[i * 30 :][:30], weights[i]) for i in range(2)]
    quick = expansions.Expansions(types).margins(vectors_of(rows), expansions.priors_of(rows))
    full = torch.stack([one.margins(rows) for one in types], 1)
    matters = quick >= expansions.EXACT_FROM
    assert matters.any()
    assert torch.allclose(quick[matters], full[matters], atol=1e-4)
    assert (quick >= full - 1e-4).all()
