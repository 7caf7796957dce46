import re

import pytest

from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.errors import FormatError
from tests.documents.samples import CONLL, CONLLU, clusters, entities, read, udapi_mentions, write

PLAIN = re.sub(r"# global.*\n", "", re.sub(r"\t[^\t]*Entity=.*", "\t_", CONLLU))
GUM_STYLE = """\
# newdoc id = GUM_news_a
# global.Entity = GRP-etype-infstat
1	The	the	DET	_	_	2	det	_	Entity=(1-animal-new
2	fox	fox	NOUN	_	_	0	root	_	Entity=1)|XML=<hi rend="a b">

"""


def without_entities(text):
    return re.sub(r"(Entity|Bridge)=[^|\n]*\|?", "", text).replace("\t\n", "\t_\n")


def test_corefud(tmp_path):
    (document,) = read(tmp_path, CONLLU)
    assert (document.name, document.genre) == ("cuento", "fiction")
    assert document.sentences == [["_", "Llegó", "y", "vea", "lo"], ["Un", "perro", "le", "ladró", ",", "enorme"]]
    assert document.speakers == ["Inés"] * 5 + ["-"] * 6
    (zero, _), (_, dog) = (entity.mentions for entity in document.entities)
    assert document.is_zero(zero) and document.empty_nodes[0].dependencies == (("1", "nsubj"),)
    assert (dog.word_ranges, dog.head_word) == (((5, 6), (10, 10)), 6)


@pytest.mark.parametrize("content", [CONLLU, PLAIN, PLAIN.partition("\n")[2], GUM_STYLE * 2])
def test_read_then_write_changes_nothing(tmp_path, content):
    assert write(tmp_path, read(tmp_path, content), "conllu") == content


def test_the_same_entities_are_spelled_the_same_way_again(tmp_path):
    (document,) = read(tmp_path, CONLLU)
    assert write(tmp_path, [document.with_entities(list(document.entities))], "conllu") == CONLLU


def test_predictions_get_heads_and_leave_the_rest(tmp_path, caplog):
    (document,) = read(tmp_path, CONLLU)
    written = write(tmp_path, [document.with_entities(entities([(0, 0), (5, 6)], [(9, 10), (2, 4)]))], "conllu")
    assert without_entities(written) == without_entities(CONLLU)
    assert udapi_mentions(tmp_path / "output.conllu") == [
        [(", enorme", "enorme"), ("y vea lo", "vea")],
        [("Un perro", "perro"), ("_", "_")],
    ]
    assert "Bridge and SplitAnte links dropped with the entities that they name: 1" in caplog.text


@pytest.mark.parametrize("content", [PLAIN, PLAIN.partition("\n")[2], GUM_STYLE])
def test_predictions_bring_a_layout_with_heads(tmp_path, content):
    (document,) = read(tmp_path, content)
    written = write(tmp_path, [document.with_entities([]), document.with_entities(entities([(0, 1)]))], "conllu")
    assert set(re.findall("global.Entity = (.*)", written)) == {"eid-etype-head-other"}
    assert udapi_mentions(tmp_path / "output.conllu") == [[(" ".join(document.words[:2]), document.words[1])]]


def test_documents_of_different_files_share_a_layout_but_no_ids(tmp_path, caplog):
    documents = [each for content in [PLAIN, CONLLU, GUM_STYLE, CONLLU, CONLL] for each in read(tmp_path, content)]
    again = read(tmp_path, write(tmp_path, documents, "conllu"))
    assert list(map(clusters, again)) == list(map(clusters, documents))
    assert len(udapi_mentions(tmp_path / "output.conllu")) == 7
    assert "attributes of mentions dropped: 1" in caplog.text


def test_a_later_document_alone_gets_the_declaration(tmp_path):
    documents = read(tmp_path, GUM_STYLE + GUM_STYLE.replace("# global.Entity = GRP-etype-infstat\n", ""))
    assert write(tmp_path, documents[1:], "conllu") == GUM_STYLE


