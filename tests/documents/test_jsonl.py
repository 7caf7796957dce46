import json

import pytest

from fairseq_coref.documents.predictions import with_predictions
from fairseq_coref.errors import FormatError
from tests.documents.samples import JSONL, clusters, entities, read, write

WORDS = ["Mia", "Lee", "left", ".", "Find", "her"]
SENTENCES = [WORDS[:4], WORDS[4:]]
TEXT = "Mia Lee left.  Find her"
IN_WORDS, IN_CHARS = [[[0, 1], [5, 5]]], [[[0, 7], [20, 23]]]


@pytest.mark.parametrize(
    "record",
    [
        {"sentences": [SENTENCES[0], [], SENTENCES[1]], "clusters": IN_WORDS},
        {"tokens": SENTENCES, "clusters": IN_WORDS},
        {"tokens": WORDS, "sentence_map": [0, 0, 0, 0, 1, 1], "clusters": IN_WORDS},
        {"cased_words": WORDS, "sent_id": [0, 0, 0, 0, 1, 1], "span_clusters": [[[0, 2], [5, 6]]]},
        {"cased_words": WORDS, "sent_id": [0, 0, 0, 0, 1, 1], "clusters": [[[0, 2], [5, 6]]]},
        {"document": SENTENCES, "clusters": IN_WORDS, "speakers": [[], []]},
        {"tokens": SENTENCES, "clusters_token_offsets": IN_WORDS, "clusters_char_offsets": None},
        {"text": TEXT, "clusters": IN_CHARS, "document": "A title", "words": 5, "language": "English"},
        {"sentences": SENTENCES, "mention_clusters": [[[0, 0, 2], [1, 1, 2]]]},
        {"text": TEXT, "char_clusters": IN_CHARS},
        {"text": TEXT, "pred_clusters": IN_CHARS},
        {"text": TEXT, "clusters": IN_CHARS},
        {"text": TEXT, "sentences": SENTENCES, "char_clusters": IN_CHARS},
        {"text": TEXT, "sentences": SENTENCES, "clusters": IN_WORDS},
    ],
)
def test_dialects(tmp_path, record):
    (document,) = read(tmp_path, json.dumps(record))
    assert (document.sentences, clusters(document)) == (SENTENCES, [[(0, 1), (5, 5)]])
    written = json.loads(write(tmp_path, [document], "jsonl"))
    assert (written["sentences"], written["clusters"]) == (record.get("sentences", SENTENCES), IN_WORDS)
    assert list(map(len, written["speakers"])) in (list(map(len, written["sentences"])), [0, 0])
    assert written.get("char_clusters") == (IN_CHARS if "text" in record else None)
    assert clusters(*with_predictions(read(tmp_path, json.dumps(written)))) == clusters(document)


def test_fastcoref_on_given_words_counts_to_the_word_after(tmp_path):
    record = {"text": WORDS, "clusters": [[[0, 2], None, [5, 6]]], "clusters_strings": [[WORDS[:2], WORDS[5:]]]}
    (document,) = read(tmp_path, json.dumps(record))
    assert (document.words, clusters(document)) == (WORDS, [[(0, 1), (5, 5)]])
    written = write(tmp_path, [document], "jsonl")
    assert json.loads(written)["text"] == WORDS and read(tmp_path, written) == [document]


USERS_NAMES = """doc_key id sentences tokens words document sent_id subtoken_map speakers speaker genre language
clusters char_clusters predicted_clusters clusters_topic clusters_strings predicted_cluster_id pred_chain
predictions""".split()


@pytest.mark.parametrize(
    "value", [6, 0.5, True, "x", ["Mia"], ["a", "b", "c"], [1, 2, 3], {"a": 1}, [{"a": 1}]], ids=str
)
def test_users_fields_come_back_unchanged(tmp_path, value):
    names = [name for name in USERS_NAMES if name != "subtoken_map" or not isinstance(value, list)]
    for fields in [*({name: value} for name in names), dict.fromkeys(names, value)]:
        record = {"text": TEXT, **fields}
        (document,) = read(tmp_path, json.dumps(record), language="en")
        for expected in [[], [[(0, 1), (5, 5)]], [[(2, 2)]]]:
            written = write(tmp_path, [document.with_entities(entities(*expected)) if expected else document], "jsonl")
            assert {key: json.loads(written)[key] for key in record} == record
            (document,) = with_predictions(read(tmp_path, written))
            assert (document.sentences, clusters(document)) == (SENTENCES, expected)


