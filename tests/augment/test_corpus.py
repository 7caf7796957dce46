import gzip
import unicodedata

import pytest

from fairseq_coref.augment import read_passages
from fairseq_coref.augment.corpus.sentences import MAX_LINE_CHARS, detect_boundaries, group_documents, read_sentences
from fairseq_coref.errors import FormatError
from tests.augment.helpers import write_corpus

CLUSTERED = {"sentences": [["Öz", "(", "77", ")", "left", "."], ["He", "wept", "."]], "clusters": [[[0, 3], [6, 6]]]}


def documents(tmp_path, boundaries, **files):
    write_corpus(tmp_path / "c", **{"de": files["en"], **files})
    sentences = read_sentences(tmp_path / "c.en", tmp_path / "c.de", boundaries, tmp_path / "c.docids")
    return ["".join(sentence.source for sentence in document) for document in group_documents(sentences)]


def mentions(tmp_path, lines, records):
    write_corpus(tmp_path / "c", en=lines, jsonl=records)
    passages = read_passages(tmp_path / "c.en", clusters=tmp_path / "c.jsonl")
    return [[[p.sentences[n][start:end] for n, start, end, _ in each] for each in p.clusters] for p in passages]


@pytest.mark.parametrize(
    "boundaries, files, expected",
    [
        ("docids", {"en": "abcde", "docids": ["7", "news\tx", "news\tx", "7", "7"]}, ["a", "bc", "de"]),
        ("blank", {"en": ["", "a", "", " ", "b", "c", ""]}, ["a", "bc"]),
        ("eos", {"en": ["a _eos b _eos c", "d", "my_eos _eos e"]}, ["abc", "d", "my_eose"]),
        ("groups", {"en": "abcdef"}, ["abcd", "ef"]),
        ("sentences", {"en": "abc"}, ["a", "b", "c"]),
        ("sentences", {"en": "ab  ", "de": "ab"}, ["a", "b"]),
    ],
)
def test_documents(tmp_path, boundaries, files, expected):
    assert documents(tmp_path, boundaries, **files) == expected


@pytest.mark.parametrize(
    "lines, expected", [(["a", "", "b"], "blank"), (["a _eos b"], "eos"), (["", "a", "b_eos", ""], "groups")]
)
def test_detection(tmp_path, lines, expected):
    assert detect_boundaries(f"{write_corpus(tmp_path / 'c', en=lines)}.en") == expected


@pytest.mark.parametrize(
    "boundaries, files, message",
    [
        ("groups", {"en": "abc", "de": "ab"}, r"c.en:3: has no counterpart: .*c.de ends after 2 lines"),
        ("groups", {"en": "a", "de": "a b"}, r"c.de:2: has no counterpart: .*c.en ends after 1 line"),
        ("docids", {"en": "ab", "docids": "0"}, r"c.en:2: has no counterpart: .*c.docids"),
        ("docids", {"en": "ab", "docids": "0 "}, r"c.docids:2: expected a document id"),
        ("blank", {"en": "abc", "de": "a c"}, r"c.de:2: is blank, but not in .*c.en"),
        ("eos", {"en": ["a", "a _eos b"], "de": "ab"}, r"c.de:2: has 1 sentence.*c.en has 2"),
        ("groups", {"en": ["a", "x" * (MAX_LINE_CHARS + 1)]}, r"c.en:2: has over 100,000 characters"),
    ],
)
def test_faults_name_file_and_line(tmp_path, boundaries, files, message):
    with pytest.raises(FormatError, match=message):
        documents(tmp_path, boundaries, **files)


@pytest.mark.parametrize("save", [gzip.compress, lambda data: data.decode().replace("\n", "\r\n").encode("utf-16")])
def test_files_as_people_save_them(tmp_path, save):
    (tmp_path / "text").write_bytes(save("Öz\u2028left\nHe\n\nEnd".encode()))
    assert [each.sentences for each in read_passages(tmp_path / "text")] == [["Öz\u2028left", "He"], ["End"]]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_clusters_are_found_whatever_the_spacing(tmp_path, form):
    name = unicodedata.normalize(form, "Öz  (77)")
    lines = [f"{name} left.", "He wept.", ""] * 2
    assert mentions(tmp_path, lines, [CLUSTERED, CLUSTERED]) == [[[name, "He"]]] * 2


def test_a_mention_over_two_lines_keeps_the_line_of_its_head(tmp_path):
    record = {"sentences": [["the", "old", "cup", "it"]], "clusters": [[[0, 2], [3, 3]]]}
    assert mentions(tmp_path, ["the", "old cup it"], [record]) == [[["old cup", "it"]]]


@pytest.mark.parametrize(
    "lines, message",
    [
        (["Öz (77) left.", "She wept."], r"c.jsonl:1: the document has 'He' where .*c.en:2 has 'She wept.'"),
        (["Öz (77) left.", "He wept. Yes"], r"c.jsonl:1: the document ends before 'Yes' in .*c.en:2"),
        (["Öz (77) left."], r"c.jsonl:1: the document goes on with 'He' after the end of .*c.en"),
        (["Öz (77) left.", "He wept.", "More."], r"c.en:3: has no counterpart: .*c.jsonl ends before it"),
    ],
)
def test_clusters_of_another_text_are_refused(tmp_path, lines, message):
    with pytest.raises(FormatError, match=message):
        mentions(tmp_path, lines, [CLUSTERED])