def test_a_mention_across_sentences_joins_them_unless_they_have_trees(tmp_path, caplog):
    joined = Document("doc", list("abcd"), [0, 2, 3], entities([(1, 2)]), speakers=["A|B", "A|B", "C = D", "-"])
    (again,) = read(tmp_path, write(tmp_path, [joined], "conllu"))
    assert (again.sentence_starts, clusters(again), again.speakers) == ([0, 3], [[(1, 2)]], joined.speakers)
    assert "sentence breaks dropped, since CorefUD lets no mention cross one: 1" in caplog.text
    cut = read(tmp_path, CONLLU)[0].with_entities([Entity([Mention.span(4, 6, head_word=6)])])
    assert clusters(*read(tmp_path, write(tmp_path, [cut], "conllu"))) == [[(5, 6)]]
    assert "mentions cut at a sentence end, which CorefUD does not let them cross: 1" in caplog.text


def test_conll_says_what_it_drops(tmp_path, caplog):
    (again,) = read(tmp_path, write(tmp_path, read(tmp_path, CONLLU), "conll"))
    assert again.words == ["Llegó", "y", "vea", "lo", "Un", "perro", "le", "ladró", ",", "enorme"]
    assert clusters(again) == [[(3, 3), (4, 5)], [(6, 6)]]
    for loss in ["zero mentions dropped: 1", "empty nodes dropped: 1", "with the head: 1", "DEPREL (10)"]:
        assert loss in caplog.text


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("Entity=e4[1/2])", "_", r"input:21: e4\[2/2\] continues a discontinuous mention that lacks the part before"),
        ("Entity=(e4[2/2]-animal-2)", "_", r"input:16: .* its part e4\[2/2\] never comes; --skip-faulty-brackets"),
        ("(e1-person-1)", "(e1-person-1", "input:7: a mention of entity e1 opens here and is never closed"),
        ("(e1-person-1)", "e1)", "input:7: a mention of entity e1 was never opened"),
        ("(e1-person-1)", "(e1-person-2)", "input:7: the head '2' is not the position of a word in its mention"),
        ("(e1-person-1)", "e1", "input:7: expected brackets"),
        ("\tCCONJ", "", "input:9: expected 10 columns, found 9"),
        ("2\ty", "5\ty", "input:9: expected the word id 2, found '5'"),
        ("eid-etype", "etype", "input:2: global.Entity must name a field eid or GRP"),
        ("Gloss=it", "ClusterId=c1", "input:12: ClusterId= is the notation of CorefUD 0.x"),
    ],
)
def test_faults_are_named(tmp_path, old, new, message):
    with pytest.raises(FormatError, match=message):
        read(tmp_path, CONLLU.replace(old, new), accept_raw_text=True)


def test_faulty_brackets_can_be_skipped(tmp_path, caplog):
    documents = read(tmp_path, CONLLU.replace("(e1-person-1)", "e1)"), skip_faulty_brackets=True)
    assert "skipped 1 faulty bracket (line 7)" in caplog.text
    assert read(tmp_path, write(tmp_path, documents, "conllu")) == documents


def row(misc):
    return f"1\tMia\t_\t_\t_\t_\t0\t_\t_\t{misc}\n"


@pytest.mark.parametrize("header", ["# newdoc b", "#newdoc id: b", "# newdoc  id=b", "# newdoc_id = b"])
def test_newdoc_as_people_type_it(tmp_path, header):
    content = f"# newdoc id = a\n{row('_')}\n# newdoc_title = c\n{row('_')}\n{header}\n{row('_')}"
    assert [document.name for document in read(tmp_path, content)] == ["a", "b"]


def test_spaces_between_the_items_of_misc(tmp_path):
    (document,) = read(tmp_path, row("Gloss=x | Entity=(e1)"))
    assert len(document.entities) == 1
    assert "Entity=(" not in write(tmp_path, [document.with_entities([])], "conllu")


@pytest.mark.parametrize(
    "misc, message",
    [
        ("(1)", "stands outside Entity="),
        ("Entity=(e1-x-1)|(e2-x-1)", "stands outside Entity="),
        ("Entity=(person-1)", "needs its layout declared"),
    ],
)
def test_brackets_that_would_be_lost_or_misread_are_refused(tmp_path, misc, message):
    with pytest.raises(FormatError, match=f"input:2: .*{message}"):
        read(tmp_path, f"# sent_id = 1\n{row(misc)}")