def test_a_corpus_keeps_its_own_spelling_of_fields(tmp_path):
    record = {"sentences": [WORDS[:4], [], WORDS[4:]], "speakers": ["A", "", 7], "genre": 5, "clusters": IN_WORDS}
    assert json.loads(write(tmp_path, read(tmp_path, json.dumps(record)), "jsonl")) == {"doc_key": "input", **record}


@pytest.mark.parametrize("speakers", [["A", "B"], list("AAAABB"), [list("AAAA"), list("BB")]])
def test_speakers_by_sentence_or_word(tmp_path, speakers):
    assert read(tmp_path, json.dumps({"sentences": SENTENCES, "speakers": speakers}))[0].speakers == list("AAAABB")


def test_a_mention_inside_a_token_cuts_it(tmp_path):
    (document,) = read(tmp_path, json.dumps({"text": "Bergsee am Berg", "char_clusters": [[[0, 4], [10, 15]]]}))
    assert (document.words, clusters(document)) == (["Berg", "see", "am", "Berg"], [[(0, 0), (3, 3)]])


@pytest.mark.parametrize("indent", [None, 2])
def test_arrays_and_indented_objects(tmp_path, indent):
    record, expected = json.loads(JSONL), read(tmp_path, JSONL)
    assert read(tmp_path, json.dumps(record, indent=indent)) == expected
    assert read(tmp_path, json.dumps([record] * 2, indent=indent)) == expected * 2


def test_other_fields_ride_along_but_stale_mentions_do_not(tmp_path, caplog):
    assert write(tmp_path, read(tmp_path, JSONL), "jsonl") == JSONL
    (document,) = read(tmp_path, json.dumps({**json.loads(JSONL), "span_clusters": [[[0, 1]]]}))
    written = json.loads(write(tmp_path, [document.with_entities(entities([(1, 1)]))], "jsonl"))
    assert written == {**json.loads(JSONL), "clusters": [[[1, 1]]]}
    write(tmp_path, [document], "conll")
    assert "fields 'url' dropped: 1" in caplog.text


def test_predictions_beside_gold(tmp_path, caplog):
    content = json.dumps({"tokens": WORDS, "clusters": IN_WORDS, "predicted_clusters": [[[2, 2]]]})
    assert clusters(*read(tmp_path, content, clusters_field="predicted_clusters")) == [[(2, 2)]]
    assert clusters(*read(tmp_path, content)) == [[(0, 1), (5, 5)]]
    assert clusters(*with_predictions(read(tmp_path, content))) == [[(2, 2)]]
    assert clusters(*with_predictions(read(tmp_path, content, clusters_field="clusters"))) == [[(0, 1), (5, 5)]]
    assert not caplog.text


def test_predictions_in_characters_survive_a_conversion(tmp_path):
    content = json.dumps({"text": TEXT, "clusters": IN_CHARS, "predicted_clusters": [[[4, 7]]]})
    documents = read(tmp_path, write(tmp_path, read(tmp_path, content), "jsonl"))
    assert (clusters(*documents), clusters(*with_predictions(documents))) == ([[(0, 1), (5, 5)]], [[(1, 1)]])


@pytest.mark.parametrize(
    "fields, message",
    [
        ({}, "lacks the field 'predicted_clusters', which line 2 has"),
        ({"predicted_clusters": None}, "'predicted_clusters' is null"),
        ({"pred_clusters": [], "sys_chains": []}, "has predictions in 'pred_clusters' and 'sys_chains'"),
    ],
)
def test_gold_never_stands_in_for_predictions(tmp_path, fields, message):
    lines = [
        json.dumps({"tokens": WORDS, "clusters": IN_WORDS, **each}) for each in [fields, {"predicted_clusters": []}]
    ]
    with pytest.raises(FormatError, match=f"input:1: {message}"):
        list(with_predictions(read(tmp_path, "\n".join(lines))))


