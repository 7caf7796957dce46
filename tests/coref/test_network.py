import math
import random

import pytest
import torch

from fairseq_coref.coref import layers
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.decoding import chains_of, find_entities
from fairseq_coref.coref.spans import gold_entities
from fairseq_coref.coref.training import loss
from tests.coref import plain
from tests.encoders import FAMILIES, WORDS, document, save_encoder, story


def forward(network, featurizer, documents):
    batch = collate([featurizer(each) for each in documents], featurizer)
    ranking = network(batch)
    gold = gold_entities(batch, ranking.mention_logits.size(1))
    return batch, ranking, loss.ranking_loss(ranking, gold), loss.mention_loss(ranking.mention_logits, gold)


def gradients(network, total):
    network.zero_grad()
    total.backward()
    return {name: weight.grad for name, weight in network.named_parameters() if weight.requires_grad}


def link_scores(batch, ranking):
    """For each document, {(span, antecedent): score}."""
    documents = batch.word_document[ranking.spans.first_word].tolist()
    words = torch.stack([ranking.spans.first_word, ranking.spans.last_word], 1).tolist()
    spans = [tuple(w - sum(batch.document_words[:d]) for w in span) for d, span in zip(documents, words, strict=True)]
    scores = [{} for _ in batch.document_words]
    for i, k in ranking.links.is_real.nonzero().tolist():
        scores[documents[i]][spans[i], spans[ranking.links.antecedents[i, k]]] = ranking.links.scores[i, k + 1].item()
    return scores


def varied_documents():
    long = story(1, scenes=4, genre="chat", speakers=["x"] * 17 + ["y"] * 31)
    long.words[7] = "Donaudampfer"
    nested = document(["a fox saw a fox .", "A fox left"], [[(0, 1), (6, 7)], [(0, 4), (3, 4)]], speakers=["x"] * 9)
    return [long, document(["Yes"], speakers=["x"], genre="news"), nested]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"refinements": 1, "word_match": True, "spans_per_word": 1.0},
        {"refinements": 2, "overlap_segments": True, "scorer_layers": 2, "max_antecedents": 100},
    ],
)
@pytest.mark.parametrize("in_small_chunks", [False, True])
def test_scores_losses_and_gradients_follow_the_equations(build, settings, in_small_chunks, monkeypatch):
    if in_small_chunks:
        monkeypatch.setattr(layers, "_CPU_ELEMENTS", 1)
        monkeypatch.setattr("fairseq_coref.coref.shortlist._COARSE_ROWS", 3)
    network, featurizer, cfg = build(**settings)
    documents = varied_documents()
    batch, ranking, ranking_loss, mention_loss = forward(network, featurizer, documents)
    links, ranking_losses, mention_losses = zip(
        *(plain.rank(network, featurizer, cfg, d) for d in documents), strict=True
    )

    for ours, expected in zip(link_scores(batch, ranking), links, strict=True):
        assert ours == pytest.approx(expected, abs=1e-4)
    torch.testing.assert_close(ranking_loss, sum(ranking_losses))
    torch.testing.assert_close(mention_loss, sum(mention_losses))
    ours = gradients(network, ranking_loss + mention_loss)
    torch.testing.assert_close(ours, gradients(network, sum(ranking_losses + mention_losses)), atol=2e-4, rtol=1e-3)
    assert not [name for name, gradient in ours.items() if not gradient.any() and "key.bias" not in name]


def test_far_antecedents_are_shortlisted_as_in_the_equations(build, monkeypatch):
    monkeypatch.setattr("fairseq_coref.coref.shortlist._COARSE_ROWS", 7)
    network, featurizer, cfg = build(spans_per_word=1.0, max_span_words=1)
    long = document([random.Random(0).choices(WORDS, k=110)], speakers=["x"] * 110)
    with torch.no_grad():
        (scores,) = link_scores(*forward(network, featurizer, [long])[:2])
        assert scores == pytest.approx(plain.rank(network, featurizer, cfg, long)[0], abs=1e-4)
    assert any(span[0] - antecedent[0] > 72 for span, antecedent in scores)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_a_text_the_same_scores_alone_and_beside_others(build, family, tmp_path):
    network, featurizer, _ = build(save_encoder(tmp_path / "renamed", family))
    words = random.Random(0).choices(WORDS, k=300)  # no segment repeats, so no scores tie
    documents = [document(["Ana saw her"], [[(0, 0), (2, 2)]]), document([words], [[(0, 0), (200, 201)]])]
    batch, ranking, *losses = forward(network, featurizer, documents)
    for each, together in zip(documents, link_scores(batch, ranking), strict=True):
        assert together == pytest.approx(link_scores(*forward(network, featurizer, [each])[:2])[0], abs=1e-4)
    assert all(gradient.isfinite().all() for gradient in gradients(network, sum(losses)).values())


