"""Random files, in which prose is spelled with the letters a to m, and all else without them where it can be."""

import random
import re
from html.parser import HTMLParser

import pysubs2
import pytest
from markdown_it import MarkdownIt

from fairseq_coref.documents.layouts import read_layout
from tests.documents.layouts.kit import translated

WORDS = "bed cake milk field lamb badge calm black dame glad".split()
PROSE = re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(WORDS)})(?![^\W_])")
PLAIN = ["{name}", "{{ user.name }}", "%s", "%(count)d", "https://example.org/a_b?c=1", "me@example.org"]
TAGS = [("<b>", "</b>"), ("<i>", "</i>")]
ATOMS = {
    "lines": [*PLAIN, "`make all`"],
    "markdown": [
        *PLAIN,
        "`make *all*`",
        "&amp;",
        r"\*",
        "<kbd>ctrl</kbd>",
        "<https://x.org>",
        "![alt](a.png)",
        "$x_i$",
    ],
    "html": [
        *PLAIN,
        "<code>make <b>all</b></code>",
        "&lt;",
        "&#169;",
        '<span translate="no">acme</span>',
        "<img src=a>",
    ],
    "srt": PLAIN,
    "vtt": [*PLAIN, "&amp;"],
}
PAIRS = {
    "markdown": [("**", "**"), ("_", "_"), ("~~", "~~"), ("[", '](page.md "title")'), ("[", "][ref]"), TAGS[0]],
    "html": [*TAGS, ('<a href="page.html"\n class=link>', "</a>")],
    "vtt": [*TAGS, ("<c.loud>", "</c>")],
}
LAYOUTS = ["lines", "sentences", "text", "markdown", "html", "srt", "vtt"]


def phrase(rng, layout, wrap, pairs):
    text = rng.choice(WORDS)
    for _ in range(rng.randrange(4)):
        text += wrap if rng.random() < 0.2 else " "
        if rng.random() < 0.2:
            text += f"{rng.choice(ATOMS.get(layout, ATOMS['lines']))} "
        elif pairs and rng.random() < 0.3:
            opener, closer = rng.choice(pairs)
            text += (
                f"{opener}{phrase(rng, layout, wrap, [each for each in pairs if each[0][:2] != opener[:2]])}{closer} "
            )
        text += rng.choice(WORDS)
    return text


def source(layout, seed):
    rng = random.Random(seed)

    def words(wrap=" "):
        return phrase(rng, layout, wrap, PAIRS.get(layout, TAGS))

    def prose(wrap=" "):
        text = rng.choice([" ", "  ", wrap]).join(f"Calm {words(wrap)}." for _ in range(rng.randint(1, 3)))
        return f"<u>{text}</u>" if rng.random() < 0.1 else text

    def cue(number):
        text = rng.choice([words("\n"), prose("\n"), f"- {prose()}\n- {prose()}", f"<i>{rng.choice(WORDS)}</i>"])
        if layout == "srt":
            return f"{number}\n00:00:{number:02},000 --> 00:00:{number:02},900\n{{\\an8}}{text}\n"
        return f"intro\n00:{number:02}.000 --> 00:{number:02}.900 align:start\n<v Tom>{text}\n\nNOTE not shown\n"

    nl = "\n"
    blocks = {
        "lines": lambda: [f"  {prose()}", f"\t- {prose()}\t{prose()} ", ""],
        "text": lambda: [f"  {prose(nl + '  ')}\n", f"- {prose(nl + '  ')}\n- {prose()}\n \n"],
        "markdown": lambda: [
            f"## {words()} ##\n",
            f"{prose(nl)}  \n{prose()}[^1]\n",
            f"Calm *bed {words()}. Calm* bed {words()}.\n",
            f"> {prose(nl + '> ')}\n",
            f"1. {prose(nl + '   ')}\n   - [x] {prose()}\n",
            f"| {words()} | `x \\| y` |\n|---|:-:|\n| 1 | {prose()} |\n",
            "```python\nprint('some code')\n```\n\n    more code\n\n<!-- a remark -->\n",
        ],
        "html": lambda: [
            f"<p>{prose(nl + '   ')}<br>\n{prose()}<!-- a remark --></p>",
            f"<ul>\n\t<li>{prose()}\n\t<li translate=no>not this<li>{words()}</ul>",
            "<script>if (x < 1) say('<p>no</p>')</script><style>p { top: 0 }</style><pre> some\n code</pre>",
        ],
    }
    if layout in ("srt", "vtt"):
        return "WEBVTT\n\n" * (layout == "vtt") + "\n".join(map(cue, range(1, 7)))
    text = "\n".join(rng.choice(blocks.get(layout, blocks["lines"])()) for _ in range(5))
    return f"---\ntitle: not this\n---\n{text}\n[ref]: https://example.org\n" if layout == "markdown" else text


def saved(text, seed):
    return "\ufeff" * (seed % 2) + text.replace("\n", ["\n", "\r\n", "\r"][seed % 3])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_copy_is_the_same_and_capitals_change_only_prose(layout):
    for seed in range(40):
        text = saved(source(layout, seed), seed)
        assert translated(text, layout, str) == text
        assert translated(text, layout, str.upper) == PROSE.sub(lambda word: word[0].upper(), text), seed


@pytest.mark.parametrize("layout", LAYOUTS)
def test_offsets_cover_the_prose_and_no_other_word(layout):
    for seed in range(10):
        text = saved(source(layout, seed), seed)
        prose = " ".join(text[start:end] for start, end in read_layout(text, layout).prose_spans())
        assert re.findall(r"[a-zA-Z]+", prose) == PROSE.findall(text)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.seen, self.open = [], []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.seen.append((tag, attrs))
        self.open += [tag] * (tag not in ("img", "br", "li"))

    def handle_endtag(self, tag):
        assert tag in ("img", "br", "li") or self.open.pop() == tag


@pytest.mark.parametrize("layout", ["markdown", "html", "srt", "vtt"])
def test_any_translation_leaves_the_structure_as_another_parser_sees_it(layout):
    rng = random.Random(0)
    noise = "<u> </p> &amp; * ** _a_ ` [a](b) # - 1. > | \\ --> ! ~~ --- Haus".split()

    def garble(sentence):
        words = [*rng.sample(sentence.split(), k=rng.randint(1, len(sentence.split()))), *rng.sample(noise, k=2)]
        return " ".join(rng.sample(words, k=len(words)))

    def structure(text):
        if layout in ("srt", "vtt"):
            cues = pysubs2.SSAFile.from_string(text, layout, keep_html_tags=True)
            assert all(cue.text for cue in cues)
            return [(cue.start, cue.end) for cue in cues], sorted(re.findall(r"</?\w[^<>]*>|%s|\{name\}", text))
        page = MarkdownIt().enable(["table", "strikethrough"]).render(text) if layout == "markdown" else text
        return sorted(Tags(page).seen), page.count("{name}")

    for seed in range(60):
        text = source(layout, seed)
        result = translated(text, layout, garble)
        assert structure(result) == structure(text), (text, result)