def test_gold_that_predictions_replace_is_counted(tmp_path, caplog):
    content = json.dumps({"tokens": WORDS, "clusters": IN_WORDS, "pred_clusters": [[[2, 2]]]})
    (document,) = read(tmp_path, content, clusters_field="pred_clusters")
    assert json.loads(write(tmp_path, [document], "jsonl"))["clusters"] == [[[2, 2]]]
    assert "fields 'clusters' overwritten with the entities that were read: 1" in caplog.text
    assert "pred_clusters" not in write(tmp_path, [document.with_entities([])], "jsonl")


@pytest.mark.parametrize(
    "fields, warning",
    [
        ({"coref_chains": IN_WORDS}, "reading no entities; if 'coref_chains' holds them"),
        ({"text": TEXT, "char_clusters": [[[0, 2]]]}, "is widened to it (in 2 documents)"),
        ({"text": TEXT, "clusters": IN_WORDS, "char_clusters": IN_CHARS, "clusters_strings": [["Mia"]]}, None),
    ],
)
def test_doubtful_readings_get_one_warning(tmp_path, caplog, fields, warning):
    read(tmp_path, (json.dumps({"tokens": WORDS, **fields}) + "\n") * 2)
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])


def test_the_part_belongs_to_the_name(tmp_path):
    content = json.dumps({"document_id": "bc/talk/00/talk_0001", "part_id": 2, "cased_words": WORDS})
    assert read(tmp_path, content)[0].name == "bc/talk/00/talk_0001_2"


def test_a_mistyped_clusters_field_is_refused(tmp_path):
    with pytest.raises(FormatError, match=r"input:1: lacks the field 'predictions' .* it has doc_key, sentences"):
        read(tmp_path, JSONL, clusters_field="predictions")


@pytest.mark.parametrize(
    "line, message",
    [
        (JSONL[:40], "is not valid JSON"),
        ("3", "expected a JSON object"),
        ('{"doc_key": "a"}', "expected a field 'sentences', 'tokens' or 'text'"),
        ('{"sentences": ["Mia left"]}', "'sentences' must be a list of lists of words"),
        ('{"tokens": ["a"], "clusters": [[[0, 1]]]}', r"'clusters' has the mention \[0, 1\], but the highest offset"),
        ('{"tokens": ["a", "b"], "clusters": [[[1, 0]]]}', "a mention in 'clusters' must be two ascending offsets"),
        ('{"tokens": ["a"], "clusters": [[0, 0]]}', "a mention in 'clusters' must be two"),
        ('{"tokens": ["a"], "speakers": ["A", "B"]}', "'speakers' has 2 entries for 1 words"),
        ('{"text": "a b", "char_clusters": [[[1, 2]]]}', "'char_clusters' has the mention .* which holds no word"),
        ('{"text": "a", "tokens": ["a"], "char_clusters": [[[0, 9]]]}', "'char_clusters' .* the highest offset"),
        ('{"sentences": [["a"], ["b"]], "mention_clusters": [[[0, 0, 2]]]}', "a mention in 'mention_clusters'"),
        (
            '{"text": "a", "tokens": ["a"], "clusters": [], "char_clusters": [[[0, 1]]]}',
            "'clusters' and 'char_clusters'",
        ),
        ('{"text": "a b", "tokens": [{}], "clusters": [[[0, 1]]]}', "'tokens' must be a list of words"),
        ('{"text": ["Ann left.", "She ran."]}', "'text' must be a string or a list of words"),
        ('{"data": {"text": "a"}, "annotations": []}', "is a task of Label Studio among"),
        ('{"sentences": [["[CLS]"]], "subtoken_map": [0]}', "'subtoken_map' shows that this holds subwords"),
        ('{"tokens": ["\\ud83d"]}', "a JSON string holds half of a surrogate pair"),
        pytest.param('{"a": ' + "[" * 101 + "]" * 101 + "}", "the JSON is nested more than 100 deep", id="deep"),
        pytest.param('{"a": ' + "[" * 100_000, "the JSON is nested more than 100 deep", id="deeper"),
    ],
)
def test_faults_are_named(tmp_path, line, message):
    with pytest.raises(FormatError, match=f"input:3: {message}"):
        read(tmp_path, f"{JSONL}\n{line}\n", accept_raw_text=True)


@pytest.mark.parametrize("first_line", [JSONL[5:], JSONL[:33] + "\n"])
def test_a_damaged_first_line_is_blamed(tmp_path, first_line):
    with pytest.raises(FormatError, match="input:1: "):
        read(tmp_path, first_line + JSONL, accept_raw_text=True)
