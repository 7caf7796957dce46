import csv
import json
from dataclasses import replace

import pytest

from fairseq_coref import Document, InputError, Result, join_documents, list_entities, make_document, read, write
from fairseq_coref.api.entities import FORMATS
from fairseq_coref.documents import Entity, Mention
from tests.encoders import clusters_of, document


def annotated(text, *clusters):
    entities = [Entity([Mention.span(*span) for span in cluster]) for cluster in clusters]
    return text.with_entities(entities)


def test_a_row_counts_names_and_pronouns():
    text = make_document("A fox ran.\r\nIt saw the cook, Ana\nRuiz. ANA's hat fell. She, Ana, hid her hat.")
    (ana, fox) = list_entities(
        annotated(text, [(0, 1), (4, 4)], [(6, 7), (9, 10), (12, 13), (17, 17), (19, 19), (22, 22)])
    )
    assert (ana.name.lower(), ana.mentions, ana.entity, str(ana.first)) == ("ana", 6, 1, "line 2")
    assert list(ana.other_names.items()) == [("Ana Ruiz", 1), ("the cook", 1)]
    assert ana.pronouns == {"she": 1, "her": 1}
    assert (fox.name, fox.other_names, fox.pronouns, fox.first.line) == ("A fox", {}, {"it": 1}, 1)


@pytest.mark.parametrize("name", ["McDonald's", "Section 4(b)", "Bo Lee, Jr."])
def test_a_name_is_not_cut_short(name):
    text = make_document(f"{name} said that it won.", language="en")
    last = len(text.words) - 1
    assert [row.name for row in list_entities(annotated(text, [(0, last - 5), (last - 2, last - 2)]))] == [name]


def test_a_speaker_names_their_i():
    text = make_document("Ana: I lost my hat.\nTom: I found it.", transcript=True)
    rows = list_entities(annotated(text, [(0, 0), (2, 2)], [(2, 3), (7, 7)]))
    assert [(row.name, row.pronouns) for row in rows] == [("Ana", {"I": 1, "my": 1}), ("my hat", {"it": 1})]


def test_in_a_corpus_the_place_is_the_document_and_the_sentence(tmp_path):
    parts = [document(["Rain fell ."], name="a"), document(["Rain fell .", "Ana hid her hat"], [[(3, 3), (5, 5)]])]
    write(parts, tmp_path / "corpus.jsonl")
    joined = join_documents(read(tmp_path / "corpus.jsonl"))
    assert (clusters_of(joined), joined.sentence_starts) == ([[(6, 6), (8, 8)]], [0, 3, 6])
    assert str(list_entities(joined)[0].first) == f"{tmp_path}/corpus.jsonl:2, sentence 2"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("ch1 ch10 ch2", "ch1 ch2 ch10"),
        ("preface ch10 ch1 ch2 end", "preface ch1 ch2 ch10 end"),
        ("ch2 ch1 ch10", "ch2 ch1 ch10"),
        ("b a", "b a"),
    ],
)
def test_chapters_go_by_their_numbers_unless_someone_ordered_them(given, expected, tmp_path):
    for name in given.split():
        (tmp_path / f"{name}.txt").write_text(name)
    joined = join_documents(each for name in given.split() for each in read(tmp_path / f"{name}.txt"))
    assert joined.words == [joined.text[start:end] for start, end in joined.char_spans] == expected.split()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "a;=1", 'a;"=1', "\t=1", "a\n=1", "\x1b[2J"])
def test_users_text_stays_text(name):
    (row,) = list_entities(document(["Ana hid her hat"], [[(0, 0), (2, 2)]]))
    rows = [replace(row, document=name, name=name, other_names={name: 1})]
    lines = list(FORMATS["csv"](rows))
    for delimiter in ",;":
        _, cells = csv.reader("\n".join(lines).splitlines(), delimiter=delimiter)
        assert not [cell for cell in cells if cell.strip(' "').startswith(tuple("=+-@\t"))]
    assert all(line.isprintable() for line in "\n".join(FORMATS["table"](rows)).split("\n"))
    assert json.loads("".join(FORMATS["json"](rows)))[0]["name"] == name


def test_a_text_is_no_result():
    with pytest.raises(InputError, match="expected a resolver's results"):
        list_entities("Ana hid her hat.")


@pytest.mark.parametrize(
    ("language", "text", "name", "pronouns"),
    [
        ("es", "su hermana dijo que le dio su", "su hermana", {"le": 1, "su": 1}),
        ("ru", "старший брат сказал что ему дали его", "старший брат", {"ему": 1, "его": 1}),
    ],
)
def test_clitics_and_possessives_are_no_names(language, text, name, pronouns):
    mentions = [Mention.span(0, 1), Mention.span(4, 4), Mention.span(6, 6)]
    (row,) = list_entities(Result(Document("a", text.split(), [0], [Entity(mentions)], language=language)))
    assert (row.name, row.other_names, row.pronouns) == (name, {}, pronouns)
