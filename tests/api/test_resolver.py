import itertools
import json

import numpy as np
import pytest

import fairseq_coref
from fairseq_coref import InputError, Resolver, Result, make_document, read, score, write
from fairseq_coref.coref.network import SpanRanker
from tests.encoders import clusters_of, story
from tests.launch import ROOT, run

TEXT = "Ana saw Tom. She saw a fox. He left."
CLUSTERS = [["Ana", "She"], ["Tom", "He"]]


@pytest.fixture(scope="module")
def resolver(trained):
    return Resolver.load(trained[0], device="cpu")


def test_a_string_gives_entities_with_offsets_and_scores(resolver):
    result = resolver(" Ana  saw Tom.\r\n\r\nShe saw a fox. He left.\n")
    assert result.clusters == CLUSTERS
    assert result.char_clusters == [[(1, 4), (18, 21)], [(10, 13), (33, 35)]]
    assert result.word_clusters == [[(0, 0), (4, 4)], [(2, 2), (9, 9)]]
    assert [entity.main.text for entity in result.entities] == ["Ana", "Tom"]
    assert all(0 < mention.score <= 1 for mention in result.mentions)
    assert result.replace_pronouns() == " Ana  saw Tom.\r\n\r\nAna saw a fox. Tom left.\n"
    assert json.loads(json.dumps(result.to_dict()))["entities"][1]["mentions"][1]["text"] == "He"


def test_words_sentences_and_documents_give_the_same(resolver):
    document = make_document(TEXT)
    results = [resolver(words=document.words), resolver(words=document.sentences), resolver(document)]
    results += resolver([TEXT, document.words, np.array(document.words), document.sentences, document])
    assert [result.clusters for result in results] == [CLUSTERS] * 8


def test_every_text_of_a_list_gets_the_result_of_its_solo_run(resolver):
    texts = ["", " \n", "Hi", "Hi .", " ".join(story(3, scenes=25).words), "Rain fell.", TEXT]
    results = resolver(texts)
    assert [result.text for result in results] == texts
    assert [result.char_clusters for result in results] == [resolver(text).char_clusters for text in texts]
    assert results[0].entities == [] and results[1].replace_pronouns() == " \n"
    assert resolver([]) == []


def test_an_endless_iterator_is_read_a_batch_at_a_time(resolver):
    numbers = itertools.count()
    results = resolver((TEXT for _ in numbers), max_tokens=40)
    assert [next(results).clusters for _ in range(5)] == [CLUSTERS] * 5
    assert next(numbers) < 12


def test_own_mentions_are_clustered_and_all_kept(resolver):
    by_chars = resolver(TEXT, mentions=[(0, 3), (13, 16), (21, 26)])
    assert [mention.text for mention in by_chars.mentions] == ["Ana", "She", "a fox"]
    assert by_chars.clusters[0][:2] == ["Ana", "She"]
    assert resolver(words=by_chars.words, mentions=[(0, 0), (4, 4), (6, 7)]).clusters == by_chars.clusters
    assert resolver([make_document(TEXT, mentions=[(0, 3)])], given_mentions=True)[0].clusters == [["Ana"]]
    assert resolver(TEXT, mentions=[]).clusters == []


def test_speakers_reach_the_network(resolver, monkeypatch):
    seen, forward = [], SpanRanker.forward
    monkeypatch.setattr(SpanRanker, "forward", lambda *given: seen.append(given[1].word_speaker) or forward(*given))
    result = resolver(turns=[("A", "Ana left."), ("B", "She ran."), ("A", "No")])
    assert seen[0].tolist() == [0, 0, 0, 1, 1, 1, 0]
    assert result.text == "Ana left.\nShe ran.\nNo"


def test_options_reach_the_predictor(resolver):
    assert resolver(TEXT, link_bias=-1000, singletons=False).clusters == []
    book = story(1, scenes=8)
    (apart,) = resolver.resolve([book], window_words=24, link_windows=False)
    (linked,) = resolver.resolve([book], window_words=24)
    assert len(clusters_of(linked)) < len(clusters_of(apart))
    with pytest.raises(TypeError, match=r"'singleton' is no option; there are singletons"):
        resolver(TEXT, singleton=True)


def test_what_would_have_no_effect_is_named(resolver, caplog):
    assert resolver(TEXT, genre="sonnet").clusters == CLUSTERS
    assert "knows no genre 'sonnet'" in caplog.text
    with pytest.raises(TypeError, match="'vectors' is no option"):
        resolver(TEXT, vectors=True)
    with pytest.raises(InputError, match="for texts, call the resolver itself"):
        list(resolver.resolve([TEXT]))


@pytest.mark.parametrize(
    "text, more, message",
    [
        (b"Ana", {}, "expected a text"),
        (3, {}, "expected a text"),
        (["Ana", 3.5], {}, "text 2: a text must be a string"),
        (["Ana", None], {}, "text 2: a text must be a string"),
        (["Ana"], {"speakers": ["A"]}, "for one text"),
        (None, {}, "one of"),
    ],
)
def test_faulty_input_is_named(resolver, text, more, message):
    with pytest.raises(InputError, match=message):
        resolver(text, **more)


@pytest.mark.parametrize("name", ["out.conll", "out.conllu", "out.jsonl"])
def test_reading_writing_and_scoring_agree_with_the_commands(resolver, stories, tmp_path, name, caplog):
    key = stories / "dev.jsonl.gz"
    results = list(resolver(read(key)))
    write(results, tmp_path / name)
    assert "head" not in caplog.text
    assert [Result(each).clusters for each in read(tmp_path / name)] == [result.clusters for result in results]
    printed = json.loads(run("fairseq-coref", "score", key, tmp_path / name, "--json", "--by", "document").stdout)
    assert score(key, results, by="document") == printed
    assert printed["conll"] > 50


def test_scoring_takes_settings_and_single_results(resolver):
    result = resolver(TEXT)
    report = score(result, result, singletons="drop", errors=True)
    assert (report["conll"], report["errors"]["missed_mentions"]) == (100, 0)
    assert "singletons:drop" in report["signature"]
    with pytest.raises(InputError, match="no document"):
        score([], [])
    with pytest.raises(InputError, match="expected results or documents"):
        score(result, [TEXT])


def test_every_public_name_exists_and_is_typed():
    assert {"Resolver", "Translator", "read", "InputError"} <= set(fairseq_coref.__all__)
    for name in fairseq_coref.__all__:
        assert getattr(fairseq_coref, name).__name__ == name
    assert (ROOT / "fairseq_coref" / "py.typed").is_file()
