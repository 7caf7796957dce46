"""What is drawn, as the terminal shows it. The page and the snippet draw the same pieces."""

import re
import sys
from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.api.view import layout, to_ansi, to_html, to_snippet
from fairseq_coref.api.view.layout import direction, rows_of
from fairseq_coref.api.view.picture import Picture
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.text import align_words
from fairseq_coref.errors import InputError
from tests.api.view.zeros import LESSON, with_zeros
from tests.documents.samples import CONLLU, read, sentence


def raw(text, words, sentence_starts, *clusters):
    document = sentence(words, *clusters)
    return replace(document, sentence_starts=sentence_starts, text=text, char_spans=align_words(text, document.words))


@pytest.mark.parametrize(
    "document, shown",
    [
        (sentence("Mia said it was her", [(0, 0), (4, 4)]), "[Mia]1 said it was [her]1"),
        (sentence("a b c d e f", [(0, 5), (2, 3), (2, 5), (5, 5)]), "[a b [[c d]1 e [f]1]1]1"),
        (sentence("a b c d", [(0, 2), (1, 3)]), "[a [b c…]1]1 […d]1"),
        (sentence("a b", [(0, 0)], [(0, 0)]), "[[a]2]1 b"),
        (replace(sentence("a b c", [(1, 2)]), sentence_starts=[0, 2]), "a [b…]1\n[…c]1"),
        (sentence("Ana \u200b said", [(1, 1)]), "Ana [\u200b]1 said"),
        (sentence("Rain fell ."), "Rain fell ."),
        (Document("empty", [], []), ""),
        (Document("hollow", ["a"], [0], [Entity([]), Entity([Mention.span(0, 0)])]), "[a]2"),
        (raw("Öz's  cat\nleft. Oh.\n\nHe wept", "Öz 's cat left . Oh . He wept", [0, 5, 7], [(0, 0), (7, 7)]),
         "[Öz]1's cat left. Oh.\n[He]1 wept"),
        (raw("北京2008年", "北京 2008 年", [0], [(0, 0)]), "[北京]1 2008年"),
        (replace(sentence("a b c"), speakers=["Ann", "Ann", "Bo"]), "Ann: a b\nBo: c"),
    ],
)  # fmt: skip
def test_brackets(document, shown):
    assert to_ansi(document, color=False) == shown
    assert to_html(document).count("<mark") == to_snippet(document).count("<sub") == shown.count("[")


def test_zeros_gaps_and_spacing_of_conllu(tmp_path):
    (document,) = read(tmp_path, CONLLU)
    assert to_ansi(document) == "Inés: [∅]1 Llegó y vea [lo]2\n-: [Un perro…]2 [le]1 ladró, […enorme]2"


@pytest.mark.parametrize(
    "marked, shown",
    [
        (LESSON, LESSON),
        ("[∅]1¿Vino[∅]2? Sí[∅]1", "[∅]1¿Vino[∅]2? Sí[∅]1"),
        ("[Ana]1 vino.\n[∅]1Habló", "[Ana]1 vino.\n[∅]1Habló"),
        ("[Ana]1 vino.[∅]1\nHabló", "[Ana]1 vino.\n[∅]1 Habló"),
        ("Llueve.∅\nSe ∅oye [lo que ∅ cae]1", "Llueve.\nSe oye [lo que cae]1"),
        ("vio [∅dos]1 y [tres∅]2", "vio [∅dos]1 y [tres∅]2"),
    ],
)
def test_zeros_in_raw_text(marked, shown):
    assert to_ansi(with_zeros(marked), color=False) == shown


@given(st.lists(st.sampled_from(["uno", "_", " ", "\n", ".", "¿", "∅", "[∅]1", "[dos]2"])).map("".join))
def test_zeros_change_no_text(marked):
    document = with_zeros(marked)
    page = re.findall(r"<p dir=.*?</p>", to_html(document))
    snippet = re.sub(r"<sub.*?</sub>|∅", "", to_snippet(document).replace("</div>", " "))
    terminal = re.sub(r"[\[∅]|\]\d", "", to_ansi(document, color=False))
    for shown in (" ".join(page), snippet, terminal):
        assert re.sub("<.*?>", "", shown).split() == document.text.split()
    assert "".join(page).count("data-empty") == to_snippet(document).count("∅") == marked.count("[∅")


