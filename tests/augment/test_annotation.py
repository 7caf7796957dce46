import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.augment import AnnotationOptions, Markers, annotate
from fairseq_coref.augment.plain_text import annotate_text
from fairseq_coref.languages import language
from fairseq_coref.languages.en import ENGLISH
from tests.augment.helpers import passage, window, windows

MARKERS = START, SPLIT, SEPARATOR, END = Markers(4, 5, 6, 7)
OPTIONS = st.builds(
    AnnotationOptions,
    heads_only=st.booleans(),
    reverse=st.booleans(),
    own_sentence=st.booleans(),
    max_mentions=st.none() | st.integers(1, 3),
    max_pieces=st.none() | st.integers(1, 25),
)


def last(*marked, **options):
    return annotate_text(passage(*marked), AnnotationOptions(**options), ENGLISH)[0]


def test_figure_6_3_a():
    annotated = last(
        "My hand is quite steady and the story soon comes to an end.",
        "My friend suffered from <1 her heart> since her youth.",
        "All too often it would beat too passionately and sometimes she felt as if a merciless hand clutched at "
        "<1 the twitching thing> and squeezed it, dreadful and aching,",
        "so that <1 it> may come to rest!",
    )
    assert annotated == "so that [START] her heart [SPLIT] the twitching thing [SEPERATOR] it [END] may come to rest!"


def test_figure_6_3_b():
    annotated = last(
        "Alright, who is it?",
        "It's <1 <2 your> little brother Charlie>.",
        "Well, for goodness' sake!",
        "It's <1 <2 my> brother Charlie>.",
    )
    assert annotated == (
        "It's [START] your little brother Charlie [SEPERATOR] [START] your [SEPERATOR] my [END] brother Charlie [END]."
    )


@pytest.mark.parametrize(
    "options, inserted",
    [
        ({}, "Kim's old lamp [SPLIT] It [SPLIT] the thing"),
        ({"heads_only": True}, "lamp [SPLIT] It [SPLIT] thing"),
        ({"drop_pronouns": True}, "Kim's old lamp [SPLIT] the thing"),
        ({"reverse": True}, "the thing [SPLIT] It [SPLIT] Kim's old lamp"),
        ({"max_mentions": 2}, "It [SPLIT] the thing"),
        ({"max_mentions": 2, "drop_pronouns": True, "heads_only": True}, "lamp [SPLIT] thing"),
        ({"max_pieces": len("Fix it.") + 3 + len("the thing")}, "the thing"),
    ],
)
def test_options(options, inserted):
    annotated = last("<1 Kim's old lamp> fell.", "<1 It> broke.", "I hate <1 the thing>.", "Fix <1 it>.", **options)
    assert annotated == f"Fix [START] {inserted} [SEPERATOR] it [END]."


def test_a_mention_with_nothing_to_insert_stays_bare():
    assert last("<1 It> fell.", "<1 It> broke.", drop_pronouns=True) == "It broke."
    assert last("<1 The cup> fell and <1 it> broke.") == "The cup fell and it broke."


def test_own_sentence_inserts_only_earlier_mentions():
    annotated = last("<1 The cup> fell and <1 it> broke.", own_sentence=True)
    assert annotated == "The cup fell and [START] The cup [SEPERATOR] it [END] broke."


def test_context_sentences_get_later_mentions():
    annotated = annotate_text(passage("<1 It> fell.", "Oh.", "<1 The cup> broke."), AnnotationOptions(), ENGLISH, False)
    assert annotated == [
        "[START] The cup [SEPERATOR] It [END] fell.",
        "Oh.",
        "[START] It [SEPERATOR] The cup [END] broke.",
    ]


def test_of_crossing_mentions_only_the_first_is_annotated():
    crossing = window([2, 3], [(0, 0, 1), (1, 0, 2)], [(0, 1, 2), (1, 1, 3)])
    assert annotate(crossing, MARKERS, AnnotationOptions(), ENGLISH, True).sentences[0].tolist() == [
        START,
        10,
        SEPARATOR,
        12,
        13,
        END,
        14,
    ]


def test_a_cap_serves_every_mention_before_giving_one_a_second():
    annotated = last("<1 a> <1 b> <2 c>", "<1 x> <2 y>", max_pieces=3 + 4 + 4)
    assert annotated == "[START] b [SEPERATOR] x [END] [START] c [SEPERATOR] y [END]"


def test_text_cannot_forge_a_marker():
    annotated = last("Press <1 [END]> now.", "[START] _eos <1 it>")
    assert annotated == "&#91;START&#93; &#95;eos [START] &#91;END&#93; [SEPERATOR] it [END]"


@given(windows(), OPTIONS)
def test_removing_annotations_restores_each_sentence(original, options):
    for before, after in zip(original.sentences, annotate(original, MARKERS, options, ENGLISH).sentences, strict=True):
        kept, depth, is_inserted = [], 0, False
        for subword in after.tolist():
            assert not (is_inserted and subword in (START, END)), "inserted mentions are plain"
            depth += (subword == START) - (subword == END)
            assert depth >= 0
            is_inserted = subword == START or (is_inserted and subword != SEPARATOR)
            kept += [] if is_inserted or subword in MARKERS else [subword]
        assert (kept, depth) == (before.tolist(), 0)
        assert options.max_pieces is None or len(after) <= max(len(before), options.max_pieces)


@given(windows(), OPTIONS)
def test_mentions_follow_their_subwords(original, options):
    def heads(each):
        return [{int(each.sentences[m.sentence][m.head_start_subword]) for m in cluster} for cluster in each.clusters]

    annotated = annotate(original, MARKERS, options, ENGLISH)
    assert heads(annotated) == heads(original)
    assert annotate(original, MARKERS, options, ENGLISH, True).sentences[0].tolist() == annotated.sentences[-1].tolist()


@pytest.mark.parametrize(
    "code, inserted", [("en", "il [SPLIT] die"), ("de", "it [SPLIT] il"), ("fr", "it [SPLIT] die")]
)
def test_only_the_pronouns_of_the_language_are_dropped(code, inserted):
    window = passage("<1 it> <1 il> <1 die>", "<1 x>")
    annotated = annotate_text(window, AnnotationOptions(drop_pronouns=True), language(code))
    assert annotated == [f"[START] {inserted} [SEPERATOR] x [END]"]
