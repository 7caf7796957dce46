"""`prepare` for fine-tuning: selection, the linking of pronouns, and mention vectors."""

import json

import numpy as np
import pytest

from fairseq_coref.api.preparation import pipeline
from fairseq_coref.augment import Passage, PreparedFolder, make_windows
from fairseq_coref.cli import main
from tests.augment.helpers import plain, write_corpus

# English, German, and the words of the one cluster
DOCUMENTS = [
    (["I have a lamp .", "It is old ."], ["Ich habe eine Lampe.", "Sie ist alt."], [[2, 3], [5, 5]]),
    (["I have a dog .", "It is new ."], ["Ich habe einen Hund.", "Sie ist neu."], [[2, 3], [5, 5]]),
    (["Yes .", "A dog eats when it can ."], ["Ja.", "Einen Hund füttert man, wenn er kann."], [[2, 3], [6, 6]]),
    (["Kim came .", "She sat down at once ."], ["Kim kam.", "Sie setzte sich."], [[0, 0], [3, 3]]),
    (["It rains .", "It pours ."], ["Es regnet.", "Es gießt."], [[0, 0], [3, 3]]),
]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "SELECTION_CHUNK_SENTENCES", 3)  # so that chunks begin within documents
    return write_corpus(
        tmp_path / "c",
        en=[line for english, _, _ in DOCUMENTS for line in english],
        de=[line for _, german, _ in DOCUMENTS for line in german],
        docids="0011223344",
        clusters_jsonl=[{"sentences": list(map(str.split, lines)), "clusters": [each]} for lines, _, each in DOCUMENTS],
    )


@pytest.fixture
def prepare(tmp_path, capsys):
    def prepare(*arguments):
        status = main(["prepare", str(tmp_path / "out"), "-s", "en", "-t", "de", *map(str, arguments)])
        return capsys.readouterr().err if status else PreparedFolder(tmp_path / "out")

    return prepare


@pytest.mark.parametrize(
    "flags, sentences",
    [
        ([], [1, 3, 7]),
        (["--pronouns", "It"], [1, 3]),
        (["--select-own-sentence"], [1, 3, 5, 7]),
        (["--select-max-words", 4], [1, 3]),
        (["--select-gender", "--select-own-sentence"], [1, 5]),
        (["--select-every-pronoun"], [1, 3, 5, 7, 8, 9]),
        (["--select-every-pronoun", "--select-gender", "--select-max-words", 4], [1, 3, 8, 9]),
        (["--select-gender", "--rest", 1], [0, 1, 2, 4, 6, 7, 8, 9]),
    ],
)
def test_the_selection(corpus, prepare, flags, sentences):
    folder = prepare("--train", corpus, "--valid", corpus, "--select", *flags)
    train = folder.split("train")
    assert train.example_sentences.tolist() == sentences
    assert [mention.text for mention in train.window(1).clusters[0]] == ["a lamp", "It"]
    assert len(train) == len(folder.split("valid").example_sentences) == 10


@pytest.mark.parametrize(
    "source, target, flags, expected",
    [
        ("en", "fr", ["--select-gender"], [1, 5]),
        ("en", "fr", ["--select-gender", "--rest", "1"], [0, 1, 2, 4, 5, 6]),
        ("fr", "en", [], [1, 3, 5, 7]),
        ("en", "fi", ["--select-gender"], "knows only en to de or fr, not en to fi"),
        ("fi", "en", [], "no pronouns of the language 'fi'"),
    ],
)
def test_the_selection_knows_french(tmp_path, capsys, source, target, flags, expected):
    things = [
        ("lamp", "une lampe", "Elle"),
        ("dog", "un chien", "Elle"),
        ("bed", "un lit", "Il"),
        ("key", "une clé", "Il"),
    ]
    texts = {
        "en": [line for noun, _, _ in things for line in (f"Take a {noun} .", "It is here .")],
        "fr": [line for _, noun, pronoun in things for line in (f"Prends {noun} .", f"{pronoun} est ici .")],
    }
    texts["fi"] = texts["en"]
    sentences = list(map(str.split, texts[source]))
    clusters = [{"sentences": sentences[n : n + 2], "clusters": [[[1, 2], [4, 4]]]} for n in range(0, 8, 2)]
    corpus = write_corpus(tmp_path / "c", **texts, docids="00112233", clusters_jsonl=clusters)
    out = tmp_path / "out"
    if main(["prepare", str(out), "-s", source, "-t", target, "--train", str(corpus), "--select", *flags]):
        assert str(expected) in capsys.readouterr().err
    else:
        assert PreparedFolder(out).split("train").example_sentences.tolist() == expected


