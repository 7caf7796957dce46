import json

import pytest

from fairseq_coref.documents import Document, Entity, Mention, document_from_text, write_documents
from fairseq_coref.errors import FormatError, InputError
from tests.documents.samples import entities
from tests.documents.tools.kit import CHAINS, chained, fill, load, spelled, tsv

NAMES = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value"
REFERENTS = [
    "#T_SP=webanno.custom.Referent|entity|identity",
    "#T_RL=webanno.custom.Coref|type|BT_webanno.custom.Referent",
]
LINKED = """
#Text=Her dog bit her , its tail up
1-1 0-3 Her animal[1]|person[2] Mia[2] ana|bridge:part|ana 1-4[0_2]|1-6[3_1]|1-6[4_1]
1-2 4-7 dog animal[1] _ _ _
1-3 8-11 bit _ _ _ _
1-4 12-15 her person Mia _ _
1-5 16-17 , _ _ _ _
1-6 18-21 its object[3]|animal[4] _ _ _
1-7 22-26 tail object[3] _ _ _
1-8 27-29 up _ _ _ _
"""


def read(folder, content, **options):
    (document,) = load(fill(folder, {"story.tsv": content}) / "story.tsv", **options)
    return document


def test_chains_with_stacks_emoji_parts_of_tokens_and_zeros(tmp_path):
    body = r"""
#Sentence.id=s1
#Text=🦊 Ana\r
#Text=vio su casa.
1-1 0-2 🦊 _ _ _ _
1-2 3-6 Ana * PER anaphoric->1-1 nam[1]
1-3 8-11 vio _ _ _ _
1-4 12-14 su _ _ *->2-1|*->1-2 *[2]|*[1]
1-5 15-19 casa _ _ *->2-1 *[2]
1-6 19-20 . _ _ _ _

#Text=Véala.
2-1 22-27 Véala _ _ _ _
2-1.1 25-27 la _ _ *->2-2 *[2]
2-1.2 22-22  _ _ *->1-3 *[1]
2-2 27-28 . _ _ _ _
"""
    document = read(tmp_path, tsv([NAMES, CHAINS], body))
    assert document.name == "story"
    assert document.text == "🦊 Ana\r\nvio su casa.\n\nVéala."
    assert document.sentences == [["🦊", "Ana", "vio", "su", "casa", "."], ["_", "Véa", "la", "."]]
    assert spelled(document) == [["Ana", "su", "∅"], ["su casa", "la"]]


def test_the_columns_of_a_chain_come_in_either_order(tmp_path):
    header = "#T_CH=webanno.custom.SimpleLink|referenceType|referenceRelation"
    body = "#Text=a b c\n1-1 0-1 a x[1] coref->1-1\n1-2 2-3 b x[1] bridging->1-2\n1-3 4-5 c x[1] *->1-3"
    assert spelled(read(tmp_path, tsv([header], body, "3.1"))) == [["a", "b"], ["c"]]


def test_relations_join_spans_but_bridging_does_not(tmp_path, caplog):
    assert spelled(read(tmp_path, tsv(REFERENTS, LINKED, "3.2"))) == [["Her", "her"], ["Her dog", "its"], ["its tail"]]
    assert not caplog.text


@pytest.mark.parametrize(
    "linked_by, expected",
    [
        ("bridge:part", [["Her"], ["Her dog", "its tail"], ["her"], ["its"]]),
        ("Coref", [["Her", "her"], ["Her dog", "its", "its tail"]]),
        ("identity", [["Her", "her"], ["Her dog"], ["its"], ["its tail"]]),
    ],
)
def test_the_user_names_a_label_a_layer_or_a_feature(tmp_path, linked_by, expected):
    assert spelled(read(tmp_path, tsv(REFERENTS, LINKED), linked_by=(linked_by,))) == expected


