"""The candidate antecedents of chosen words."""

import random

import pytest
import torch

from fairseq_coref import Resolver
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.prediction import Options, Predictor
from fairseq_coref.documents import Mention
from fairseq_coref.errors import InputError
from tests.encoders import WORDS, document, story
from tests.fastcoref_kit import save_fastcoref


def every_word(text):
    return range(len(text.words))


def random_text(seed, sentences, clusters=()):
    rng = random.Random(seed)
    return document([rng.choices(WORDS, k=7) for _ in range(sentences)], clusters)


def predict(network, featurizer, texts, **options):
    predictor = Predictor(network, featurizer, torch.device("cpu"))
    return list(predictor.predict(texts, Options(candidates_for=every_word, **options)))


@pytest.mark.parametrize("link_bias", [0.7, -30.0])
def test_they_are_the_softmax_of_the_scores_whatever_the_entities(build, link_bias):
    network, featurizer, _ = build()
    text = random_text(0, 6)
    _, spans, links, *_ = network(collate([featurizer(text)], featurizer))
    mentions = list(map(Mention.span, spans.first_word.tolist(), spans.last_word.tolist()))
    found = predict(network, featurizer, [random_text(1, 3), text], link_bias=link_bias)[1]
    expected = dict.fromkeys(every_word(text), ({}, 1.0))
    for mention, others, scores in zip(mentions, links.antecedents, links.scores.detach(), strict=True):
        none, *shares = torch.cat([scores[:1], scores[1:] + link_bias]).softmax(0).tolist()
        if mention.first_word == mention.last_word:
            expected[mention.first_word] = {mentions[o]: p for o, p in zip(others, shares, strict=True) if p}, none
    assert sum(len(antecedents) == 5 for antecedents, _ in expected.values()) >= 2
    assert bool(found.document.entities) == (link_bias > 0)
    torch.testing.assert_close(found.candidates, expected, atol=0, rtol=1e-3)


def test_windows_that_recall_every_span_give_those_of_the_whole_text(build, monkeypatch):
    monkeypatch.setattr("fairseq_coref.coref.windows._NEAREST_SHARE", 1000)
    network, featurizer, _ = build(max_antecedents=30)
    text = random_text(2, 20, [[(word, word)] for word in range(0, 130, 3)])
    (whole,), (windowed,) = (
        predict(network, featurizer, [text], given_mentions=True, window_words=size, vectors=True) for size in (999, 20)
    )
    assert min(whole.candidates[129].antecedents).first_word < 60
    torch.testing.assert_close(windowed.candidates, whole.candidates, atol=1e-4, rtol=1e-3)
    torch.testing.assert_close(windowed.vectors, whole.vectors, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("window_words", [15, 999])
@pytest.mark.parametrize("kind", ["ours", "fastcoref"])
def test_they_sum_to_one_and_have_vectors_and_change_no_entity(trained, tmp_path, kind, window_words):
    resolver = Resolver.load(trained[0] if kind == "ours" else save_fastcoref(tmp_path / "f-coref", "roberta"))
    texts, options = [story(3, scenes=8), document([]), story(4)], {"window_words": window_words}
    found = list(resolver.predict(texts, options, candidates_for=every_word, vectors=True))
    assert [each.document for each in found] == list(resolver.resolve(texts, **options))
    assert any(own.antecedents for own in found[0].candidates.values())
    for each in found:
        assert list(each.candidates) == list(every_word(each.document))
        for word, (antecedents, none) in each.candidates.items():
            assert sum(antecedents.values()) + none == pytest.approx(1)
            assert list(antecedents.values()) == sorted(antecedents.values(), reverse=True)
            assert all(span.first_word <= word and span in each.vectors for span in antecedents)


@pytest.mark.parametrize("window_words", [15, 999])
def test_more_spans_can_be_kept(build, window_words):
    network, featurizer, _ = build(max_span_words=1, spans_per_word=0.1)
    usual, more = (
        predict(network, featurizer, [random_text(3, 9)], window_words=window_words, least_spans_per_word=share)[0]
        for share in (0, 1)
    )
    linked = [sum(bool(own.antecedents) for own in each.candidates.values()) for each in (usual, more)]
    assert linked[0] < linked[1] == 62


def test_a_word_outside_the_document_is_refused(trained):
    with pytest.raises(InputError, match="story1: candidates were asked for beyond"):
        next(Resolver.load(trained[0]).predict([story(1)], {}, candidates_for=lambda text: [len(text.words)]))
