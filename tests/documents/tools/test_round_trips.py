import json
from collections import Counter
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_coref.documents import Document, Entity, Mention, document_from_text, write_documents
from fairseq_coref.documents.reduction import as_spans, merge_ranges
from fairseq_coref.errors import InputError
from tests.documents.samples import CONLLU, read
from tests.documents.tools.kit import annotation, chained, fill, load, region, relation, spelled, task

NAMES = {"webanno": "out.webanno", "brat": "out.brat", "label-studio": "out.label-studio.json"}
WORDS = st.sampled_from(
    ["Mia", "#Text=", "_", "*", "[1]", "|", "->", ";", "é", "好", "🦊", '"', "\\", "\\n", "\\u0041", "\x01"]
)
SPACES = st.sampled_from(
    ["", " ", " ", "  ", ". ", "\n", "\r\n", "\r", "\n\n", "\t", "\xa0", "\u2028", "\x0c", "\ufeff"]
)


@pytest.fixture(scope="module")
def through(tmp_path_factory):
    def write_and_read(document, format):
        path = tmp_path_factory.mktemp("trip") / NAMES[format]
        write_documents([document], path)
        (again,) = load(path)
        return again

    return write_and_read


def dealt_out(draw, mentions):
    owners = [draw(st.integers(0, 2)) for _ in mentions]
    chains = ([each for each, owner in zip(mentions, owners, strict=True) if owner == n] for n in range(3))
    return [Entity(each) for each in sorted(map(sorted, chains)) if each]


@st.composite
def texts(draw):
    text = draw(SPACES) + "".join(draw(st.lists(st.tuples(WORDS, SPACES).map("".join), max_size=10)))
    document = document_from_text(text.lstrip("\ufeff"), "a/b", "en")  # there it would be a byte-order mark
    word = st.sampled_from(range(len(document.words)))
    pairs = draw(st.sets(st.tuples(word, word), max_size=6)) if document.words else ()
    return document.with_entities(dealt_out(draw, sorted({Mention.span(*sorted(pair)) for pair in pairs})))


@st.composite
def corpora(draw, has_gaps):
    """Every sentence ends in a stop, and may have zeros anywhere before it."""
    sentences = [
        [*each, "."] for each in draw(st.lists(st.lists(WORDS, min_size=1, max_size=5), min_size=2, max_size=3))
    ]
    words, starts = [word for each in sentences for word in each], [0, *accumulate(map(len, sentences))][:-1]
    inner = [index for index, word in enumerate(words) if word != "." and words[index + 1] != "."]
    zeros = draw(st.sets(st.sampled_from(inner), max_size=2)) if inner else set()
    zeros -= {word + 1 for word in zeros}
    real = st.sampled_from([word for word in range(len(words)) if word not in zeros])
    mentions = {Mention.span(word, word) for word in zeros}
    for first, last in map(sorted, draw(st.lists(st.tuples(real, real), max_size=5))):
        has_gap = has_gaps and set(range(first + 1, last)) - zeros and draw(st.booleans())
        mentions.add(Mention(merge_ranges([(first, first), (last, last)] if has_gap else [(first, last)])))
    words = ["_" if index in zeros else word for index, word in enumerate(words)]
    return Document("doc", words, starts, dealt_out(draw, sorted(mentions)), empty_words=frozenset(zeros))


def places(document):
    return [list(map(document.char_span, entity.mentions)) for entity in document.entities]


@pytest.mark.parametrize("format", NAMES)
@settings(max_examples=60)
@given(document=texts())
def test_raw_text_keeps_its_offsets(through, format, document):
    again = through(document, format)
    assert (again.name, places(again), again.sentences) == (document.name, places(document), document.sentences)
    assert again.text == document.text or (format == "webanno" and again.text.split() == document.text.split())


@pytest.mark.parametrize("format", NAMES)
@settings(max_examples=60)
@given(data=st.data())
def test_a_corpus_keeps_what_the_tool_can_hold(through, format, data):
    document = data.draw(corpora(has_gaps=format == "brat"))
    again, expected = through(document, format), as_spans(document, Counter()) if format == "label-studio" else document
    assert (again.sentences, again.empty_words) == (expected.sentences, expected.empty_words)
    assert [each.mentions for each in again.entities] == sorted(each.mentions for each in expected.entities)


@pytest.mark.parametrize(
    "format, expected, lost",
    [
        ("brat", [["∅", "le"], ["lo", "Un perro … enorme"]], {"dependencies of zeros dropped"}),
        ("webanno", [["∅", "le"], ["lo", "Un perro"]], {"dependencies of zeros dropped", "discontinuous mentions cut"}),
        ("label-studio", [["lo", "Un perro"], ["le"]], {"zero mentions dropped", "discontinuous mentions cut"}),
    ],
)
def test_what_a_tool_cannot_hold_is_counted(through, tmp_path, caplog, format, expected, lost):
    assert spelled(through(*read(tmp_path, CONLLU), format)) == expected
    kinds = {"dependencies of zeros dropped", "zero mentions dropped", "discontinuous mentions cut"}
    assert {kind for kind in kinds if kind in caplog.text} == lost
    assert "speakers are dropped: 1" in caplog.text


@pytest.mark.parametrize("format", NAMES)
def test_an_annotator_gets_the_prose_of_a_page(through, tmp_path, format):
    page = '<h1>News</h1><p><b>Mia</b>, of A&amp;B, <a href="x">saw</a> herself.</p>'
    (document,) = read(tmp_path, page, "a.html", accept_raw_text=True, language="en")
    document.entities = [Entity([Mention.span(1, 1), Mention.span(*[len(document.words) - 2] * 2)])]
    again = through(document, format)
    assert (again.text.strip(), spelled(again)) == ("News\n\nMia, of A&B, saw herself.", [["Mia", "herself"]])


@pytest.mark.parametrize("format", ["conllu", "jsonl"])
def test_a_tools_zeros_go_on_to_the_other_formats(through, tmp_path, format):
    write_documents([through(*read(tmp_path, CONLLU), "brat")], tmp_path / f"out.{format}")
    assert (["le"] if format == "conll" else ["∅", "le"]) in spelled(*load(tmp_path / f"out.{format}"))


SAMPLES = {
    "a.tsv": chained("Mia"),
    "a.ann": "T1\tM 0 3\tMia\nT2\tM 4 7;8 15\tsaw herself\nR1\tCoref Arg1:T1 Arg2:T2\n*\tEquiv T1 T2\nE1\tX:T1\n",
    "a.json": json.dumps(
        [task(1, [annotation([region("a", 0, 3, "Mia"), region("b", 4, 7, ""), relation("a", "b")])])]
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=120)
@given(data=st.data())
def test_a_damaged_file_gives_documents_or_a_message(tmp_path_factory, name, data):
    content, folder = SAMPLES[name], tmp_path_factory.mktemp("damaged")
    start, length = data.draw(st.sampled_from(range(len(content)))), data.draw(st.integers(0, 3))
    damaged = content[:start] + data.draw(st.sampled_from(["", *'09-.|[]\t\n"_'])) + content[start + length :]
    try:
        documents = load(fill(folder, {name: damaged, "a.txt": "Mia saw herself"}) / name)
    except InputError as error:
        assert name in str(error)
        return
    for each in NAMES.values():
        write_documents([document.with_entities(list(document.entities)) for document in documents], folder / each)
        assert sum(len(document.entities) for document in load(folder / each)) == sum(
            len(d.entities) for d in documents
        )
