import gzip

import numpy as np
import pytest
import torch

from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.recurrent.config import C2fConfig, E2eConfig
from fairseq_coref.coref.recurrent.lexicon import Lexicon, WordTable, read_vectors
from fairseq_coref.coref.spans import gold_entities
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.training import loss
from fairseq_coref.coref.transformer import fetch_encoder_files
from fairseq_coref.errors import FormatError
from tests.encoders import WORDS, document, story

TINY = {"scorer_dim": 8, "feature_dim": 4, "max_span_words": 3, "lstm_dim": 5, "character_filters": 2}
TABLES = [WordTable("\n".join(WORDS), 3, True, False), WordTable("ana\nsaw", 2, False, True)]
DOCUMENTS = [story(1, scenes=2), document(["Yes"]), document(["ANA saw Donaudampfschifffahrtsgesellschaft 🦊 ."])]


def build(spec, weights_from=None):
    torch.manual_seed(1)
    network = spec.build_network(weights_from).eval()
    with torch.no_grad():
        for weight in [*network.parameters(), *(table.matrix[1:] for table in network.encoder.vectors)]:
            weight += 0.3 * torch.randn_like(weight)
    return network, spec.build_featurizer()


def plain_direction(direction, inputs):
    output, cell = direction.start
    for x in inputs:
        update, candidate, gate = (direction.from_input(x) + direction.from_state @ output).chunk(3)
        cell = update.sigmoid() * candidate.tanh() + (1 - update.sigmoid()) * cell
        output = gate.sigmoid() * cell.tanh()
        yield output


def plain_characters(cnn, word):
    data = word.encode()
    embedded = cnn.embedding.weight[list(data[:12] + data[-12:] if len(data) > 24 else data.ljust(24, b"\0"))]
    return torch.cat(
        [
            torch.stack([layer(embedded[at : at + width].T.flatten()).relu() for at in range(25 - width)]).max(0).values
            for width, layer in zip((3, 4, 5), cnn.filters, strict=True)
        ]
    )


def plain_words(encoder, sentence):
    """The states and the contents of a sentence's words, from the equations."""

    def embedded(table):
        known = ["", *TABLES[table].words.split("\n")]
        rows = [next((known.index(form) for form in (word, word.lower()) if form in known), 0) for word in sentence]
        characters = torch.stack([plain_characters(encoder.characters, word) for word in sentence])
        return torch.cat([encoder.vectors[table].matrix[rows], characters], 1)

    inputs = embedded(0)
    for layer, (forward, backward) in enumerate(encoder.lstm.layers):
        halves = list(plain_direction(forward, inputs)), list(plain_direction(backward, inputs.flip(0)))[::-1]
        states = torch.cat([torch.stack(half) for half in halves], 1)
        share = encoder.lstm.highways[layer - 1](states).sigmoid() if layer else None
        inputs = states if share is None else share * states + (1 - share) * inputs
    return inputs, embedded(1)


def test_the_words_and_their_gradients_follow_the_equations():
    network, featurizer = build(ModelSpec("coref_e2e", E2eConfig(**TINY, lstm_layers=3), None, lexicon=Lexicon(TABLES)))
    words = network.encoder(collate([featurizer(each) for each in DOCUMENTS], featurizer))
    plain = [plain_words(network.encoder, sentence) for each in DOCUMENTS for sentence in each.sentences]
    results = []
    for states, contents in [(words.starts, words.contents), map(torch.cat, zip(*plain, strict=True))]:
        total = states.square().sum() + contents.square().sum()
        results.append((states, contents, torch.autograd.grad(total, list(network.encoder.parameters()))))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_e2e_scores_only_the_nearest_antecedents_of_the_same_document():
    config = E2eConfig(**TINY, max_antecedents=3)
    network, featurizer = build(ModelSpec("coref_e2e", config, None, lexicon=Lexicon(TABLES)))
    ranking = network(collate([featurizer(each) for each in DOCUMENTS], featurizer))
    documents = ranking.spans.traits.document.tolist()
    for span, (antecedents, is_real) in enumerate(zip(*ranking.links[:2], strict=True)):
        expected = [other for other in range(max(0, span - 3), span) if documents[other] == documents[span]]
        assert sorted(antecedents[is_real].tolist()) == expected


@pytest.mark.parametrize("precision", ["fp32", "fp16", "bf16"])
def test_c2f_trains_every_weight_but_its_frozen_layers(tiny_encoder, precision):
    files = fetch_encoder_files(str(tiny_encoder))
    spec = ModelSpec("coref_c2f", C2fConfig(**TINY, segment_pieces=12), files, lexicon=Lexicon(TABLES))
    network, featurizer = build(spec, str(tiny_encoder))
    network = (network.half() if precision == "fp16" else network).train()
    batch = collate([featurizer(each) for each in DOCUMENTS], featurizer)
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
        ranking = network(batch)
        gold = gold_entities(batch, 3)
        total = loss.ranking_loss(ranking, gold) + loss.mention_loss(ranking.mention_logits, gold)
    total.backward()
    assert not network.encoder.transformer.training
    for name, weight in network.named_parameters():
        assert weight.grad is None if "transformer" in name else weight.grad.isfinite().all(), name


GLOVE = "the 3 4\n. . . 0 2\ncafe\u0301\u00a0noir 0 0\nthe 1 1\n"


@pytest.mark.parametrize(
    "content",
    [
        GLOVE.encode(),
        f"4 2\n{GLOVE}".replace("\n", " \n").encode(),
        GLOVE.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        GLOVE.replace(" 0", "\t0").strip().encode("utf-16"),
        gzip.compress(GLOVE.encode(), mtime=0),
    ],
    ids=["glove", "word2vec", "windows", "utf-16", "gzip"],
)
def test_vectors_read_as_they_are_published(tmp_path, content, caplog):
    (tmp_path / "vectors").write_bytes(content)
    words, matrix = read_vectors(str(tmp_path / "vectors"), 10)
    assert words == ["the", ". . .", "café\u00a0noir"]
    np.testing.assert_allclose(matrix, [[0.6, 0.8], [0, 1], [0, 0]])
    assert "1 words are repeated" in caplog.text
    assert read_vectors(str(tmp_path / "vectors"), 2)[0] == words[:2]
    assert "keeping its first 2 words" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no word vectors"),
        (b"a\n", ":1: expected a word and 1 to"),
        (b"a 1 2\nb 1\n", ":2: expected a word and 2 numbers, but found 1"),
        (b"a 1 2\nb 1 2 3\n", ":2: expected a word and 2 numbers, but found 3"),
        (b"a 1 2\nb 1 2,5\n", ":2: expected a word and 2 numbers, but '2,5' is none"),
        (b"a 1 2\nb nan 1\n", ":2: the vector has a value that is not finite"),
        (b"3 2\na 1 2\n", ":1: promises 3 vectors, but the file has 1"),
        (b"1 2\na \x00\x00\x80\x3f\x00\x00\x80\x3f", "vectors:"),
    ],
    ids=["empty", "no numbers", "short", "long", "comma", "nan", "cut", "binary"],
)
def test_faulty_vectors_are_named(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(FormatError, match=message):
        read_vectors(str(tmp_path / "vectors"), 10)
