from dataclasses import replace
from itertools import accumulate, combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.reduction import merge_ranges
from tests.documents.samples import SAMPLES, clusters, read, sentence, udapi_mentions, write

WORDS = st.sampled_from(["Mia", "#", "_", "-", "(1)", "0", "12", "|", "New York", "é", "好", '"', "\\", "\u200b", "="])
NAMES = st.sampled_from(["doc", "7", "a_0", "a b", "x); y", "#a", "nw/wsj/00/wsj_0001_0", "nw/wsj/00/wsj_0001_12"])


def clash(one, other):
    """Whether brackets could not tell these two mentions of an entity from another two."""
    if one.is_discontinuous and other.is_discontinuous:
        return one.first_word <= other.last_word and other.first_word <= one.last_word
    pairs = (sorted([a, b]) for a in one.word_ranges for b in other.word_ranges)
    return any(first[0] < second[0] <= first[1] < second[1] for first, second in pairs)


@st.composite
def documents(draw, rich=False):
    """Rich documents have what only CoNLL-U can hold: heads, gaps in mentions, and empty nodes."""
    sentences = draw(st.lists(st.lists(WORDS, min_size=1, max_size=6), max_size=3))
    words = [word for each in sentences for word in each]
    document = Document(draw(NAMES), words, [0, *accumulate(map(len, sentences))][:-1])
    if not words:
        return document

    def mention():
        start, stop = draw(st.sampled_from(document.sentence_ranges))
        chosen = sorted(draw(st.sets(st.integers(start, stop - 1), min_size=1)))
        if rich:
            return Mention(merge_ranges([(word, word) for word in chosen]), draw(st.sampled_from(chosen)))
        return Mention.span(chosen[0], chosen[-1])

    for _ in range(draw(st.integers(0, 3))):
        kept = []
        for new in sorted({mention() for _ in range(draw(st.integers(1, 4)))}):
            if not any(clash(new, old) for old in kept):
                kept.append(new)
        document.entities.append(Entity(kept))
    if draw(st.booleans()):
        document.speakers = ["Ann Lee", *(draw(st.sampled_from(["Ann Lee", "B|%41", "-"])) for _ in words[1:])]
    if rich:
        lasts = {stop - 1 for _, stop in document.sentence_ranges}
        document.empty_words = frozenset(draw(st.sets(st.integers(0, len(words) - 1), max_size=3)) - lasts)
    return document


def essence(document):
    mentions = sorted(entity.mentions for entity in document.entities)
    return document.name, document.sentences, document.speakers, document.empty_words, mentions


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


@given(corpus=st.lists(documents(), min_size=1, max_size=3), formats=st.sampled_from(list(permutations(SAMPLES))))
def test_documents_survive_every_format_in_any_order(folder, corpus, formats):
    current = corpus
    for format in formats:
        written = write(folder, current, format)
        current = read(folder, written)
        assert list(map(essence, current)) == list(map(essence, corpus))
        assert write(folder, current, format) == written


@given(document=documents(), format=st.sampled_from(list(SAMPLES)))
def test_predictions_survive_in_a_file_that_had_other_entities(folder, document, format):
    other = sentence("a", [(0, 0)]).entities if document.words else []
    (stored,) = read(folder, write(folder, [document.with_entities(other)], format))
    (again,) = read(folder, write(folder, [stored.with_entities(document.entities)], format))
    assert essence(again) == essence(document)


@settings(max_examples=150)
@given(document=documents(rich=True).filter(lambda document: document.words))
def test_conllu_holds_everything_and_udapi_agrees(folder, document):
    document = replace(document, words=[f"w{index}" for index in range(len(document.words))])

    def spelled(document):
        return sorted(
            sorted(
                (" ".join(f"w{word}" for word in each.word_indices), f"w{each.head_word}") for each in entity.mentions
            )
            for entity in document.entities
        )

    (again,) = read(folder, write(folder, [document], "conllu"))
    assert essence(again) == essence(document)
    assert spelled(again) == spelled(document) == udapi_mentions(folder / "output.conllu")


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize(
    "document",
    [sentence("Mia said it was her", [(0, 0), (4, 4)]), sentence("a b c d e f", [(0, 5), (2, 3), (2, 5), (5, 5)])],
    ids=["last word", "nested"],
)
def test_edges_and_nesting(tmp_path, caplog, document, format):
    assert read(tmp_path, write(tmp_path, [document], format)) == [document]
    assert not caplog.text


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_crossing_mentions_of_one_entity_are_never_turned_into_others(tmp_path, caplog, format):
    spans = [(first, last) for first in range(4) for last in range(first, 4)]
    for pair in combinations(spans, 2):
        caplog.clear()
        (kept,) = clusters(*read(tmp_path, write(tmp_path, [sentence("a b c d", pair)], format)))
        crosses = clash(*(Mention.span(*span) for span in pair))
        assert kept == list(pair[:1] if crosses else pair)
        assert ("ambiguous in brackets: 1" in caplog.text) == crosses