@pytest.mark.parametrize(
    "layers, cells, expected, warning",
    [
        (["#T_SP=custom.Span|", "#T_RL=custom.Relation|label|BT_custom.Span"], ["* _ _", "* * 1-1"], [["a", "b"]], ""),
        (["#T_SP=custom.Span|", "#T_RL=custom.Link|BT_custom.Span"], ["* _", "* 1-1"], [["a"], ["b"]], "1 ('Link')"),
        (["#T_SP=webanno.custom.Markable|"], ["*", "_"], [["a"]], ""),
        (["#T_RL=custom.Coref|BT_segmentation.type.Token"], ["_", "1-1"], [["a", "b"]], ""),
        (["#T_SP=pos.POS|PosValue", "#T_RL=x.Dependency|type|BT_pos.POS"], ["N _ _", "N appos 1-1"], [], "('POS')"),
        ([], ["", ""], [], ""),
    ],
)
def test_which_layers_hold_coreference(tmp_path, caplog, layers, cells, expected, warning):
    assert spelled(read(tmp_path, tsv(layers, "#Text=a b\n1-1 0-1 a {}\n1-2 2-3 b {}".format(*cells)))) == expected
    assert warning in caplog.text
    assert bool(warning) == bool(caplog.text)


@pytest.mark.parametrize(
    "version, text, rows",
    [
        ("3.3", r"a_b \\n \t é->", r"1-1 0-3 a_b|1-2 4-6 \n|1-3 9-12 é->"),
        ("3.2", r"a_b \\n \t é->", r"1-1 0-3 a\_b|1-2 4-6 \\n|1-3 9-12 é\->"),
        ("3.1", r"a_b \\n \t \u00E9->", r"1-1 0-3 a\_b|1-2 4-6 \\n|1-3 9-12 é\->"),
    ],
)
def test_escapes_of_each_version(tmp_path, version, text, rows):
    document = read(tmp_path, tsv([], f"#Text={text}\n" + rows.replace("|", "\n"), version))
    assert (document.text, document.words) == ("a_b \\n \t é->", ["a_b", "\\n", "é->"])


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("TSV 3.3", "TSV 2", ":1: is version '2'"),
        ("saw\t_\t_", "saw\t_", ":7: has 1 columns of annotation, but the header declares 2"),
        ("4-7\tsaw", "4-7\tmet", ":7: the token 'met' is not in"),
        ("1-2\t4-7\t", "1-2 4-7 ", ":7: expected a token's number"),
        ("*->1-2", "*", ":8: expected a link"),
        ("#Text=Mia saw herself\n", "", ":5: expected '#Text='"),
        ("1-2\t4-7\tsaw", "1-1.1\t2-7\tsaw", ":7: 1-1.1 does not lie within its token"),
        ("1-1\t0-3", "1-1\t999999999-3", ":6: the text is longer than"),
        ("*->1-2\t*[1]\t\n", "*->1-2\t*[1]\n\n#Text=She", ":10: the last sentence has no tokens"),
    ],
)
def test_faults_have_their_line(tmp_path, old, new, message):
    with pytest.raises(FormatError, match=message):
        read(tmp_path, chained("Mia").replace(old, new))


def test_a_relation_to_nothing_is_refused(tmp_path):
    with pytest.raises(FormatError, match=r":7: a relation links the span \[9\] at 1-6"):
        read(tmp_path, tsv(REFERENTS, LINKED.replace("[4_1]", "[9_1]")))


def test_we_write_what_inception_exports(tmp_path):
    document = Document("x", ["🦊", "a\\b", "_", "ran"], [0, 2], entities([(0, 1), (2, 2)], [(1, 1)]), empty_words={2})
    write_documents([document], tmp_path / "x.tsv")
    body = r"""
#Text=🦊 a\\b
1-1 0-2 🦊 *->1-1 *[1]
1-2 3-6 a\b *->1-1|*->2-1 *[1]|*[2]

#Text=ran
2-1 7-10 ran _ _
2-1.1 7-7  *->1-2 *[1]
"""
    assert (tmp_path / "x.tsv").read_text("utf-8") == tsv([CHAINS], body)


def test_a_speakers_name_stays_in_the_text(tmp_path):
    path = fill(tmp_path, {"talk.txt": "Ana: I left.\nTom: You did?"}) / "talk.txt"
    write_documents(load(path, format="text", transcript=True), tmp_path / "talk.tsv")
    assert load(tmp_path / "talk.tsv")[0].text == "Ana: I left.\nTom: You did?"


