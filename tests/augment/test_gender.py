import pytest

from fairseq_coref.augment.gender import NounLexicon, translation_of_it
from fairseq_coref.augment.pronouns import english_head

LEXICON = NounLexicon(
    [
        ("I see a dog.", "Ich sehe einen großen Hund."),
        ("The dog has the lamp.", "Der Hund hat die Lampe."),
        ("We go into the house.", "Wir gehen ins Haus."),
        ("Two cats sleep.", "Zwei Katzen schlafen."),
        ("The tea is hot.", "Der Tee ist heiß."),
    ]
)


@pytest.mark.parametrize(
    "english, german, word, gender",
    [
        ("It's old.", "Er ist alt.", "Er", "masculine"),
        ("He took it.", "Er nahm sie.", "sie", "feminine"),
        ("Do you see it?", "Sehen Sie ihn?", "ihn", "masculine"),
        ("It fell.", "Sie fiel.", "Sie", "feminine"),
        ("They say it works.", "Sie sagen, es geht.", "es", "neuter"),
    ],
)
def test_the_translation_of_it(english, german, word, gender):
    start, end, found = translation_of_it(english, german)
    assert (german[start:end], found) == (word, gender)


@pytest.mark.parametrize(
    "english, german",
    [
        ("You know it.", "Sie wissen das."),
        ("It is what it is.", "So ist es."),
        ("There is more of it.", "Es gibt mehr davon."),
        ("Its tail wags.", "Er wedelt."),
    ],
)
def test_a_doubtful_pronoun_is_none(english, german):
    assert translation_of_it(english, german) is None


@pytest.mark.parametrize(
    "noun, gender",
    [
        ("Hund", "masculine"),
        ("Lampe", "feminine"),
        ("Haus", "neuter"),
        ("Lampenhaus", "neuter"),
        ("Katzen", None),
        ("Tee", None),  # "der" alone could be a feminine dative
        ("Ei", None),
    ],
)
def test_determiners_tell_the_gender(noun, gender):
    assert LEXICON.gender(noun) == gender


def test_a_word_is_aligned_to_its_noun():
    found = [LEXICON.translation(word, "Der Hund hat die Lampe.") for word in ("Dog", "lamp", "house")]
    assert found == ["Hund", "Lampe", None]


@pytest.mark.parametrize("phrase", ["the red lamp", "Kim 's lamp", "a lamp of glass", "the lamp , which fell", "lamp"])
def test_the_english_head(phrase):
    assert english_head(phrase) == "lamp"
