import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref import InputError, Result, make_document
from fairseq_coref.documents import Entity, Mention
from tests.annotated import annotated


def test_an_edit_has_its_offsets_in_both_texts():
    rewriting = annotated("Hi. [The boys]1 saw [Öz]2. [They]1're with [him]2.").rewrite()
    first = {"old": "They're", "new": "The boys are", "score": 1.0, "entity": 0, "start_char": 21, "end_char": 28}
    first |= {"new_start_char": 21, "new_end_char": 33, "name_start_char": 4, "name_end_char": 12}
    assert json.loads(json.dumps(rewriting.to_dict()))["edits"][0] == first
    assert rewriting.to_dict()["text"] == "Hi. The boys saw Öz. The boys are with Öz."
    assert [(each.start_char, each.new_start_char, each.entity) for each in rewriting.edits[1:]] == [(34, 39, 1)]


def linked(marked, *links, antecedent=1.0):
    """`links` has, for each mention after the first, its probabilities of the earlier ones by their places."""
    document = annotated(marked, "en").document
    mentions = sorted(mention for entity in document.entities for mention in entity.mentions)
    shares = {
        m: {mentions[at]: share for at, share in own.items()} for m, own in zip(mentions, [{}, *links], strict=True)
    }
    return Result(document, anaphors={each.first_word: antecedent for each in mentions}, links=shares)


def test_the_score_is_the_chance_that_the_links_lead_to_the_name():
    result = linked("[Tom]1 came. [He]1 sat. [He]1 ate.", {0: 0.95}, {1: 0.5, 0: 0.1}, antecedent=0.9)
    assert [each.score for each in result.rewrite(0).edits] == pytest.approx([0.855, 0.9 * (0.475 + 0.1)])
    assert result.replace_pronouns() == "Tom came. Tom sat. He ate."
    assert result.replace_pronouns(min_score=0.9) == result.text
    assert linked("[Rome]1 fell. [It]1 rose.", {0: 0.9}).rewrite(0).edits[0].score == pytest.approx(0.81)


def test_a_sure_description_serves_where_the_name_is_in_doubt():
    result = linked("[Tom]1 came. [The doctor]1 sat. [He]1 ate.", {0: 0.5}, {1: 1.0})
    assert result.replace_pronouns().endswith("The doctor ate.")
    assert result.replace_pronouns(min_score=0.4).endswith("Tom ate.")


def test_a_name_is_no_surer_than_the_pronoun_inside_it():
    result = linked("[Tom]1 met [[his]1 aunt]2. [She]2 sat.", {0: 0.5}, {}, {2: 1.0})
    assert result.replace_pronouns() == result.text
    assert [(each.new, each.score) for each in result.rewrite(0.5).edits] == [("Tom's", 0.5), ("Tom's aunt", 0.5)]


def test_scores_without_links_count_as_they_are():
    document = annotated("[Tom]1 came. [He]1 sat. [He]1 ate.").document
    scores = dict(zip(document.entities[0].mentions, [0.9, 0.2, 0.9], strict=True))
    assert Result(document, scores).replace_pronouns() == "Tom came. He sat. Tom ate."


def test_protected_spans_stay():
    result = annotated("[Tom]1 came. [He]1 sat. [He]1'd left. [He]1 ran.")
    assert result.rewrite(protected=[(21, 22), (0, 11), (3, 4)]).text == "Tom came. He sat. He'd left. Tom ran."


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"min_score": 65}, "from 0 to 1, not 65"),
        ({"min_score": float("nan")}, "from 0 to 1"),
        ({"min_score": "0.5"}, "from 0 to 1"),
        ({"protected": [(3, 99)]}, "from 0 to 9"),
        ({"protected": (0, 3)}, "a start and an end"),
        ({"layout": "pdf"}, "one of text, markdown, html"),
        ({"pronouns": {"he": None}}, "template"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        annotated("[Tom]1 came.").rewrite(**options)


VOCABULARY = """he Her her their it them 're 'd a The , ( ) who 's ' . Ana dog dogs and of - " my gave Inc. 3 * er ihn
ihr Ihre seinem ein dies die des alte Mann 他 们 il eux qu' de le les él el <b> </b> ` &amp; www.a.org""".split()


@given(st.data(), st.sampled_from(["en", "en", "de", "fr", "es", "zh", None]), st.sampled_from([None, "markdown"]))
def test_with_any_clusters_the_edits_turn_the_old_text_into_the_new(data, language, layout):
    words = ["Start", *data.draw(st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=14)), "END"]
    places = st.tuples(st.integers(1, len(words) - 2), st.sampled_from([0, 0, 0, 1, 2, 4]))
    spans = {(first, min(first + more, len(words) - 2)) for first, more in data.draw(st.lists(places, max_size=12))}
    mentions = [Mention.span(*span) for span in sorted(spans)]
    document = make_document(words=words, language=language)
    assert Result(document).replace_pronouns() == " ".join(words)
    result = Result(document.with_entities([Entity(mentions[::2]), Entity(mentions[1::2])]))
    rewriting, text, done = result.rewrite(layout=layout), result.text, len(result.text)
    for edit in reversed(rewriting.edits):
        assert edit.start_char < edit.end_char <= done and result.text[edit.start_char : edit.end_char] == edit.old
        assert rewriting.text[edit.new_start_char : edit.new_end_char] == edit.new
        text, done = text[: edit.start_char] + edit.new + text[edit.end_char :], edit.start_char
    assert text == rewriting.text and text.startswith("Start ") and text.endswith(" END")
