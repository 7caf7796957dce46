import pytest

from fairseq_coref.documents.layouts import layout_from_name
from fairseq_coref.errors import FormatError, InputError
from tests.documents.layouts.kit import sentences, translated


def srt(*cues, step=1):
    return "\n".join(
        f"{n}\n00:00:{n * step:02},000 --> 00:00:{n * step:02},900\n{cue}\n" for n, cue in enumerate(cues, 1)
    )


def vtt(*cues):
    return "WEBVTT\n\n" + "\n".join(f"00:0{n}.000 --> 00:0{n}.900\n{cue}\n" for n, cue in enumerate(cues, 1))


@pytest.mark.parametrize(
    "layout, source, expected",
    [
        (
            "html",
            "<p>Click <b>Save</b>\n to keep&nbsp;it. Fish &amp; chips.",
            ["Click Save to keep it.", "Fish & chips."],
        ),
        ("html", "<a href=a>Home</a> | <a href=b>About us</a>", ["Home", "About us"]),
        ("html", "<p>Main Street<br>London is<br>big</p>", ["Main Street", "London is big"]),
        (
            "html",
            '<div translate="no">No <p translate="yes">Yes</p> no</div><p translate=no>No<p>Again',
            ["Yes", "Again"],
        ),
        ("html", "<p><img src=a> Press <img src=b> now, <?php if ($a > 1) echo 'x' ?>Tom", ["Press {X1} now, Tom"]),
        ("markdown", "Run `a. B` or `c`. Then `c`.", ["Run {X1} or {X2}.", "Then {X2}."]),
        ("markdown", '<div translate="no">\n\nNot this.\n\n</div>\n\nBut this.', ["But this."]),
        (
            "markdown",
            "> [!NOTE]\n> It costs $5 or $6.\n\n[^a]: See *this* page.",
            ["It costs $5 or $6.", "See this page."],
        ),
        ("lines", "Add <file> at 50% off, 5%s.\tNext\n1234\n{name}", ["Add {X1} at 50% off, 5%s.", "Next"]),
        (
            "text",
            "A well-\nknown trans-\n  lation of pre-\nand post-\nSoviet art.",
            ["A well-known translation of pre- and post-Soviet art."],
        ),
        ("text", "We re-\ncover it, and re-cover all.", ["We re-cover it, and re-cover all."]),
        ("srt", srt("I saw", "<i>Tom there.</i>", "- Who?\n- TOM: Me."), ["I saw Tom there.", "Who?", "Me."]),
        ("srt", srt("I saw", "him.", step=9), ["I saw", "him."]),
        (
            "srt",
            srt("[door slams]", "♪ We sing ♪", "Hello\n\nthere.", "42"),
            ["door slams", "We sing", "Hello there."],
        ),
        (
            "vtt",
            "WEBVTT\nKind: captions\n\nSTYLE\n::cue { top: 0 }\n\n00:01.000 --> 00:02.000\n<v A>Go <00:01.500>on",
            ["Go on"],
        ),
        ("vtt", vtt("<v Ana>I think we</v>", "<v Ana>should.</v>", "<v Bo>no</v>"), ["I think we should.", "no"]),
        (
            "vtt",
            vtt("Ana Lee: I think we", "Ana Lee: should.", "Bo: yeah", "Ana Lee: Fine."),
            ["I think we should.", "yeah", "Fine."],
        ),
        ("vtt", vtt("Hello.\n \n2\n00:01.900 --> 00:02.000\nBye."), ["Hello.", "Bye."]),
        ("srt", srt("- I saw", "- him.", "But you--", "Shut up!"), ["I saw", "him.", "But you--", "Shut up!"]),
        (
            "text",
            "Notes\n=====\nDo this:\na) one\nb) two\n\n    git add it\n    git commit",
            ["Notes", "Do this:", "one", "two", "git add it", "git commit"],
        ),
        ("text", "name    size\napple   small", ["name size", "apple small"]),
        ("html", '<button><span class="material-icons">delete</span> Remove</button>', ["{X1} Remove"]),
        (
            "html",
            "---\nlayout: a\n---\nHi <?= $u->name ?>, <%= n %> for %%id%% or *|ID|*.",
            ["Hi {X1}, {X2} for {X3} or {X4}."],
        ),
        ("html", '<a {% if n > 1 %}class="on"{% endif %}>Next</a>', ["Next"]),
        ("html", "Tags: <a>tea</a> <a>food</a>", ["Tags: tea", "food"]),
        (
            "text",
            "-   We pay on the first\n    day (see part\n3) and go.",
            ["We pay on the first day (see part 3) and go."],
        ),
        ("markdown", 'We then\nimport it by "Load"\nfor ${\\bf x} = y$.', ['We then import it by "Load" for {X1}.']),
        ("html", "See <a>input</a>/<a>output</a> now.", ["See input/output now."]),
        ("markdown", "---\n---\n\nUse a <pre> tag here.\n\n---\nRun it.", ["Use a {X1} tag here.", "Run it."]),
        ("markdown", "See [it]({{ site.url }}/a.html) and [Model][pkg.Model].", ["See it and Model."]),
        ("markdown", "Go on\n:::tip Save time\nuse it\n:::", ["Go on", "Save time", "use it"]),
        ("markdown", ":::note[Read *this*]{.wide}\n\nNow.\n:::\n\n::: info\nGo.\n:::", ["Read this", "Now.", "Go."]),
        ("markdown", "::: code-group Lists\nGo.\n:::", ["Go."]),
        ("markdown", "**Author:** Ana\n**Date:** May", ["Author: Ana", "Date: May"]),
        (
            "markdown",
            "import Tabs from '@theme/Tabs';\n\n[TOC]\n\n# Top { #a }\n\n*[A]: An a",
            ["Top"],
        ),
        (
            "markdown",
            "{% highlight c %}\nint a;\n\nreturn a;\n{% endhighlight %}\n\n::: a.B\n    options: no\n\nGo.{: .note }",
            ["Go."],
        ),
    ],
)
def test_what_the_model_reads(layout, source, expected):
    assert sentences(source, layout) == expected