def test_other_layers_stay_unless_the_entities_change(tmp_path, caplog):
    content = tsv([NAMES, CHAINS], "#Text=Mia ran\n1-1 0-3 Mia * PER *->1-1 *[1]\n1-2 4-7 ran _ _ _ _")
    document = read(tmp_path, content)
    write_documents([document], tmp_path / "same.tsv")
    assert (tmp_path / "same.tsv").read_text("utf-8") == content
    assert not caplog.text
    write_documents([document.with_entities([Entity([Mention.span(1, 1)])])], tmp_path / "new.tsv")
    assert spelled(*load(tmp_path / "new.tsv")) == [["ran"]]
    assert "spans of the layer NamedEntity dropped: 1" in caplog.text


def test_one_file_holds_one_document(tmp_path):
    with pytest.raises(InputError, match=r"only one document; for several, name a folder such as corpus\.webanno"):
        write_documents([document_from_text("Hi", language="en")] * 2, tmp_path / "two.tsv")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def project(tmp_path):
    """Only what people have corrected has the link."""
    states = {("one.txt", "anna"): "FINISHED", ("two.tsv", "anna"): "FINISHED", ("two.tsv", "admin"): "IN_PROGRESS"}
    description = {
        "source_documents": [{"name": "one.txt", "state": "CURATION_FINISHED", "text": ""}],
        "annotation_documents": [
            {"name": name, "user": user, "state": state} for (name, user), state in states.items()
        ],
    }
    files = {
        "exportedproject.json": json.dumps(description),
        "source/one.txt": "Ana saw herself",
        "source/two.tsv": chained("Mia", links=False),
        "annotation_ser/one.txt/anna.ser": b"\xac\xed\0",
        "annotation/one.txt/INITIAL_CAS.tsv": chained("Ana", links=False),
        "annotation/one.txt/anna.tsv": chained("Ana", links=False),
        "annotation/one.txt/ben.tsv": chained("Ana"),
        "curation/one.txt/CURATION_USER.tsv": chained("Ana"),
        "annotation/two.tsv/INITIAL_CAS.tsv": chained("Mia", links=False),
        "annotation/two.tsv/admin.tsv": chained("Mia", links=False),
        "annotation/two.tsv/anna.tsv": chained("Mia"),
        "annotation/three.txt/INITIAL_CAS.tsv": chained("Kim", links=False),
    }
    return fill(tmp_path / "export", files)


def entity_counts(path, **options):
    return {each.name: len(each.entities) for each in load(path, **options)}


@pytest.mark.parametrize("accept_raw_text", [False, True])
def test_a_project_gives_the_curated_or_the_finished_version(project, caplog, accept_raw_text):
    assert entity_counts(project, accept_raw_text=accept_raw_text) == {"one": 1, "two": 1}
    assert caplog.messages == [f"{project}: documents left out for lack of annotation: 1 (three.txt)"]


def test_the_user_chooses_annotators(project, caplog):
    assert entity_counts(project, annotators=("anna",)) == {"one": 2, "two": 1}
    assert entity_counts(project, annotators=("INITIAL_CAS",)) == {"one": 2, "two": 2, "three": 2}
    assert entity_counts(project, annotators=("curated", "admin")) == {"one": 1, "two": 2}
    assert "documents not marked as finished: 1 (two.tsv)" in caplog.text
    with pytest.raises(InputError, match="no annotation by eve; its annotators are INITIAL_CAS, admin, anna, ben"):
        load(project, annotators=("eve",))


def test_parts_of_a_project(project):
    assert entity_counts(project / "curation") == entity_counts(project / "annotation/one.txt/ben.tsv") == {"one": 1}
    with pytest.raises(InputError, match=r"one\.txt: is annotated by anna and ben; choose, as in --annotator anna,ben"):
        load(project / "annotation")


def test_the_imported_files_of_a_project_never_pass_for_its_annotation(tmp_path):
    fill(tmp_path, {"exportedproject.json": "{}", "source/a.tsv": chained("Ana")})
    with pytest.raises(InputError, match="export it with that as secondary format"):
        load(tmp_path)
    assert entity_counts(tmp_path / "source") == {"a": 1}


def test_a_folder_called_annotation_need_not_be_a_project(tmp_path):
    fill(tmp_path, {"annotation/train/a.tsv": chained("Ana"), "annotation/train/b.tsv": chained("Mia")})
    assert entity_counts(tmp_path) == {"a": 1, "b": 1}
