import numpy as np
import pytest

from fairseq_coref import InputError, Result, make_document


def test_a_turn_is_a_line_with_its_own_sentences():
    document = make_document(turns=[("Ana", "I saw you"), ("Eva", ""), ("Tom", "you did. Yes")])
    assert document.text == "I saw you\n\nyou did. Yes"
    assert document.sentences == [["I", "saw", "you"], ["you", "did", "."], ["Yes"]]
    assert document.speakers == ["Ana"] * 3 + ["Tom"] * 4


def test_speakers_of_a_text_are_character_ranges():
    assert make_document("Ana: I left.", speakers=[(5, 12, "Ana")]).speakers == ["-", "-", "Ana", "Ana", "Ana"]


@pytest.mark.parametrize("speakers", [["A", "B"], ["A", "A", "B"], [["A", "A"], ["B"]]])
def test_speakers_of_words_come_by_sentence_or_by_word(speakers):
    assert make_document(words=[["I", "left"], ["Why"]], speakers=speakers).speakers == ["A", "A", "B"]


def test_sentences_are_found_in_flat_words_and_empty_ones_are_none():
    assert make_document(words="Ana left . She ran".split()).sentence_starts == [0, 3]
    assert make_document(words=[[], ["Hi"], [], ["Bye"], []]).sentence_starts == [0, 1]
    assert make_document(words=[]).sentence_starts == []


def test_a_given_mention_may_cut_a_word():
    result = Result(make_document("Der Donaudampfer sank.", mentions=[(4, 9), (0, 17), (4, 9)]))
    assert result.clusters == [["Der Donaudampfer"], ["Donau"]]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({}, "one of"),
        ({"text": "a", "words": ["a"]}, "one of"),
        ({"text": b"a"}, "must be a string"),
        ({"words": "a b"}, "list of words"),
        ({"words": ["a", ""]}, "word 1"),
        ({"words": ["a", ["b"]]}, "word 1"),
        ({"words": ["a", "b"], "speakers": ["A"]}, "1 speakers for 2 words"),
        ({"words": ["a", "b"], "mentions": [(0, 2)]}, "within the words 0 to 1"),
        ({"text": "a b", "mentions": [(2, 1)]}, "run forwards"),
        ({"text": "a b", "mentions": [(1, 2)]}, "covers no word"),
        ({"text": "a b", "mentions": ["a"]}, "two whole numbers"),
        ({"text": "a b", "speakers": ["A"]}, "triples"),
        ({"text": "a \ud83d"}, "the text has half of a surrogate pair at 2"),
        ({"words": ["a", "\ud83d"]}, "word 1 has half of a surrogate pair"),
        ({"turns": ["hi"]}, "a speaker and a text"),
        ({"words": ["a"], "language": "English"}, "not a code"),
    ],
)
def test_faulty_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        make_document(**arguments)


def test_arrays_serve_as_lists():
    sentences = np.array([np.array(["I", "left"]), np.array(["Why"])], dtype=object)
    document = make_document(words=sentences, speakers=np.array(["A", "B"]), mentions=np.array([[0, 0], [1, 2]]))
    assert document == make_document(words=[["I", "left"], ["Why"]], speakers=["A", "B"], mentions=[(0, 0), (1, 2)])
    assert Result(make_document("Ana left", mentions=np.array([[0, 3], [4, 8]]))).clusters == [["Ana"], ["left"]]
