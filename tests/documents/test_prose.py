"""Markdown and HTML, as every command reads them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_coref import make_document, read
from fairseq_coref.cli import main
from fairseq_coref.documents import Entity, Mention, write_documents
from fairseq_coref.errors import FormatError

SOURCES = {
    "a.md": "---\ntitle: Eva\n---\n# Ana &amp; **Tom**\n\n```\nEva\n```\n[She](http://e.va) ran `Eva` at www.e.va.\n",
    "a.html": '<script>Eva()</script><h1 id="Eva">Ana &amp; <b>Tom</b></h1>\r\n'
    '<p><a href="Eva">She</a> ran <code>Eva</code> at www.e.va.',
}
SENTENCES = [["Ana", "&", "Tom"], ["She", "ran", "Eva", "at", "www.e.va", "."]]


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / "site" / name).write_bytes(source.encode())


@pytest.mark.parametrize("name", SOURCES)
def test_only_prose_becomes_words_and_offsets_count_in_the_file(name):
    (document,) = read(f"site/{name}")
    assert (document.sentences, document.text) == (SENTENCES, SOURCES[name])
    spelled = [document.text[start:end] for start, end in document.char_spans]
    assert spelled[:5] == ["Ana", "&amp;", "Tom", "She", "ran"] and spelled[7] == "www.e.va"
    assert "Eva" in next(read(f"site/{name}", layout="text")).words


def test_code_is_one_word_and_never_a_pronoun():
    document = make_document("Type `it`, `pip install x` or `+`.", layout="markdown")
    assert document.words == ["Type", "`it`", ",", "pip_install_x", "or", "`+`", "."]
    assert make_document("Use `Vec<u8>` or <code>&lt;a&gt;</code>", layout="markdown").words[1::2] == ["Vec<u8>", "<a>"]


def test_a_folder_gives_its_pages_unless_it_holds_a_corpus():
    assert [each.layout for each in read("site")] == ["html", "markdown"]
    write_documents([make_document("Hi", language="en")], "site/b.conll")
    assert [each.layout for each in read("site")] == ["markdown", None]


def test_records_take_a_layout_and_keep_a_field_of_that_name(tmp_path):
    source = SOURCES["a.html"]
    spans = [[source.index(word), source.index(word) + len(word)] for word in ("Ana", "She")]
    (tmp_path / "in.jsonl").write_text(json.dumps({"text": source, "layout": "post", "clusters": [spans]}))
    assert main(["convert", "in.jsonl", "out.jsonl", "--layout", "html"]) == 0
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert (record["layout"], record["sentences"], record["char_clusters"]) == ("post", SENTENCES, [spans])
    assert [(each.text, each.layout) for each in read("out.jsonl")] == [(source, "html")]


def test_faults_name_the_file_and_the_way_out(tmp_path):
    (tmp_path / "b.html").write_text("<p>Hi\n<script>Ana")
    with pytest.raises(FormatError, match=r"b\.html:2: .* never ends; --layout text"):
        list(read("b.html"))
    write_documents(read("b.html", layout="text"), "b.conll")
    with pytest.raises(FormatError, match=r"b\.conll:1: is cut into words already"):
        list(read("b.conll", layout="html"))


PIECES = ["Ana", "é", " ", "\n\n", ".", "**", "`x`", "<b>", "</b>", "<p>", "&amp;", "[a](b)", "# ", "www.a.b", "X: "]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.sampled_from(["markdown", "html"]), st.booleans()
)
def test_json_lines_give_back_the_same_document(tmp_path_factory, source, layout, has_entities):
    document = make_document(source, layout=layout, language="en")
    if has_entities and document.words:
        document.entities = [Entity([Mention.span(0, len(document.words) - 1)])]
    write_documents([document], path := tmp_path_factory.mktemp("out") / "a.jsonl")
    assert list(read(path)) == [document]


@pytest.mark.parametrize("name", SOURCES)
def test_the_viewer_shows_the_prose_with_its_code(name, capsys):
    assert main(["convert", f"site/{name}", "a.jsonl"]) == main(["view", "a.jsonl"]) == 0
    assert capsys.readouterr().out.splitlines()[-2:] == ["Ana & Tom", "She ran `Eva` at `www.e.va`."]
