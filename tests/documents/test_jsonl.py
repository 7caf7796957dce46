import json

import pytest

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
        {"text": TEXT, "clusters": IN_CHARS},
        {"text": TEXT, "sentences": SENTENCES, "char_clusters": IN_CHARS},
        {"text": TEXT, "sentences": SENTENCES, "clusters": IN_WORDS},
    ],
)
def test_dialects(tmp_path, record):
    (document,) = read(tmp_path, json.dumps(record))
    assert (document.sentences, clusters(document)) == (SENTENCES, [[(0, 1), (5, 5)]])
    written = json.loads(write(tmp_path, [document], "jsonl"))
    assert (written["sentences"], written["clusters"]) == (SENTENCES, IN_WORDS)
    assert written.get("char_clusters") == (IN_CHARS if "text" in record else None)
    assert clusters(*read(tmp_path, json.dumps(written))) == clusters(document)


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
    assert not caplog.text
    assert clusters(*read(tmp_path, content)) == [[(0, 1), (5, 5)]]
    assert "--clusters-field predicted_clusters" in caplog.text


def test_gold_never_stands_in_for_some_predictions(tmp_path):
    lines = [json.dumps({"tokens": WORDS, "clusters": IN_WORDS, "predicted_clusters": each}) for each in [None, []]]
    with pytest.raises(FormatError, match="input:1: lacks the field 'predicted_clusters', which line 2 has"):
        read(tmp_path, "\n".join(lines), clusters_field="predicted_clusters")


def test_gold_that_predictions_replace_is_counted(tmp_path, caplog):
    content = json.dumps({"tokens": WORDS, "clusters": IN_WORDS, "pred_clusters": [[[2, 2]]]})
    (document,) = read(tmp_path, content, clusters_field="pred_clusters")
    assert json.loads(write(tmp_path, [document], "jsonl"))["clusters"] == [[[2, 2]]]
    assert "fields 'clusters' overwritten with the entities that were read: 1" in caplog.text
    assert "pred_clusters" not in write(tmp_path, [document.with_entities([])], "jsonl")


@pytest.mark.parametrize(
    "fields, warning",
    [
        ({"clusters": IN_WORDS, "pred_clusters": []}, "--clusters-field pred_clusters reads the predictions"),
        ({"coref_chains": IN_WORDS}, "reading no entities; if 'coref_chains' holds them"),
        ({"text": TEXT, "clusters": [], "char_clusters": IN_CHARS}, "not the other mentions in 'char_clusters'"),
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


def test_a_mistyped_clusters_field_is_reported(tmp_path, caplog):
    read(tmp_path, JSONL, clusters_field="predictions")
    assert "has no field 'predictions'" in caplog.text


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
        ('{"sentences": [["[CLS]"]], "subtoken_map": [0]}', "'subtoken_map' shows that this holds subword pieces"),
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
