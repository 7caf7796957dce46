import random
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.decoding import follow_links
from fairseq_coref.coref.prediction import Options, Predictor
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.windows import Memory
from tests.encoders import WORDS, clusters_of, document, story


@pytest.fixture(scope="module")
def predictor(trained):
    network, featurizer = Checkpoint.read(trained[0]).restore()
    return Predictor(network.eval(), featurizer, torch.device("cpu"))


def predict(predictor, text, **options):
    (prediction,) = predictor.predict([text], Options(**options))
    return prediction


def test_a_window_that_recalls_every_span_scores_as_the_whole_text_does(build, monkeypatch):
    monkeypatch.setattr("fairseq_coref.coref.windows._NEAREST_SHARE", 1000)
    network, featurizer, _ = build(word_match=True)
    rng = random.Random(0)
    sentences = [rng.choices(WORDS, k=7) for _ in range(20)]
    speakers = [speaker for _ in sentences for speaker in rng.choice("xy") * 7]
    text = document(
        sentences, [[(word, word + word % 3)] for word in range(0, 130, 2)], speakers=speakers, genre="chat"
    )
    predictor = Predictor(network, featurizer, torch.device("cpu"))
    whole, windowed = (predict(predictor, text, given_mentions=True, window_words=n, vectors=True) for n in (999, 20))
    assert clusters_of(windowed.document) == clusters_of(whole.document)
    assert any(cluster[-1][0] - cluster[0][0] > 60 for cluster in clusters_of(whole.document))
    torch.testing.assert_close(windowed.evidence, whole.evidence, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(windowed.vectors, whole.vectors, atol=1e-4, rtol=1e-4)


def test_a_floor_drops_only_hopeless_spans(trained, predictor):
    checkpoint, texts = Checkpoint.read(trained[0]), [story(3, scenes=3), document([". . ."]), story(4)]

    def with_floor(floor):
        network, featurizer = checkpoint.restore(
            replace(checkpoint.spec, config=replace(checkpoint.spec.config, least_mention_score=floor))
        )
        return Predictor(network.eval(), featurizer, torch.device("cpu"))

    def found(own, **options):
        predictions = list(own.predict(texts, Options(**options)))
        return [clusters_of(each.document) for each in predictions], sum(
            len(each.evidence.anaphor_logits) for each in predictions
        )

    (clusters, words), (same_clusters, fewer_words) = found(predictor), found(with_floor(-2.0))
    assert clusters == same_clusters and fewer_words < words
    assert found(with_floor(100.0))[0] == [[], [], []]
    assert found(with_floor(100.0), least_spans_per_word=0.1)[0] == clusters


def test_entities_cross_windows_unless_told_not_to(predictor):
    text = story(3, scenes=20)
    linked = clusters_of(predict(predictor, text, window_words=40).document)
    assert [cluster[-1][0] - cluster[0][0] > 200 for cluster in linked] == [True, True]
    apart = clusters_of(predict(predictor, text, window_words=40, link_windows=False).document)
    assert len(apart) >= 8
    assert all(cluster[-1][0] - cluster[0][0] < 70 for cluster in apart)


def test_a_name_is_recalled_after_any_gap_and_what_is_recalled_does_not_grow(build):
    network, featurizer, _ = build(max_span_words=1, spans_per_word=1.0)
    text = document(["Ana left .", *["a fox saw a box ."] * 400, "Ana ran ."])
    example, memory, sizes = featurizer(text), None, []
    with torch.no_grad():
        for block in range(len(example.block_subwords)):
            batch = collate([example.crop(block, 1)], featurizer)
            spans = network(batch).spans
            memory = memory or Memory(spans, len(text.words), 5, len(WORDS))
            spans = spans._replace(traits=spans.traits._replace(position=spans.traits.position + memory.count))
            recalled, _ = memory.recall(spans)
            memory.add(follow_links(spans, network.linker(spans), -1000, spans.traits.position), spans.traits)
            sizes.append(len(recalled.scores))
    assert recalled.traits.position[0] == 0
    assert max(sizes) < 40


def test_a_long_text_keeps_few_vectors_and_the_right_ones(build, monkeypatch):
    monkeypatch.setattr("fairseq_coref.coref.windows._REMEMBERED_SPANS", 150)
    network, featurizer, _ = build(max_span_words=1, spans_per_word=1.0)
    text = document(["Ana left .", *["a fox saw a box ."] * 400, "Ana ran ."])
    example, memory, vectors = featurizer(text), None, []
    with torch.no_grad():
        for block in range(len(example.block_subwords)):
            spans = network(collate([example.crop(block, 1)], featurizer)).spans
            memory = memory or Memory(spans, len(text.words), 5, len(WORDS))
            spans = spans._replace(traits=spans.traits._replace(position=spans.traits.position + memory.count))
            vectors.append(spans.vectors)
            recalled, _ = memory.recall(spans)
            assert torch.equal(recalled.vectors, torch.cat(vectors)[recalled.traits.position])
            memory.add(follow_links(spans, network.linker(spans), -1000, spans.traits.position), spans.traits)
    assert recalled.traits.position[0] == 0
    assert len(memory._vectors) == 150


@settings(max_examples=25)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(1, 50), st.randoms(use_true_random=False))
def test_windows_keep_every_given_mention_once(predictor, lengths, window_words, rng):
    firsts = rng.choices(range(sum(lengths)), k=5)
    spans = sorted({(first, min(first + rng.choice([0, 1, 30]), sum(lengths) - 1)) for first in firsts})
    text = document([rng.choices(WORDS, k=length) for length in lengths], [[span] for span in spans])
    resolved = predict(predictor, text, given_mentions=True, window_words=window_words)
    assert sorted(span for cluster in clusters_of(resolved.document) for span in cluster) == spans
    assert all(0 <= sum(links.values()) <= 1.0001 for links in resolved.evidence.links.values())


def test_short_texts_are_given_before_a_long_one_is_read_and_a_corpus_is_streamed(predictor, monkeypatch):
    read = []
    call = type(predictor.featurizer).__call__
    monkeypatch.setattr(type(predictor.featurizer), "__call__", lambda self, d: read.append(d.name) or call(self, d))
    texts = [story(0), story(1), story(2, scenes=9), *map(story, range(3, 99))]
    results = predictor.predict(iter(texts), Options(window_words=50, max_tokens=60))
    assert [next(results).document.name for _ in range(2)] == read == ["story0", "story1"]
    assert [next(results).document.name for _ in range(2)] == ["story2", "story3"]
    assert len(read) < 10
