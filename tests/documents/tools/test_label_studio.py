import json
from xml.etree import ElementTree

import pytest

from fairseq_coref.documents import document_from_text, write_documents
from fairseq_coref.errors import FormatError
from tests.documents.samples import entities
from tests.documents.tools.kit import annotation, export, fill, load, region, relation, spelled, task

APART = [region("a", 0, 3, "Mia"), region("b", 8, 15, "herself", "Pronoun")]
JOINED = [*APART, relation("b", "a")]


def sizes(path, **options):
    return {each.name: len(each.entities) for each in load(path, **options)}


IDENTITIES = "coreference Anáfora Antécédent Anapher Antezedens Кореференция Coref_participant Notional-coref".split()


@pytest.mark.parametrize(
    "labels, count",
    [((), 1), *(((label,), 1) for label in IDENTITIES), (("likes", "same_as"), 1), (("likes",), 2), (("part-of",), 2)],
)
def test_a_relation_joins_unless_its_label_says_something_else(tmp_path, labels, count):
    assert sizes(export(tmp_path, task(7, [annotation([*APART, relation("b", "a", *labels)])]))) == {"task-7": count}


def test_labels_or_a_control_may_name_the_entity(tmp_path, caplog):
    labelled = [region("a", 0, 3, "Mia", "Entity 1"), region("b", 8, 15, "herself", "Entity 1")]
    typed = [
        {**each, "from_name": "who", "type": "textarea", "value": each["value"] | {"text": ["M"]}} for each in APART
    ]
    path = export(tmp_path, task(1, [annotation(labelled)]), task(2, [annotation(APART + typed)]))
    assert sizes(path) == {"task-1": 2, "task-2": 2}
    assert "which --linked-by label would join: 1 ('Entity 1')" in caplog.text
    assert sizes(path, linked_by=("label", "who")) == {"task-1": 1, "task-2": 1}


def test_cancelled_and_unannotated_tasks_are_left_out(tmp_path, caplog):
    skip = annotation([], 2, was_cancelled=True)
    waiting = task(3, []) | {"predictions": [{"result": JOINED}]}
    path = export(tmp_path, task(1, [annotation(JOINED), skip], doc_key="a"), task(2, [skip]), waiting)
    assert sizes(path) == {"a": 1}
    assert "because they were skipped: 1 ('2')" in caplog.text
    assert "because they lack annotation: 1 ('3')" in caplog.text


def test_several_annotators(tmp_path):
    anna, ben = annotation(JOINED, {"id": 1, "email": "anna@x.org"}), annotation(APART, 2)
    later, earlier = (annotation(each, 2, updated_at=day) for each, day in [(JOINED, "2026-02"), (APART, "2026-01")])
    path = export(
        tmp_path, task(1, [anna | {"ground_truth": True}, ben]), task(2, [later, earlier]), task(3, [anna, ben])
    )
    with pytest.raises(FormatError, match=r"task 3 is annotated by 2 and anna@x\.org; choose"):
        load(path)
    assert sizes(path, annotators=("curated", "2")) == {"task-1": 1, "task-2": 1, "task-3": 2}
    assert sizes(path, annotators=("anna@x.org",)) == {"task-1": 1, "task-3": 1}
    with pytest.raises(FormatError, match="no annotation by eve; its annotators are 2, anna"):
        load(path, annotators=("eve",))
    write_documents(load(path, annotators=("2",)), tmp_path / "ben.label-studio.json")
    assert sizes(tmp_path / "ben.label-studio.json") == {"task-1": 2, "task-2": 1, "task-3": 2}


def test_offsets_in_code_points_and_in_utf16_and_quoted_line_breaks(tmp_path):
    results = [region("a", 2, 14, "The old\\n\\nman"), region("b", 17.0, 19.0, "He"), relation("b", "a")]
    (document,) = load(export(tmp_path, task(1, [annotation(results)], "🦊 The old\r\nman. He ran.")))
    assert spelled(document) == [["The old man", "He"]]


def test_the_text_is_in_the_field_that_the_regions_fit(tmp_path):
    data = {"corefText": "Mia saw herself", "notes": "Longer than the text itself", "language": "de"}
    (document,) = load(export(tmp_path, task(1, [annotation(JOINED)]) | {"data": data}))
    assert (document.text, document.language) == ("Mia saw herself", "de")


def test_a_first_task_that_is_too_long_to_see_its_data(tmp_path):
    assert sizes(export(tmp_path, task(1, [annotation(JOINED, note="x" * 300_000)]))) == {"task-1": 1}


def test_records_with_their_own_text_are_no_tasks(tmp_path):
    line = json.dumps({"text": "Hi", "data": {"text": "x"}, "annotations": []})
    assert load(fill(tmp_path, {"a.jsonl": line}) / "a.jsonl")[0].text == "Hi"


@pytest.mark.parametrize(
    "change, message",
    [
        ({"annotations": [annotation([region("a", 1, 4, "Mia")])]}, "misplaced region 'a': the text has 'ia ' at 1-4"),
        ({"annotations": [annotation([APART[0], relation("a", "z")])]}, "a relation with the region 'z'"),
        ({"annotations": [annotation([region("a", "/p[1]", "/p[1]", "Mia")])]}, "no span of a <Text> tag"),
        ({"annotations": [annotation([APART[0], region("a", 4, 7, "saw")])]}, "two regions with the id 'a'"),
        ({"annotations": [annotation("none")]}, "a list of objects in 'result'"),
        ({"data": {"text": "s3://texts/1.txt"}}, "only the address of its text"),
        ({"data": {"number": 1}}, "no text in its 'data'"),
        ({"data": None}, "no object 'data'"),
    ],
)
def test_faults_name_their_task(tmp_path, change, message):
    with pytest.raises(FormatError, match=f"export.json:1: task 2 .*{message}"):
        load(export(tmp_path, task(1, [annotation(JOINED)]), task(2, [annotation(JOINED)]) | change))


def test_predictions_fit_the_config_that_is_written_beside_them(tmp_path):
    document = document_from_text("🦊 Mia saw herself", "story", "en").with_entities(entities([(1, 1), (3, 3)]))
    write_documents([document] * 2, tmp_path / "tasks.label-studio.json")
    first, _ = json.loads((tmp_path / "tasks.label-studio.json").read_text("utf-8"))
    view = ElementTree.parse(tmp_path / "label-studio.xml")
    mia, herself, link = first["predictions"][0]["result"]
    assert first["data"] == {view.find("Text").get("value")[1:]: document.text, "doc_key": "story", "language": "en"}
    assert mia["value"] == {"start": 2, "end": 5, "text": "Mia", "labels": [view.find("Labels/Label").get("value")]}
    assert (mia["from_name"], mia["to_name"]) == (view.find("Labels").get("name"), view.find("Text").get("name"))
    label = view.find("Relations/Relation").get("value")
    assert link == relation(herself["id"], mia["id"]) | {"labels": [label]}


def test_new_entities_replace_the_annotations_and_keep_the_data(tmp_path):
    (document,) = load(export(tmp_path, task(1, [annotation(JOINED)], url="x")))
    write_documents([document.with_entities(entities([(1, 1)]))], tmp_path / "new.label-studio.json")
    (again,) = load(tmp_path / "new.label-studio.json")
    assert (again.name, spelled(again), again.original.content["data"]["url"]) == ("task-1", [["saw"]], "x")
