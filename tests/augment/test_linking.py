import pytest

from fairseq_coref.augment.linking import link_pronouns
from fairseq_coref.documents import Document, Mention
from fairseq_coref.languages.en import ENGLISH

WORDS = "I want to buy the lamp for dogs . It glows . It fell".split()
SPANS = {
    "I": (0, 0),
    "buy": (3, 3),
    "the lamp": (4, 5),
    "lamp": (5, 5),
    "dogs": (7, 7),
    "It": (9, 9),
    "glows": (10, 10),
}
MENTIONS = {text: Mention.span(*span) for text, span in SPANS.items()}
LAST = Mention.span(12, 12)


def antecedent_of(pronoun, links):
    candidates = {
        MENTIONS["It"]: {MENTIONS["lamp"]: 0.8},
        LAST: {MENTIONS[text]: probability for text, probability in links.items()},
    }
    document = Document("d", [*WORDS[:12], pronoun, *WORDS[13:]], [0, 9, 12])
    entities = link_pronouns(document, candidates, ENGLISH).entities
    return next((each.mentions[0] for each in entities if LAST in each.mentions), None)


@pytest.mark.parametrize(
    "links, antecedent",
    [
        ({"the lamp": 0.75}, "the lamp"),
        ({"the lamp": 0.65}, None),
        ({"the lamp": 0.4, "lamp": 0.35}, "the lamp"),
        ({"It": 0.9}, "lamp"),
        ({"It": 0.8}, None),  # the doubts of two links multiply
        ({"It": 0.5, "the lamp": 0.45}, "the lamp"),
        ({"buy": 0.9, "the lamp": 0.1}, None),
        ({"dogs": 1.0}, None),
        ({"I": 1.0}, None),
        ({}, None),
    ],
)
def test_it_gets_a_noun_only_if_that_is_likely(links, antecedent):
    assert antecedent_of("It", links) == MENTIONS.get(antecedent)


def test_another_pronoun_gets_its_most_probable_noun():
    assert antecedent_of("They", {"I": 0.5, "dogs": 0.02, "lamp": 0.01}) == MENTIONS["dogs"]
