import pytest

from fairseq_coref.documents import Document, Entity, Mention, document_from_text, find_split, write_documents
from fairseq_coref.errors import FormatError, InputError
from tests.documents.samples import CONLL, entities
from tests.documents.tools.kit import fill, load, spelled

TEXT = "Nora said she left\n"
SPANS = "T1\tPER 0 4\tNora\nT2\tPER 10 13\tshe\n"
LINKED = SPANS + "R1\tCoref Arg1:T2 Arg2:T1\t\n"


def read(folder, text, annotation, **options):
    (document,) = load(fill(folder, {"story.txt": text, "story.ann": annotation}) / "story.ann", **options)
    return document


@pytest.mark.parametrize(
    "link, linked_by, is_joined, warning",
    [
        ("R1\tCoreference Anaphora:T2 Antecedent:T1", (), True, ""),
        ("*\tEquiv T1 T2", (), True, ""),
        ("*\tChain T1 T2", (), True, ""),
        ("E1\tSay:T1\nE2\tSay:T2 Agent:T1\nR1\tEVM_COREF Arg1:E1 Arg2:E2", (), True, ""),
        ("R1\tBridging Arg1:T2 Arg2:T1", (), False, ""),
        ("R1\tPresident_of Arg1:T2 Arg2:T1", (), False, "unless --linked-by names them: 1 ('President_of')"),
        ("R1\tIs Arg1:T2 Arg2:T1", ("Is",), True, ""),
        ("R1\tCoref Arg1:T2 Arg2:T1", ("Typo",), False, "1 ('Coref')"),
        ("A1\tChain T1 c7\nA2\tChain T2 c7", (), False, "which --linked-by Chain would join"),
        ("A1\tChain T1 c7\nA2\tChain T2 c7", ("Chain",), True, ""),
        ("N1\tReference T1 Wiki:5\tNora\nN2\tReference T2 Wiki:5\tNora", ("Reference",), True, ""),
        ("#1\tAnnotatorNotes T1\tsure?", ("label",), True, ""),
    ],
)
def test_what_links_two_mentions(tmp_path, caplog, link, linked_by, is_joined, warning):
    document = read(tmp_path, TEXT, f"{link}\n{SPANS}", linked_by=linked_by)
    assert spelled(document) == ([["Nora", "she"]] if is_joined else [["Nora"], ["she"]])
    assert warning in caplog.text
    assert bool(warning) == bool(caplog.text)


def test_gaps_line_breaks_zeros_stacks_and_triggers(tmp_path, caplog):
    lines = [
        "T1\tM 0 5;10 16\tA man in red",
        "T2\tM 17 20;21 24\tthe dog",
        "T3\tM 26 26\t",
        "T4\tAnimal 17 24\tthe dog",
        "T5\tEvent 26 29\tRan",
        "T6\tM 5 6\t ",
        "E1\tEvent:T5",
        "*\tCoreference T1 T3 T6",
    ]
    document = read(tmp_path, "A man met in red the\ndog. Ran off.", "\n".join(lines))
    assert spelled(document) == [["A man … in red", "∅"], ["the dog"]]
    assert document.sentences[1] == ["_", "Ran", "off", "."]
    assert "spans left out because they cover no word: 1" in caplog.text


def test_a_mention_that_ends_inside_a_word_cuts_it(tmp_path, caplog):
    document = read(tmp_path, "Dámelo ya", "T1\tM 4 7\tlo \n")
    assert (document.words, spelled(document)) == (["Dáme", "lo", "ya"], [["lo"]])
    assert "words cut where a mention starts or ends: 1 ('Dáme|lo')" in caplog.text


@pytest.mark.parametrize(
    "mark, start",
    [("", 9), ("", 10), ("", 8), ("\ufeff", 9), ("\ufeff", 10), ("\ufeff", 11)],
    ids=["code points", "UTF-16", "CRLF as one", "a mark was added", "the mark counts", "the mark and UTF-16"],
)
def test_the_quotes_tell_how_offsets_count(tmp_path, mark, start):
    document = read(tmp_path, f"{mark}🦊 Nora.\r\nShe left.", f"T1\tM {start} {start + 3}\tShe\r\n")
    assert (document.text, spelled(document)) == ("🦊 Nora.\r\nShe left.", [["She"]])


def test_utf16_units_with_crlf_as_one(tmp_path):
    assert spelled(read(tmp_path, "🦊🦊🦊 Nora.\r\nShe left.", "T1\tM 13 16\tShe")) == [["She"]]


def test_line_ends_that_were_crlf_when_the_text_was_annotated(tmp_path):
    assert spelled(read(tmp_path, "Nora.\n\nShe left.", "T1\tM 0 5\tNora.\nT2\tM 9 12\tShe")) == [["Nora ."], ["She"]]


def test_a_tokenised_text_keeps_its_words_and_lines(tmp_path):
    document = read(tmp_path, "The well-known U.S. envoy , Mr. Li\nHe can't go . Really .\n", "")
    assert list(map(" ".join, document.sentences)) == document.text.splitlines()


@pytest.mark.parametrize(
    "line, message",
    [
        ("T3\tM 5 9\tleft", r"ann:4: the text has 'said' at 5-9, not 'left'"),
        ("T3\tM 5 90\tsaid", "ann:4: 5-90 is no span of a text of 19 characters"),
        ("T3\tM 9 5", "ann:4: 9-5 is no span"),
        ("T2\tM 5 9\tsaid", "ann:4: T2 is defined on line 2 already"),
        ("R2\tCoref Arg1:T2 Arg2:T7", "ann:4: links T7, which no line defines"),
        ("T3\tM five\tsaid", "ann:4: expected a line of brat"),
    ],
)
def test_faults_have_their_line(tmp_path, line, message):
    with pytest.raises(FormatError, match=message):
        read(tmp_path, TEXT, LINKED + line)


