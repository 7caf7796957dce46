import json
import re

import pytest
import udapi

from fairseq_coref.documents import Entity, Mention, document_from_text
from fairseq_coref.documents.zeros import Zero, add_zeros, read_zeros, without_empty_nodes
from fairseq_coref.errors import FormatError
from tests.documents.samples import CONLL, CONLLU, JSONL, clusters, entities, read, sentence, udapi_mentions, write
from tests.with_zeros import predicted

BLIND = """\
# newdoc id = carta
# global.Entity = eid-etype-head-other
# sent_id = s1
# text = Dámelo ya
1-3	Dámelo	_	_	_	_	_	_	_	_
1	Da	dar	VERB	_	_	0	root	0:root	_
2	me	yo	PRON	_	_	1	iobj	1:iobj	Gloss=me
3	lo	él	PRON	_	_	1	obj	1:obj	_
4	ya	ya	ADV	_	_	1	advmod	1:advmod	_

# sent_id = s2
# text = Vino del mar.
1	Vino	venir	VERB	_	_	0	root	0:root	_
2-3	del	_	_	_	_	_	_	_	_
2	de	de	ADP	_	_	4	case	4:case	_
3	el	el	DET	_	_	4	det	4:det	_
4	mar	mar	NOUN	_	_	1	obl	1:obl	SpaceAfter=No
5	.	.	PUNCT	_	_	1	punct	1:punct	_

"""
RECORD = {
    "doc_key": "d",
    "sentences": [["Ana", "y", "Eva", "Ruiz", "."], ["Saludó", "."]],
    "speakers": [["-"] * 5, ["-"] * 2],
    "clusters": [[[3, 3]]],
    "text": "Ana y Eva Ruiz. Saludó.",
    "char_clusters": [[[10, 14]]],
    "zeros": [{"entity": 0, "word": 5, "char": 16, "parent": 5, "relation": "nsubj"}],
    "discontinuous_mentions": [
        {"entity": 0, "mention": 0, "parts": [[0, 0], [3, 3]], "char_parts": [[0, 3], [10, 14]]}
    ],
}


def essence(document):
    mentions = sorted(entity.mentions for entity in document.entities)
    return document.sentences, read_zeros(document), mentions


def test_empty_nodes_go_between_the_original_lines_of_conllu(tmp_path, caplog):
    zeros = [Zero(0, "nsubj", 0), Zero(0, "obj", 1), Zero(0, "obl", 4), Zero(4, "nsubj", 4), Zero(4, "obj", 5)]
    added, _, words = add_zeros(*read(tmp_path, BLIND), zeros)
    written = write(tmp_path, [added.with_entities(entities([(words[0],) * 2, (words[3],) * 2]))], "conllu")
    ids = "0.1 1-3 1 1.1 2 3 4 4.1 0.1 1 1.1 2-3 2 3 4 5"
    assert re.findall(r"(?m)^\d\S*", written) == ids.split()
    assert "\n0.1\t_\t_\t_\t_\t_\t_\t_\t1:nsubj\tEntity=(e1--1)\n1-3\t" in written
    assert re.sub(r"(?m)^\d\.\d\t.*\n", "", written) == BLIND and not caplog.text
    nodes = [node for tree in udapi.Document(str(tmp_path / "output.conllu")).trees for node in tree.empty_nodes]
    assert [(str(node.ord), node.deps[0]["parent"].form, node.deps[0]["deprel"]) for node in nodes] == [
        ("0.1", "Da", "nsubj"),
        ("1.1", "Da", "obj"),
        ("4.1", "Da", "obl"),
        ("0.1", "Vino", "nsubj"),
        ("1.1", "Vino", "obj"),
    ]


def test_zeros_leave_the_spaces_of_raw_text_as_they_are(tmp_path):
    zeros = [Zero(0, "obj", 1), Zero(3, "nsubj", 2), Zero(3, "nsubj", 3), Zero(3, "obj", 4)]
    added, _, _ = add_zeros(document_from_text("Entró. ¿Saludó hoy?", language="es"), zeros)
    written = write(tmp_path, [added], "conllu")
    assert re.findall("# text = (.*)", written) == ["Entró.", "¿Saludó hoy?"]
    assert re.findall(r"(?m)^\S+\t(\S+).*SpaceAfter=No", written) == ["Entró", "¿", "hoy"]


def test_a_zero_keeps_its_parent_where_conllu_joins_sentences(tmp_path):
    added, _, _ = add_zeros(document_from_text("Entró Ana. Luego saludó."), [Zero(4, "nsubj", 4)])
    (again,) = read(tmp_path, write(tmp_path, [added.with_entities(entities([(1, 3)]))], "conllu"))
    assert again.sentence_starts == [0] and read_zeros(again) == {4: Zero(5, "nsubj", 4)}


def test_without_its_empty_nodes_conllu_names_none_as_a_parent(tmp_path):
    key = CONLLU.replace("3:cc", "0.1:cc").replace("1:conj", "0.1:conj|1:conj")
    written = write(tmp_path, [without_empty_nodes(read(tmp_path, key)[0].with_entities([]))], "conllu")
    expected = re.sub(r"(Entity|Bridge)=[^|\n]*\|?", "", re.sub(r"0\.1\t.*\n", "", CONLLU)).replace("\t\n", "\t_\n")
    assert written == expected


