import random
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from fairseq_coref.coref import layers
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.prediction import Options, Predictor
from fairseq_coref.coref.spans import gold_entities
from fairseq_coref.coref.start_end.head import span_products
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.training import loss
from tests.encoders import WORDS, clusters_of, document, story
from tests.fastcoref_kit import WIDTH, Plain

CUTTINGS = ["words", "fastcoref"]


def restore(folder, **changes):
    checkpoint = Checkpoint.read(folder)
    spec = replace(checkpoint.spec, config=replace(checkpoint.spec.config, dropout=0.0, **changes))
    network, featurizer = checkpoint.restore(spec)
    return network.eval(), featurizer


def predict(folder, cutting, documents, **options):
    predictor = Predictor(*restore(folder, cutting=cutting), torch.device("cpu"))
    return [each.document for each in predictor.predict(documents, Options(**options))]


@given(words=st.integers(1, 70), width=st.integers(1, 40), more_ends=st.integers(0, 39))
@settings(max_examples=40)
def test_span_products_are_the_diagonals_of_the_square(words, width, more_ends):
    starts, ends = torch.randn(words, 3), torch.randn(words + min(more_ends, width - 1), 3)
    square = torch.nn.functional.pad(starts @ ends.T, (0, width))
    expected = torch.stack([square[word, word : word + width] for word in range(words)])
    torch.testing.assert_close(span_products(starts, ends, width), expected)


@pytest.mark.parametrize("in_small_chunks", [False, True])
def test_scores_loss_and_gradients_follow_the_equations(fastcoref_folder, in_small_chunks, monkeypatch):
    network, featurizer = restore(fastcoref_folder, cutting="words", max_antecedents=2)
    if in_small_chunks:
        monkeypatch.setattr(layers, "_CPU_ELEMENTS", 1)
        monkeypatch.setattr("fairseq_coref.coref.shortlist._COARSE_ROWS", 3)
        network.enable_gradient_checkpointing()
    documents = [story(1, scenes=3), document(["Yes"]), document(["Ana saw Donau", "She left"], [[(0, 0), (3, 3)]])]
    batch = collate([featurizer(each) for each in documents], featurizer)
    ranking = network.train()(batch)  # training weighs every antecedent
    spans = list(zip(ranking.spans.first_word.tolist(), ranking.spans.last_word.tolist(), strict=True))
    links = {
        (spans[row], spans[ranking.links.antecedents[row, column]]): ranking.links.scores[row, column + 1].item()
        for row, column in ranking.links.is_real.nonzero().tolist()
    }
    total = loss.ranking_loss(ranking, gold_entities(batch, WIDTH))

    plain, start, expected_links, expected_total = Plain(fastcoref_folder), 0, {}, 0
    for each in documents:
        candidates = [
            (start + first, start + last)
            for sentence_start, stop in each.sentence_ranges
            for first in range(sentence_start, stop)
            for last in range(first, min(first + WIDTH, stop))
        ]
        count = network.cfg.kept_spans(len(each.words))
        kept, scores = plain.scores(ranking.words.starts, ranking.words.ends, candidates, count)
        entity = {(start + a, start + b): n for n, cluster in enumerate(clusters_of(each)) for a, b in cluster}
        for span in kept:
            rivals = {None: torch.tensor(0.0)} | {other: scores[span, other] for other in kept if other < span}
            right = [other for other in rivals if entity.get(other, -1) == entity.get(span, -2)] or [None]
            expected_total += torch.stack(list(rivals.values())).logsumexp(0)
            expected_total -= torch.stack([rivals[other] for other in right]).logsumexp(0)
        expected_links |= {pair: score.item() for pair, score in scores.items()}
        start += len(each.words)

    assert links == pytest.approx(expected_links, abs=1e-3)
    assert total.item() == pytest.approx(expected_total.item(), rel=1e-4)
    ours, expected = (torch.autograd.grad(t, ranking.words[:2], retain_graph=True) for t in (total, expected_total))
    torch.testing.assert_close(ours, expected, atol=2e-3, rtol=1e-3)


def test_given_mentions_score_as_candidates_do(fastcoref_folder):
    network, featurizer = restore(fastcoref_folder, cutting="words")
    batch = collate([featurizer(story(1, scenes=5))], featurizer)
    expected = network(batch).mention_logits[batch.mentions[:, 0], 0].clamp(min=0)
    assert expected.any()
    torch.testing.assert_close(network(batch, given_mentions=True).spans.scores, expected, atol=1e-4, rtol=1e-4)


def test_remembered_spans_are_candidates_only(fastcoref_folder):
    network, featurizer = restore(fastcoref_folder)
    spans = network(collate([featurizer(story(1, scenes=4))], featurizer)).spans
    whole, rest = (network.linker(spans, known).scores.sort(1).values for known in (0, 7))
    torch.testing.assert_close(rest, whole[7:], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("cutting", CUTTINGS)
@pytest.mark.parametrize("window_words", [5000, 10])
def test_given_mentions_all_come_back(fastcoref_folder, cutting, window_words):
    words = ["Ana", "\u200b", "\u00ad", "said", "Donaudampfer", "left"] * 9
    marked = document([words[:20], words[20:]], [[(0, 0), (1, 1), (2, 4)], [(4, 4), (5, 49)], [(53, 53)]])
    (resolved,) = predict(fastcoref_folder, cutting, [marked], given_mentions=True, window_words=window_words)
    assert sorted(sum(clusters_of(resolved), [])) == sorted(sum(clusters_of(marked), []))  # noqa: RUF017


@pytest.mark.parametrize("cutting", CUTTINGS)
def test_odd_documents_resolve_as_they_do_alone(fastcoref_folder, cutting):
    long_sentence = random.Random(0).choices(WORDS, k=200)  # equal segments would tie, and rounding would decide
    texts = [[], ["Hi"], ["Hi ."], ["\u200b"], ["Donaudampfer saw " + "x" * 2000], [long_sentence]]
    documents = [*map(document, texts), story(1, scenes=3)]
    together = predict(fastcoref_folder, cutting, documents)
    assert together == predict(fastcoref_folder, cutting, documents, max_tokens=1)
    for resolved in together:
        spans = [span for cluster in clusters_of(resolved) for span in cluster]
        assert len(set(spans)) == len(spans)
        assert all(0 <= first <= last < len(resolved.words) for first, last in spans)
        assert all(len(entity.mentions) > 1 for entity in resolved.entities)


@pytest.mark.parametrize("cutting", CUTTINGS)
def test_entities_cross_the_windows_of_a_long_text(fastcoref_folder, cutting):
    def longest_reach(**options):
        (resolved,) = predict(fastcoref_folder, cutting, [story(1, scenes=30)], window_words=30, **options)
        return max(cluster[-1][0] - cluster[0][0] for cluster in clusters_of(resolved))

    assert longest_reach(link_windows=False) < 70 < 200 < longest_reach()


def test_no_tensor_is_square(fastcoref_folder):
    class Sizes(TorchDispatchMode):
        largest = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            self.largest = max(self.largest, result.numel() if torch.is_tensor(result) else 0)
            return result

    network, featurizer = restore(fastcoref_folder)
    batch = collate([featurizer(story(1, scenes=400))], featurizer)
    with torch.no_grad(), Sizes() as sizes:
        network(batch)
    assert sizes.largest < 128 * batch.num_subwords < batch.num_subwords**2 / 30
