import json

import pytest

from fairseq_coref import Document, Result, make_document
from fairseq_coref.documents import Entity, Mention
from tests.annotated import annotated


@pytest.mark.parametrize(
    "marked, main",
    [
        ("[She]1 was [a doctor]1, [Ana Lee]1. I met [Ana]1.", "Ana Lee"),
        ("[It]1 was [a fox]1. [The fox]1 ran.", "a fox"),
        ("[It]1 met. [The WHO]1 agreed.", "The WHO"),
        ("[They]1 met. [US officials]1 agreed.", "US officials"),
        ("[The country]1 voted. I like the [US]1.", "US"),
        ("[The judge]1 came. I met [Lena Ortiz, 54]1.", "Lena Ortiz, 54"),
        ("[The Beatles]1 met. [The band]1 played. [The band]1 split.", "The Beatles"),
        ("[The President]1 came. [The President]1 sat. I met [Lee]1.", "Lee"),
        ("[eBay]1 grew. [The firm]1 bought. [The firm]1 sold.", "eBay"),
        ("WE FOUND [THE CAR]1 AND TOWED [IT]1 AWAY.", "THE CAR"),
        ("I like [Warsaw, the capital]1, and [Warsaw's]1 zoo, and [Warsaw's]1 park.", "Warsaw, the capital"),
        ("[I]1 lost [my]1 key.", "I"),
        ("[Die Ärztin]1 kam. [Sie]1 heißt [Anna]1.", "Anna"),
        ("[Il]1 est là, [le chien]1.", "le chien"),
    ],
)
def test_main_mention(marked, main):
    assert annotated(marked).entities[0].main.text == main


def test_offsets_in_every_unit():
    result = annotated("[Dr. Öz]1 (1901--77) left.\n\n\n[[His]1 dog]2 wept for [him]1.")
    assert result.clusters == [["Dr. Öz", "His", "him"], ["His dog"]]
    assert [(m.text, m.entity, m.sentence) for m in result.mentions[:3]] == [
        ("Dr. Öz", 0, 0),
        ("His dog", 1, 1),
        ("His", 0, 1),
    ]
    assert [[result.text[start:end] for start, end in each] for each in result.char_clusters] == result.clusters
    assert [[" ".join(result.words[a : b + 1]) for a, b in each] for each in result.word_clusters] == result.clusters
    assert json.loads(json.dumps(result.to_dict()))["entities"][0]["main"]["end_char"] == 6
    assert Result(make_document("Hi.", name="letter 7")).to_dict()["id"] == "letter 7"


def test_a_zero_has_no_text_and_is_never_the_main_mention():
    entities = [Entity([Mention.span(0, 0), Mention.span(2, 2), Mention.span(4, 4)])]
    result = Result(Document("d", ["_", "Llegó", "Ana", "y", "ella"], [0], entities, empty_words=frozenset({0})))
    assert (result.text, result.clusters) == ("Llegó Ana y ella", [["", "Ana", "ella"]])
    assert result.replace_pronouns() == "Llegó Ana y Ana"


def test_a_result_shows_itself(monkeypatch):
    result = annotated("[<b>]1 saw [it]1.")
    assert "[it]1" in str(result) and "\x1b" not in str(result)
    assert "&lt;b&gt;" in result._repr_html_().replace("</span>", "")
    assert repr(result) == "<Result '<b> saw it.': 1 entities>"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[" in str(result)


def test_a_mention_has_its_speaker():
    call = make_document("Tom calls\nAna: Hi Tom", transcript=True, mentions=[(0, 3), (18, 21)])
    assert [(each.text, each.speaker) for each in Result(call).mentions] == [("Tom", None), ("Tom", "Ana")]
    assert Result(make_document("Tom", mentions=[(0, 3)])).mentions[0].speaker is None
