import re

import pytest

from fairseq_coref import InputError, Result, make_document
from fairseq_coref.documents import Entity, Mention
from fairseq_coref.documents.text import covering_words
from tests.annotated import annotated


def rewritten(source, name, layout):
    """With the name's first place and every "he", "it" and "its" as one entity, be they prose or not."""
    spans = [(source.index(name), source.index(name) + len(name))]
    spans += [found.span() for found in re.finditer(r"(?i)\b(he|its?)\b", source)]
    texts = set()
    raw, prose = (
        make_document(source, mentions=spans, language="en"),
        make_document(source, layout=layout, language="en"),
    )
    for document in (raw, prose) if layout else (raw,):
        words = {covering_words(document.char_spans, *span) for span in spans}
        entity = Entity(sorted(Mention.span(first, last) for first, last in words if first <= last))
        texts.add(Result(document.with_entities([entity])).rewrite(layout=layout).text)
    [text] = texts
    return text


@pytest.mark.parametrize(
    "layout, name, source, expected",
    [
        (None, "Rome", "Rome fell. See http://a.org/it or it@a.org, as it fell.", "as Rome fell."),
        (
            "markdown",
            "Rome",
            "Rome fell. Type `it`.\n\n```\nit = 1\n```\n\n    it\n\n[A](it) says it fell.",
            "says Rome fell.",
        ),
        (
            "markdown",
            "Rome",
            "---\nit: 1\n---\nRome fell. [it] too.\r\n\r\n[it]: /a\r\n\r\n> *It* fell.",
            "> *Rome* fell.",
        ),
        ("markdown", "The **old** [town](/a)", "The **old** [town](/a) fell. We saw it.", "We saw the old town."),
        ("markdown", "The old\n> town", "> The old\n> town fell. We saw it.", "We saw the old town."),
        ("markdown", "The `cat` tool", "The `cat` tool fell. We saw it.", "We saw the `cat` tool."),
        ("markdown", "`a_b()`", "`a_b()` fell. Its value is 1.", "`a_b()`'s value is 1."),
        (None, "`cat`", "`cat` fell. It is old.", "`cat` is old."),
        ("html", "The <code>a</code> tag", "<p>The <code>a</code> tag fell. It sat.", "The <code>a</code> tag sat."),
        ("markdown", "The `a|b` tool", "The `a|b` tool fell. We saw it.", "We saw it."),
        ("markdown", "The `cat` tool", "The `cat` tool fell.\n\n<p>We saw it.</p>", "We saw it.</p>"),
        ("markdown", "The www.a.org site", "The www.a.org site fell. We saw it.", "We saw it."),
        ("markdown", "Tom", "Tom came. **He**'d left.", "**Tom** had left."),
        ("markdown", "AT&T", "AT&T fell.\n\n| A | B |\n|---|---|\n| its rate | 2 |", "| AT&T's rate | 2 |"),
        (
            "html",
            "Rome",
            '<p title="it">Rome fell.<script>it</script><!-- it --> <code>it</code>. <i>It</i> fell.',
            "<i>Rome</i> fell.",
        ),
        ("markdown", "The ~~old~~ new town", "The ~~old~~ new town fell. We saw it.", "We saw it."),
        ("html", "Tom Lee", "<p>Tom Lee<sup><a href=#n>1</a></sup> came. He sat.</p>", "came. Tom Lee sat.</p>"),
        ("html", "The 10<sup>3</sup> mark", "<p>The 10<sup>3</sup> mark fell. We saw it.</p>", "We saw it.</p>"),
        ("html", "The <del>red</del> cat", "<p>The <del>red</del> cat fell. We saw it.</p>", "We saw it.</p>"),
        ("html", "AT&amp;T", "<h1>AT&amp;T</h1><p>It fell.</p>", "<p>AT&amp;T fell.</p>"),
        ("html", "Tom <b>Lee", "<p>Tom <b>Lee</b> came. He sat.</p>", "came. Tom Lee sat.</p>"),
    ],
)
def test_only_prose_changes(layout, name, source, expected):
    text = rewritten(source, name, layout)
    assert text.endswith(expected) and source.startswith(text.removesuffix(expected))


def test_a_name_is_escaped_for_its_place():
    source = "Ada\\*Co fell. We saw it."
    assert rewritten(source, "Ada\\*Co", "markdown") == "Ada\\*Co fell. We saw Ada\\*Co."
    result = annotated("<p>[Tom]1 came. [He]1 sat.</p>", "en")
    assert result.rewrite(pronouns={"he": "<{}>"}, layout="html").text == "<p>Tom came. &lt;Tom&gt; sat.</p>"


def test_a_document_with_a_layout_has_the_words_of_its_prose():
    source = '<p class="a">Tom&#39;s <b>dog</b> ran <code>rm -r</code>.</p><style>p {}</style><p>It sat'
    document = make_document(source, layout="html", language="en")
    assert document.sentences == [["Tom", "'s", "dog", "ran", "rm_-r", "."], ["It", "sat"]]
    assert [source[start:end] for start, end in document.char_spans[1:5]] == [
        "&#39;s",
        "dog",
        "ran",
        "<code>rm -r</code>",
    ]
    with pytest.raises(InputError, match="a text alone"):
        make_document(words=["a"], layout="html")