@pytest.mark.parametrize(
    "layout, source, table, expected",
    [
        (
            "html",
            "She has <b>bought</b> an <i>old</i> house.",
            {"She has bought an old house.": "Sie hat ein altes Haus gekauft.", "bought": "kaufte", "old": "alt"},
            "Sie hat ein <i>altes</i> Haus <b>gekauft</b>.",
        ),
        ("html", "<b>Do</b> <i>go</i>", {"Do go": "Geh", "Do": "Tu", "go": "geh"}, "<i>Geh</i> <b>Tu</b>"),
        ("html", "<b>Go. Run</b> on", {"Go.": "Geh.", "Run on": "Lauf zu"}, "<b>Geh. Lauf</b> zu"),
        (
            "html",
            "We <b>back up</b> data",
            {"We back up data": "Daten wir sichern", "back up": "Hilfe", "We data": "Daten wir"},
            "Daten wir <b>sichern</b>",
        ),
        ("html", "Drink H<sub>2</sub>O", {"Drink H2O": "H2O trinken"}, "H<sub>2</sub>O trinken"),
        ("html", "<meta charset=latin1>Door", {"Door": "Tür <a>"}, "<meta charset=latin1>T&#252;r &lt;a&gt;"),
        (
            "markdown",
            "See [help].\n\n[help]: a",
            {"See help.": "Hilfe lesen.", "help": "Hilfe"},
            "[Hilfe][help] lesen.\n\n[help]: a",
        ),
        (
            "markdown",
            "- [Go]\n- [Stay][]\n\n[go]: a\n[stay]: b",
            {"Go": "Geh"},
            "- [Geh][Go]\n- [Stay][]\n\n[go]: a\n[stay]: b",
        ),
        ("markdown", "[Go. Run.]\n\n[Go. Run.]: a", {"Go.": "Geh."}, "[Geh. Run.][Go. Run.]\n\n[Go. Run.]: a"),
        (
            "vtt",
            vtt("<v A>I saw</v>", "<v A>the dog.</v>"),
            {"I saw the dog.": "Ich sah den Hund."},
            vtt("<v A>Ich sah</v>", "<v A>den Hund.</v>"),
        ),
        (
            "srt",
            srt("AL: I saw", "AL: the dog."),
            {"I saw the dog.": "Ich sah den Hund."},
            srt("AL: Ich sah", "AL: den Hund."),
        ),
        ("markdown", "- May 3", {"May 3": "3. Mai *a* a_b"}, r"- 3\. Mai \*a\* a_b"),
        ("lines", " 1. Go.\n120) wait\n", {"Go.": "Geh.", "wait": "warte"}, " 1. Geh.\n120) warte\n"),
        ("sentences", "1. Go. Now.\n- wait\n", {"Go. Now.": "Los.", "wait": "warte"}, "1. Los.\n- warte\n"),
        ("lines", "\tHi {a}, {b}", {"Hi {X1}, {X2}": "{X2} hallo {X2}"}, "\t{b} hallo {a}"),
        (
            "prose",
            "  One\n two.\r\n\r\nThree.",
            {"One two.": "Eins zwei.", "Three.": "Drei."},
            "  Eins zwei.\r\n\r\nDrei.",
        ),
        (
            "srt",
            srt("<i>I know that you</i>", "<i>saw him there.</i>"),
            {"I know that you saw him there.": "Ich weiß, dass du ihn dort gesehen hast."},
            srt("<i>Ich weiß, dass du ihn</i>", "<i>dort gesehen hast.</i>"),
        ),
        ("srt", srt("Thank", "you."), {"Thank you.": "Danke."}, srt("Danke.", "…")),
        ("srt", srt("Thank", "you."), {"Thank you.": "谢谢你们。"}, srt("谢谢", "你们。")),
        (
            "srt",
            srt("Call if you need help."),
            {"Call if you need help.": "Rufen Sie uns bitte an, wenn Sie Hilfe brauchen."},
            srt("Rufen Sie uns bitte an,\nwenn Sie Hilfe brauchen."),
        ),
    ],
)
def test_what_is_written(layout, source, table, expected):
    assert translated(source, layout, table) == expected