@pytest.mark.parametrize("precision", ["fp32", "fp16", "bf16"])
@pytest.mark.parametrize(
    "degenerate",
    [
        document(["Yes"]),
        document(["Yes"], [[(0, 0)]]),
        document(["Rain fell ."]),
        document([["Ana", "\u200b", "said", "\u00ad", "she", "", "left"]], [[(0, 0), (1, 1), (4, 4)]]),
        document(["Ana left .", "She ran " * 30], [[(0, 0), (2, 3), (4, 48)]]),
    ],
    ids=["one word", "one mention", "no mention", "invisible words", "unreachable mentions"],
)
def test_every_weight_gets_a_finite_gradient(build, degenerate, precision):
    network, featurizer, _ = build(refinements=1, overlap_segments=True)
    network = (network.half() if precision == "fp16" else network).train()
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
        total = sum(forward(network, featurizer, [degenerate])[2:])
    assert total.dtype == torch.float32
    assert total.isfinite()
    assert all(gradient.isfinite().all() for gradient in gradients(network, total).values())


def test_gradient_checkpointing_changes_no_gradient_despite_dropout(build):
    results = []
    for checkpointing in (False, True):
        network, featurizer, _ = build(refinements=1)
        if checkpointing:
            network.enable_gradient_checkpointing()
        kept = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t, kept=kept: kept.append(t.numel()) or t, lambda t: t):
            total = sum(forward(network.train(), featurizer, varied_documents())[2:])
        results.append((gradients(network, total), sum(kept)))
    torch.testing.assert_close(results[0][0], results[1][0])
    assert results[1][1] < results[0][1] / 2


def test_given_mentions_get_the_scores_that_they_have_as_candidates(build):
    network, featurizer, _ = build()
    network.proposer.scorer.last.bias.data += 9
    batch, ranking, *_ = forward(network, featurizer, varied_documents()[:1])
    first_word, last_word, _ = batch.mentions.unbind(1)
    given = network(batch, given_mentions=True)
    torch.testing.assert_close(given.spans.scores, ranking.mention_logits[first_word, last_word - first_word])
    network.proposer.scorer.last.bias.data -= 99
    assert not network(batch, given_mentions=True).spans.scores.any()  # but being given, they are never unlikely


def test_decoding_follows_the_best_antecedents_and_gives_each_span_once(build):
    network, featurizer, _ = build(spans_per_word=1.0)
    with torch.no_grad():
        network.linker.scorer.last.bias += 0.2
    batch, ranking, *_ = forward(network, featurizer, varied_documents())
    for scores, own in zip(link_scores(batch, ranking), chains_of(ranking, batch, link_bias=0.1), strict=True):
        entities, _ = find_entities(own, own.places.numpy(), math.inf)
        chains = {}
        for span in sorted({span for span, _ in scores}):
            score, best = max((score, other) for (one, other), score in scores.items() if one == span)
            if score > -0.1:
                chains[span] = chains.setdefault(best, [best])
                chains[span].append(span)
        found = sorted(tuple(mention.word_ranges[0] for mention in entity.mentions) for entity in entities)
        assert found == sorted(set(map(tuple, chains.values())))
        assert found or not scores


def test_unmarked_singletons_are_not_taught_to_be_non_mentions(build):
    _, featurizer, _ = build()
    batch = collate([featurizer(document(["a fox saw Kim she ran"], [[(2, 3), (4, 4)]]))], featurizer)
    logits = torch.zeros(6, 4, requires_grad=True)
    loss.mention_loss(logits, gold_entities(batch, 4), is_complete=torch.zeros(6, dtype=torch.bool)).backward()
    assert logits.grad[0, 1] == 0  # "a fox" may be a mention
    assert logits.grad[2, 1] < 0  # "saw Kim" is marked
    assert logits.grad[1, 1] > 0  # "fox saw" crosses it


def test_the_nearest_spans_and_in_training_a_right_one_are_always_candidates(build):
    texts = [story(seed, scenes=scenes) for seed, scenes in [(1, 24), (2, 3)]]  # more spans than one block of rows

    def lists(is_training, **settings):
        network, featurizer, _ = build(max_span_words=1, spans_per_word=1.0, max_antecedents=3, **settings)
        links = network.train(is_training)(collate(list(map(featurizer, texts)), featurizer)).links
        return [set(row[is_real].tolist()) for row, is_real in zip(links.antecedents, links.is_real, strict=True)]

    def lack_a_right_one(found):
        chains = [
            [start + m.first_word for m in e.mentions]
            for start, t in zip([0, 288], texts, strict=True)
            for e in t.entities
        ]
        return sum(found[word].isdisjoint(chain) for chain in chains for word in chain[1:])

    guided = lists(True, nearest_antecedents=2, guided_antecedents=True)
    assert all({row - 1, row - 2} <= own for row, own in enumerate(guided) if row % 288 > 1)
    assert all(other < row and other // 288 == row // 288 for row, own in enumerate(guided) for other in own)
    assert lack_a_right_one(guided) == 0
    unguided = lists(False, nearest_antecedents=2)
    assert lack_a_right_one(unguided) > 0
    assert lists(False, nearest_antecedents=2, guided_antecedents=True) == unguided