def test_each_file_points_to_the_other(tmp_path):
    fill(tmp_path, {"a.ann": LINKED, "b.ann": LINKED, "b.txt": TEXT})
    with pytest.raises(FormatError, match=r"its text a\.txt is not beside it"):
        load(tmp_path / "a.ann")
    for format in (None, "brat"):
        with pytest.raises(FormatError, match=r"name .*b\.ann"):
            load(tmp_path / "b.txt", format=format)


@pytest.mark.parametrize("accept_raw_text", [False, True])
def test_a_collection_is_read_in_pairs(tmp_path, caplog, accept_raw_text):
    files = {
        "a.txt": TEXT,
        "a.ann": LINKED,
        "sub/b.txt": "Hi",
        "sub/b.ann": "",
        "annotation.conf": "",
        ".stats_cache": "",
    }
    documents = load(fill(tmp_path, files), accept_raw_text=accept_raw_text)
    assert [(each.name, spelled(each)) for each in documents] == [("a", [["Nora", "she"]]), ("b", [])]
    assert caplog.messages == [f"{tmp_path}: read as texts without mentions, since they are empty: sub/b.ann"]


def test_a_folder_for_each_annotator_is_not_read_twice(tmp_path):
    fill(tmp_path, {"anna/a.txt": TEXT, "anna/a.ann": LINKED, "ben/a.txt": TEXT, "ben/a.ann": "T1\tM 0 2\tNo"})
    with pytest.raises(InputError, match=r"is in anna/a\.ann and ben/a\.ann, and would count twice"):
        load(tmp_path)


def test_beside_a_corpus_it_is_that_corpus_s_source(tmp_path, caplog):
    fill(tmp_path, {"train.conll": CONLL, "train.txt": TEXT, "train.ann": LINKED})
    assert [each.source.format for each in load(tmp_path)] == ["conll"]
    assert "not train.ann, train.txt" in caplog.text
    assert find_split(tmp_path, "train").name == "train.conll"
    assert [each.source.format for each in load(tmp_path, format="brat")] == ["brat"]


def test_we_write_lines_that_brat_accepts(tmp_path):
    document = document_from_text("🦊 The old\r\nman, tired, slept. He woke.", "bc/a b:c", "en")
    document.entities = [Entity([Mention(((1, 3), (5, 5))), Mention.span(9, 9)]), *entities([(0, 0)])]
    write_documents([document], tmp_path / "out.brat")
    files = {file.name: file.read_bytes().decode() for file in (tmp_path / "out.brat").iterdir()}
    assert files.pop("bc~a b_c.txt") == document.text
    assert files.pop("bc~a b_c.ann").splitlines() == [
        "T1\tMention 0 1\t🦊",
        "T2\tMention 2 9;11 14;16 21\tThe old man tired",
        "T3\tMention 30 32\tHe",
        "*\tCoreference T2 T3",
    ]
    assert list(filter(None, files.pop("annotation.conf").splitlines())) == [
        "[entities]",
        "Mention",
        "[relations]",
        "Coreference\tArg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive",
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
        "[events]",
        "[attributes]",
    ]
    assert not files


def test_a_copy_keeps_its_labels_and_declares_them(tmp_path):
    write_documents([read(tmp_path, TEXT, LINKED)], tmp_path / "out.brat")
    assert (tmp_path / "out.brat/story.ann").read_text() == LINKED
    assert (
        "[entities]\nPER\n\n[relations]\nCoref\tArg1:<ENTITY>, Arg2:<ENTITY>\n"
        in (tmp_path / "out.brat/annotation.conf").read_text()
    )


def test_chosen_links_are_written_so_that_they_need_no_choosing(tmp_path):
    write_documents([read(tmp_path, TEXT, SPANS, linked_by=("label",))], tmp_path / "out.brat")
    assert spelled(*load(tmp_path / "out.brat")) == [["Nora", "she"]]


def test_one_pair_never_replaces_a_text_or_a_config(tmp_path):
    fill(tmp_path, {"a.txt": "Hi", "b.txt": "Mine", "annotation.conf": "mine"})
    document = document_from_text("Hi", language="en")
    for name in ("a.ann", "c.ann"):
        write_documents([document], tmp_path / name)
    with pytest.raises(InputError, match=r"b\.txt: is not the UTF-8 text that"):
        write_documents([document], tmp_path / "b.ann")
    files = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert files == {"a.txt": "Hi", "a.ann": "", "b.txt": "Mine", "c.txt": "Hi", "c.ann": "", "annotation.conf": "mine"}


def test_every_name_gets_a_file_of_its_own_inside_the_folder(tmp_path, caplog):
    names = ["a", "A", "a", "a-2", "../up", "", "x" * 300]
    write_documents([Document(name, [str(n)], [0]) for n, name in enumerate(names)], tmp_path / "out.brat")
    assert sorted(each.words[0] for each in load(tmp_path)) == list("0123456")
    assert [file.name for file in tmp_path.iterdir()] == ["out.brat"]
    assert "document names respelled to be file names: 6" in caplog.text


def test_a_folder_is_written_whole_or_not_at_all(tmp_path):
    with pytest.raises(InputError, match="does not lie within"):
        write_documents([Document("a", ["x"], [0]), Document("b", ["x"], [0], entities([(0, 4)]))], tmp_path / "o.brat")
    assert not list(tmp_path.iterdir())