@pytest.mark.parametrize(
    "layout, source, message",
    [
        ("srt", "Hello\n", "file:1: expected times"),
        ("srt", srt("A") + "\n2\n00:00:02,000 -> 00:00:03,000\nB\n", "file:6: expected times"),
        ("srt", srt("A") + "\n2\nB\n", "file:6: expected times"),
        ("vtt", srt("A"), "file:1: a WebVTT file starts with WEBVTT"),
        ("vtt", "WEBVTT\n\n00:01.000 -> 00:02.000\n\n", "file:3: expected times"),
        ("html", "<p>A\n<!-- B\n<p>C", "file:2: a tag, comment, script or style starts here, but never ends"),
        ("html", "<p>A\n<script>B", "file:2: a tag, comment"),
        ("html", '<p>A\n<a href="B', "file:2: a tag, comment"),
        ("html", "<div>\n" * 300, "file:201: elements are nested more than 200 deep"),
        ("markdown", "A\n\n" + ">" * 300 + " B", "file:3: lists and quotations are nested over 100"),
    ],
)
def test_faulty_files(layout, source, message):
    with pytest.raises(FormatError, match=message):
        sentences(source, layout)


def test_names():
    assert [layout_from_name(name) for name in ("a.SRT", "a.md.gz", "a.txt", "-")] == ["srt", "markdown", None, None]
    with pytest.raises(InputError, match="must be one of lines"):
        sentences("", "pdf")