def test_another_selection_replaces_the_split(corpus, prepare):
    sizes = [len(prepare("--train", corpus, *flags).split("train").example_sentences) for flags in ([], ["--select"])]
    assert sizes == [10, 3]


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--rest", 0.5], "need --select"),
        (["--select", "--rest", 2], "from 0 to 1"),
        (["--select", "--rest", "nan"], "from 0 to 1"),
        (["--select", "--rest-translator", "m.pt"], "--rest above 0"),
        (["--mention-vectors"], "need a --resolver"),
        (["--pronouns", "it is"], "single words"),
        (["--prefix", "x"], "needs --pretrained-model"),
    ],
)
def test_faulty_requests(corpus, prepare, flags, message):
    assert message in prepare("--train", corpus, *flags)


def test_a_folder_keeps_its_pronouns(corpus, prepare):
    prepare("--train", corpus, "--pronouns", "it")
    assert prepare("--valid", corpus).split("valid").window(7).clusters == ()
    assert "other --pronouns" in prepare("--test", corpus, "--pronouns", "she")


def test_a_translator_makes_the_targets_of_the_rest(corpus, prepare):
    from tests import translation_kit as kit

    train = prepare("--train", corpus, "--select", "--rest", 1, "--rest-translator", kit.model("plain")).split("train")
    [[own]] = kit.translator("plain", beam=1).translate([["I have a lamp ."]])
    assert own
    assert [train.target_text(0), train.target_text(1)] == [own, "Sie ist alt."]


@pytest.mark.parametrize("pronouns", [[], ["--pronouns", "she", "he"]])
def test_training_and_translation_get_the_same_vectors(tmp_path, prepare, trained, pronouns):
    from fairseq_coref.api.resolver import Resolver
    from tests.encoders import story

    lines = [" ".join(words) for words in story(40, scenes=3).sentences]
    prefix = write_corpus(tmp_path / "story", en=lines, de=lines, docids="0" * len(lines))
    folder = prepare("--train", prefix, "--resolver", trained[0], "--mention-vectors", *pronouns)
    resolver = Resolver.load(trained[0])
    [in_use] = make_windows([Passage(lines)], folder.source_tokenizer, 3, resolver, resolving=folder.resolving)
    stored = list(map(folder.split("train").window, range(len(lines))))
    assert list(map(plain, stored)) == list(map(plain, in_use))
    assert any(window.narrowed(1).clusters for window in stored)
    for window, again in zip(stored, in_use, strict=True):
        for mention in (mention for cluster in window.narrowed(1).clusters for mention in cluster):
            assert window.narrowed(1).vector(mention).shape == (folder.vector_dim,)
            np.testing.assert_allclose(window.narrowed(1).vector(mention), again.narrowed(1).vector(mention), atol=0.01)
    if pronouns:
        assert [bool(window.clusters) for window in stored] == list(
            map(folder.resolving.concerns, Passage(lines).windows(3))
        )


def test_chunks_of_another_rule_for_linking_are_not_reused(corpus, prepare, trained, monkeypatch):
    def fingerprint():
        folder = prepare("--train", corpus, "--resolver", trained[0], "--pronouns", "it")
        return folder.split_summaries["train"]["fingerprint"]

    before = fingerprint()
    monkeypatch.setattr(pipeline, "LEAST_CHANCE", 0.0)
    assert fingerprint() != before


def test_a_converted_set_keeps_the_resolvers_clusters(tmp_path, trained):
    from tests.encoders import story

    lines = [" ".join(words) for words in story(40, scenes=3).sentences]
    examples = [{"source_context": lines[:n], "source": lines[n], "correct": "a", "incorrect": ["b"]} for n in (1, 2)]
    path = f"{write_corpus(tmp_path / 'set', jsonl=examples)}.jsonl"
    flags = ["--convert", str(tmp_path / "resolved.jsonl"), "--resolver", str(trained[0]), "--pronouns", "he", "she"]
    assert main(["contrapro", "--reference", path, *flags]) == 0
    records = list(map(json.loads, (tmp_path / "resolved.jsonl").read_text().splitlines()))
    pronouns = [each["source"][slice(*cluster[-1][1:3])] for each in records for cluster in each["clusters"]]
    assert pronouns
    assert {word.lower() for word in pronouns} <= {"he", "she"}
