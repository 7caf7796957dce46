import json
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_coref import InputError, make_document, read, write
from tests.launch import run

CALL = "A call\n\nANA: I like tea\nand cake.\nTom: I like coffee.\nAna: Good.\n"
TURNS = [("-", "A call"), ("ANA", "I like tea and cake ."), ("Tom", "I like coffee ."), ("ANA", "Good .")]


def turns_of(document):
    turns = groupby(zip(document.speakers, document.words, strict=True), lambda pair: pair[0])
    return [(speaker, " ".join(word for _, word in own)) for speaker, own in turns]


@pytest.mark.parametrize(
    ("label", "speaker"),
    [
        ("Dr. Ana de la Cruz: ", "Dr. Ana de la Cruz"),
        ("SPEAKER 2:\t", "SPEAKER 2"),
        ("speaker 2: ", "speaker 2"),
        ("ana_92: ", "ana_92"),
        ("  Ana : ", "Ana"),
        ("Ana:", "Ana"),
        ("Ana:\n", "Ana"),
        ("[00:01:02] Ana: ", "Ana"),
        ("[1/2/24, 10:15 PM] Ana: ", "Ana"),
        ("10:15 Ana: ", "Ana"),
        ("Ana (00:12): ", "Ana"),
        ("ANA RUIZ, HOST (laughing): ", "ANA RUIZ"),
        (">> ANA: ", "ANA"),
        ("**Ana:** ", "Ana"),
        ("**Ana**: ", "Ana"),
        ("张三：", "张三"),
        ("Zoe\u0308: ", "Zoë"),
    ],
)
def test_labels(label, speaker):
    document = make_document(f"Tom: Hi\n{label}Yes", transcript=True, language="en")
    assert turns_of(document) == [("Tom", "Hi"), (speaker, "Yes")]
    assert document.sentence_starts == [0, 1]


@pytest.mark.parametrize(
    "line",
    ["The point is this: no", "https://example.org", "At 10:30 we left", "Well, Ana: no", "follows: no", "3: no"],
)
def test_other_colons_stay_in_the_turn(line):
    document = make_document(f"Tom: This line is wrapped at its end, and it goes on as\n{line}", transcript=True)
    assert set(document.speakers) == {"Tom"}


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_file_keeps_its_text_and_offsets_through_json_lines(encoding, ending, tmp_path):
    text = CALL.replace("\n", ending)
    (tmp_path / "call.log").write_bytes(text.encode(encoding))
    (document,) = read(tmp_path / "call.log", transcript=True)
    assert (turns_of(document), document.text) == (TURNS, text)
    assert [text[start:end] for start, end in document.char_spans] == document.words
    write([document], tmp_path / "call.jsonl")
    assert list(read(tmp_path / "call.jsonl")) == [document]


def test_the_text_of_a_record_may_be_one():
    record = json.dumps({"text": CALL, "mood": "calm"})
    output = json.loads(run("fairseq-coref", "convert", "-", "-", "--transcript", stdin=record).stdout)
    assert [each[0] for each in output["speakers"]] == ["-", "ANA", "Tom", "ANA"]
    assert (output["text"], output["mood"]) == (CALL, "calm")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("story.txt", "Ana likes tea.", "story.txt: no line starts with a speaker"),
        ("calls.jsonl", '{"text": "Ana: Hi"}\n{"text": "Hi"}', "calls.jsonl:2: no line starts with a speaker"),
        ("words.jsonl", '{"sentences": [["Ana", ":", "Hi"]]}', "words.jsonl:1: is cut into words already"),
    ],
)
def test_what_is_no_transcript_is_refused(name, content, cause, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        list(read(tmp_path / name, transcript=True))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["Ana", "Mr. Li"]), st.sampled_from(["Hi", "So: no. Go!", ""])), min_size=1))
def test_a_transcript_reads_as_its_turns(turns):
    labelled = make_document("\n".join(map(": ".join, turns)), transcript=True, language="en")
    plain = make_document(turns=turns, language="en")
    assert (labelled.sentences, labelled.speakers) == (plain.sentences, plain.speakers)
