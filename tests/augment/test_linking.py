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


@pytest.mark.parametrize(
    "scores, antecedent",
    [
        ({"the lamp": -20}, "the lamp"),
        ({"I": 5, "the lamp": -5}, "the lamp"),
        ({"dogs": 1, "buy": 1, "the lamp": 0}, "the lamp"),
        ({"It": 5, "glows": 0}, "lamp"),
        ({"the lamp": 0.1, "lamp": 0, "glows": 3.5}, "the lamp"),
        ({"I": 5}, None),
        ({}, None),
    ],
)
def test_a_pronoun_gets_its_most_probable_noun(scores, antecedent):
    candidates = {
        MENTIONS["It"]: {MENTIONS["lamp"]: -1.0},
        LAST: {MENTIONS[text]: score for text, score in scores.items()},
    }
    entities = link_pronouns(Document("d", WORDS, [0, 9, 12]), candidates, ENGLISH).entities
    found = next((each.mentions[0] for each in entities if LAST in each.mentions), None)
    assert found == MENTIONS.get(antecedent)