@pytest.mark.parametrize(
    "target, source, right",
    [
        ("fr", "*It* is broken.", "*Elle* est brisée."),
        ("fr", "*It* is a gift.", "*C'est* un cadeau."),
        ("fr", "Open the door and close **it**.", "Ouvrez la porte et fermez-**la**."),
        ("de", "She says *it* is old.", "Sie sagt, *er* ist alt."),
    ],
)
def test_tags_around_it_go_around_the_chosen_pronoun(target, source, right):
    alone = {"It": "Il", "it": "et" if target == "fr" else "sie", "is broken.": "est cassé."}
    assert translated(source, "markdown", alone | {source.replace("*", ""): right.replace("*", "")}, target) == right


@pytest.mark.parametrize(
    "layout, source, expected",
    [
        ("html", "<div><span>Name</span><span>Price</span></div>", ["Name", "Price"]),
        ("html", "<span>Free delivery</span>\n  <span><b>Easy</b> returns</span>", ["Free delivery", "Easy returns"]),
        ("html", "<p><span>T</span><span>he end</span> of <b>Ana</b> <i>Lee</i></p>", ["The end of Ana Lee"]),
        ("markdown", "See [it][g].[^1]\n\n[^1]: On a laptop.\n[g]: /guide\n", ["See it.", "On a laptop."]),
        ("markdown", "[^a]: Optional.\n\n    And more.\n\n        code\n", ["Optional.", "And more."]),
        ("markdown", '!!! note "Back up"\n\n    It matters.\n\nGo on.', ["Back up", "It matters.", "Go on."]),
        ("markdown", '??? tip\n    === "Linux"\n\n        Open it.\n', ["Linux", "Open it."]),
        ("markdown", "!!! warning Do not!\n\n    It breaks.", ["It breaks."]),
        ("markdown", "Log:\n[John]: Hello.", ["Log: [John]: Hello."]),
        ("markdown", "1. **Install it**\n   Run this.", ["Install it", "Run this."]),
        ("html", "<p><span>We went to </span><span>Paris</span><span> in May.</span>", ["We went to Paris in May."]),
        ("html", '<p>Press <i class="icon"></i><b>Save</b> now.', ["Press Save now."]),
        ("html", "<p>By <span>John</span>\n<span>Smith</span> in May.", ["By John Smith in May."]),
        ("text", "THANK YOU, MRS. BAKER. HELP ME, MARK!", ["Thank you, Mrs. Baker.", "Help me, Mark!"]),
        ("text", "THE IT DEPARTMENT FLEW TO THE US. WHAT?", ["The IT department flew to the US.", "What?"]),
        ("text", "SELECT NAME FROM USERS WHERE ID = 1;", ["SELECT NAME FROM USERS WHERE ID = 1;"]),
        ("markdown", "```\n!!! note\n    code\n```\n", []),
        ("markdown", "> **Note**\n> This is slow.", ["Note", "This is slow."]),
        ("markdown", "We met **Ana**\nLee there.", ["We met Ana Lee there."]),
        ("text", "I DON'T HAVE THE USB KEY, ANA.", ["I don't have the Usb key, Ana."]),
        ("text", "IT DEPARTMENT\n\nMAKE IT WORK.", ["IT department", "Make it work."]),
        ("text", "HTTP GET", ["HTTP GET"]),
    ],
)
def test_labels_notes_and_capitals(layout, source, expected):
    assert sentences(source, layout) == expected
    assert translated(source, layout, {}) == source


def test_a_sentence_in_capitals_gets_them_back():
    table = {"Do not open the door, {X1}.": "Öffne die Tür nicht, {X1}."}
    assert translated("DO NOT OPEN THE DOOR, {name}.", "text", table) == "ÖFFNE DIE TÜR NICHT, {name}."