def test_conll_drops_zeros_and_keeps_its_columns(tmp_path, caplog):
    added, _, (zero,) = add_zeros(*read(tmp_path, CONLL), [Zero(4, "nsubj", 4)])
    added.entities[0].mentions.append(Mention.span(zero, zero))
    assert write(tmp_path, [added], "conll").replace("(4)|(7", "(7|(4)") == CONLL
    assert "zero mentions dropped: 1" in caplog.text
    assert "\n1\tSell\tsell\t_\tVB\t" in write(tmp_path, [added], "conllu")


@pytest.mark.parametrize("format", ["conllu", "jsonl"])
@pytest.mark.parametrize("source", [BLIND, CONLL, JSONL, "¿Vino Ana, o no?\nDijo que  sí. Se fue (ayer)."])
def test_predictions_are_read_back_from_any_input(tmp_path, source, format):
    (document,) = read(tmp_path, source, accept_raw_text=True)
    for seed in range(15):
        found = predicted(document, seed)
        written = write(tmp_path, [found], format)
        (again,) = read(tmp_path, written)
        assert essence(again) == essence(found)
        assert write(tmp_path, [again], format) == written
        if format == "conllu":
            spelled = [[" ".join(found.words[w] for w in m.word_indices) for m in e.mentions] for e in found.entities]
            theirs = udapi_mentions(tmp_path / "output.conllu")
            assert sorted(sorted(words for words, _ in each) for each in theirs) == sorted(map(sorted, spelled))
        else:
            assert json.loads(written)["sentences"] == document.sentences and all(json.loads(written)["clusters"])
            assert json.loads(written).get("url") == ({"page": 3} if source == JSONL else None)


def test_the_fields_of_json_lines(tmp_path, caplog):
    (document,) = read(tmp_path, json.dumps(RECORD))
    assert document.entities == [Entity([Mention(((0, 0), (3, 3))), Mention.span(5, 5)])]
    assert document.sentences[1] == ["_", "Saludó", "."] and read_zeros(document) == {5: Zero(6, "nsubj", 5)}
    assert json.loads(write(tmp_path, [document], "jsonl")) == RECORD and not caplog.text
    replaced = without_empty_nodes(document).with_entities(entities([(0, 0), (2, 2)]))
    assert set(RECORD) - set(json.loads(write(tmp_path, [replaced], "jsonl"))) == {"zeros", "discontinuous_mentions"}


def test_the_fields_go_with_clusters_alone_and_spare_a_user_s_own(tmp_path, caplog):
    (other,) = read(tmp_path, json.dumps(RECORD | {"mine": [[[0, 0], [2, 2]]]}), clusters_field="mine")
    assert clusters(other) == [[(0, 0), (2, 2)]] and not other.empty_words
    assert "zeros" not in json.loads(write(tmp_path, [other], "jsonl")) and "'zeros' dropped" in caplog.text
    (own,) = read(tmp_path, json.dumps(RECORD | {"zeros": [0, 0]}))
    written = write(tmp_path, [add_zeros(own, [Zero(5, "obj", 6)])[0]], "jsonl")
    assert json.loads(written)["zeros"] == [0, 0] and "fairseq_coref_zeros" in written
    assert read_zeros(*read(tmp_path, written)) == {6: Zero(5, "obj", 6)}


def test_mentions_that_share_a_part_stay_apart_in_json_lines(tmp_path):
    red, old = (Mention(((word, word), (4, 4)), head_word=4) for word in (0, 1))
    found = sentence("red old or new cars").with_entities([Entity([red, Mention.span(4, 4)]), Entity([old])])
    written = write(tmp_path, [found], "jsonl")
    assert json.loads(written)["clusters"] == [[[4, 4], [4, 4]], [[4, 4]]]
    assert read(tmp_path, written) == [found]


def test_conllu_keeps_its_zeros_and_parts_in_json_lines(tmp_path):
    (key,) = read(tmp_path, CONLLU)
    assert essence(*read(tmp_path, write(tmp_path, [key], "jsonl"))) == essence(key)
    (ellipsis,) = read(tmp_path, CONLLU.replace("Entity=(e1-person-1)", "_"))
    assert "zeros" not in json.loads(write(tmp_path, [ellipsis], "jsonl"))


@pytest.mark.parametrize(
    "field, change, message",
    [
        ("zeros", {"word": 2}, "'word' must be a number from 5 to 7; found 2"),
        ("zeros", {"parent": 7}, "'parent' must be a number from 0 to 6; found 7"),
        ("zeros", {"entity": "0"}, "'entity' must be a number from 0 to 1; found '0'"),
        ("zeros", {"relation": "a\tb"}, "'relation' must be a name"),
        ("discontinuous_mentions", {"mention": 1}, "'mention' must be a number from 0 to 0; found 1"),
        ("discontinuous_mentions", {"parts": [[0, 0], [2, 2]]}, r"lacks the part \[3, 3\]"),
        ("discontinuous_mentions", {"parts": [[3, 3], [8, 9]]}, "the highest offset here is 6"),
    ],
)
def test_faulty_entries_are_named(tmp_path, field, change, message):
    with pytest.raises(FormatError, match=f"input:1: .*{message}"):
        read(tmp_path, json.dumps(RECORD | {field: [RECORD[field][0] | change]}))