def test_a_zero_adds_no_space_to_conllu(tmp_path):
    rows = ["1 ¿ _ _ _ _ 2 punct _ SpaceAfter=No", "1.1 _ _ _ _ _ _ _ 2:nsubj Entity=(e1)", "2 Vino _ _ _ _ 0 root _ _"]
    (document,) = read(tmp_path, "# global.Entity = eid\n" + "\n".join(rows).replace(" ", "\t") + "\n\n")
    assert to_ansi(document) == "¿[∅]1Vino"
    assert to_ansi(document.with_entities([])) == "¿ ∅ Vino"


def test_colour(monkeypatch):
    document = sentence("her cat", [(0, 0)], [(0, 1)])
    colored = "\x1b[33m[\x1b[0m\x1b[36m[\x1b[0m\x1b[36mher\x1b[0m\x1b[36m]1\x1b[0m\x1b[33m cat\x1b[0m\x1b[33m]2\x1b[0m"
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal, shown in ((False, "[[her]1 cat]2"), (True, colored)):
        monkeypatch.setattr(sys.stdout, "isatty", is_terminal.__bool__)
        assert to_ansi(document) == shown
    monkeypatch.setenv("NO_COLOR", "1")
    assert to_ansi(document) == "[[her]1 cat]2"
    assert to_ansi(document, color=True) == colored


def test_control_characters_are_shown():
    words = ["\x1b[2J", "a\rb\n", "\x9b1m", "\u202eabc", "\ud800", "می\u200cرود"]
    document = Document("\ud800", words, [0], [Entity([Mention.span(0, 5)], "\0")], speakers=["\x07"] * 6)
    assert to_ansi(document) == "␇: [␛[2J a␍b␊ ⟨U+009B⟩1m ⟨U+202E⟩abc ⟨U+D800⟩ می\u200cرود]1"
    assert not set(b"\0\x07\x1b\r") & set((to_html(document) + to_snippet(document)).encode())


@pytest.mark.parametrize(
    "text, flow", [("IBM הודיעה היום", "rtl"), ("قال إنه", "rtl"), ("שלום means peace", "ltr"), ("12 .", "before")]
)
def test_most_letters_give_the_direction(text, flow):
    assert direction(text, "before") == flow


@given(st.lists(st.sets(st.integers(0, 11), min_size=1), max_size=8), st.sets(st.integers(1, 11)))
def test_the_pieces_of_a_mention_cover_just_its_words(word_sets, starts):
    def ranges(words):
        firsts, lasts = ([word for word in sorted(words) if word + step not in words] for step in (-1, 1))
        return tuple(zip(firsts, lasts, strict=True))

    entities = [Entity([Mention(ranges(words))]) for words in word_sets]
    document = Document("doc", [str(word) for word in range(12)], [0, *sorted(starts)], entities)
    covered, pieces = defaultdict(list), defaultdict(list)

    def walk(content, numbers):
        for item in content:
            if not isinstance(item, str):
                pieces[item.mark].append(item)
                walk(item.content, [*numbers, item.mark.number])
            elif item.strip():
                for number in numbers:
                    covered[number].append(int(item))

    for row in rows_of(Picture.of(document)):
        walk(row.cells[0], [0])
    assert covered == dict(enumerate([list(range(12)), *map(sorted, word_sets)]))
    for each in pieces.values():
        assert [p.is_first for p in each] == [p.is_last for p in reversed(each)] == [True] + [False] * (len(each) - 1)


def test_a_text_without_sentences_is_cut_into_rows_and_a_snippet_says_where_it_stops():
    document = sentence("word " * 7500)
    assert [len(line.split()) for line in to_ansi(document).splitlines()] == [1000] * 7 + [500]
    assert "and 2,500 more words" in to_snippet(document)


def test_limits(monkeypatch):
    deepest = [(0, last) for last in range(100)]
    assert to_html(sentence("a " * 101, deepest)).count("<mark") == 100
    assert to_ansi(sentence("a " * 101, deepest)).startswith("[" * 100)
    with pytest.raises(InputError, match="'doc': more than 100 mentions cover word 1,"):
        to_html(sentence("a " * 101, [*deepest, (0, 100)]))
    monkeypatch.setattr(layout, "MAX_CUTS", 5)
    with pytest.raises(InputError, match=r"cross each other .* more than 5 times"):
        to_ansi(sentence("a " * 20, [(first, first + 9) for first in range(10)]))
    monkeypatch.setattr("fairseq_coref.api.view.page.MAX_WORDS", 3)
    with pytest.raises(InputError, match="at most 3 words"):
        to_html([sentence("a b")] * 2)
    with pytest.raises(InputError, match="no document"):
        to_html([])
    with pytest.raises(InputError, match="does not lie within its 2 words"):
        to_snippet(sentence("a b", [(1, 2)]))
