from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_coref import Resolver, make_document
from fairseq_coref.api.dialogue import respect_speakers
from fairseq_coref.coref.decoding import Evidence
from fairseq_coref.coref.prediction import Options, Prediction
from fairseq_coref.documents import Entity, Mention
from tests.encoders import clusters_of


def settled(turns, *chains):
    """The clusters as words' numbers, after a network has linked each of `chains`."""
    entities = [Entity([Mention.span(word, word) for word in chain]) for chain in chains]
    links = {each.mentions[0]: {} for each in entities}
    links |= {later: {earlier: 0.97} for each in entities for earlier, later in pairwise(each.mentions)}
    document = make_document(turns=turns, language="en").with_entities(entities)
    prediction = Prediction(document, Evidence(links, dict.fromkeys(links, 0.0), {}), {})
    resolved = respect_speakers(prediction, Options(singletons=False)).document
    return [[first for first, _ in cluster] for cluster in clusters_of(resolved)]


def test_two_speakers_are_two_entities_and_one_is_one():
    turns = [("Ana", "I like tea."), ("Tom", "I like coffee."), ("Ana", "Give me my cup.")]
    assert settled(turns[:2], [0, 4]) == []
    assert settled(turns, [0, 4]) == settled(turns) == [[0, 9, 10]]


def test_other_links_stand_unless_they_join_two_speakers():
    turns = [("Ana", "I like tea."), ("Tom", "You do? I do not.")]
    assert settled(turns, [0, 4]) == [[0, 4]]
    assert settled(turns, [0, 4, 7]) in ([[0, 4]], [[4, 7]])


def test_of_two_speakers_you_is_the_other_one():
    turns = [("Ana", "I saw you there."), ("Tom", "You did not see me.")]
    assert settled(turns, [2, 5]) == settled(turns, [0, 2, 5, 9]) == [[0, 5], [2, 9]]


def test_a_you_that_means_anyone_stays_apart():
    assert settled([("Ana", "You win or you lose."), ("Tom", "I know I do.")], [0, 3]) == [[0, 3], [6, 8]]


def test_of_three_speakers_nobody_is_their_own_you():
    assert settled([("Ana", "I saw you."), ("Tom", "Yes."), ("Eva", "No.")], [0, 2]) == []


def test_a_reported_i_does_not_make_the_speaker_someone_else():
    assert settled([("Ana", "I met Bob and he was like I quit")], [2, 4, 7]) == [[0, 7], [2, 4]]
    assert settled([("Ana", "Bob said 'I hate the boys' room, I quit.' I left")], [0, 3, 10]) == [[0, 3, 10]]


@pytest.mark.parametrize("quotation", ['"I am late"', "“I am late”", "'I am late'"])
def test_a_quoted_i_is_left_to_the_network(quotation):
    assert settled([("Ana", f"Tom said {quotation} and I told my boss")], [0, 3]) == [[0, 3], [8, 10]]


def test_a_numeral_and_a_noun_are_no_speaker():
    assert settled([("Ana", "I read of World War I and a gold mine with my son")]) == [[0, 11]]
    assert settled([(1, "I study type I diabetes (i) with my son")]) == [[0, 9]]


@pytest.fixture(scope="module")
def resolver(trained):
    return Resolver.load(trained[0])


@settings(max_examples=20)
@given(st.lists(st.sampled_from(["Ana", "Tom", "Eva"]), min_size=1, max_size=7), st.sampled_from([-100, 0, 100]))
def test_whatever_is_linked_each_speaker_is_one_entity(resolver, speakers, link_bias):
    turns = [(speaker, "I saw a fox.") for speaker in speakers]
    result = resolver(turns=turns, link_bias=link_bias, singletons=True, language="en")
    entities = [pronoun.entity for pronoun in result.pronouns]
    assert None not in entities
    assert len(set(zip(speakers, entities, strict=True))) == len(set(speakers)) == len(set(entities))
    assert all(0 <= mention.score <= 1 for mention in result.mentions)
