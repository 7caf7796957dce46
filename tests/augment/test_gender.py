import pytest

from fairseq_coref.augment.gender import NounLexicon, translation_of_it
from fairseq_coref.languages import de, fr

LEXICON = NounLexicon(
    [
        ("I see a dog.", "Ich sehe einen großen Hund."),
        ("The dog has the lamp.", "Der Hund hat die Lampe."),
        ("We go into the house.", "Wir gehen ins Haus."),
        ("Two cats sleep.", "Zwei Katzen schlafen."),
        ("The tea is hot.", "Der Tee ist heiß."),
    ],
    de.AGREEMENT,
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
    start, end, found = translation_of_it(english, german, de.AGREEMENT)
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
    assert translation_of_it(english, german, de.AGREEMENT) is None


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


@pytest.mark.parametrize(
    "english, french, expected",
    [
        ("It is red.", "Elle est rouge.", ("Elle", "feminine")),
        ("Is it the best?", "Est-il le meilleur ?", ("il", "masculine")),
        ("I think it is bigger than the house.", "Je pense qu’il est plus grand que la maison.", ("il", "masculine")),
        ("He takes it.", "Il la prend.", ("la", "feminine")),
        ("Take it, please.", "Prenez-le, s'il vous plaît.", ("le", "masculine")),
        ("It's the end.", "C'est la fin.", ("C'", "neuter")),
        ("It is raining.", "Il pleut.", None),
        ("It is hard to say.", "Il est difficile de le dire.", None),
        ("Is it possible to pay?", "Est-il possible de payer ?", None),
        ("It takes time.", "Il faut du temps.", None),
        ("She likes it.", "Elle l'aime.", None),
    ],
)
def test_the_french_translation_of_it(english, french, expected):
    found = translation_of_it(english, french, fr.AGREEMENT)
    assert (found and (french[found.start_char : found.end_char], found.gender)) == expected


def test_french_determiners_tell_the_gender():
    sentences = ["La petite lampe du salon.", "L'eau et l’arbre.", "Un arbre, mon amie.", "Les chats."]
    lexicon = NounLexicon([("", each) for each in sentences], fr.AGREEMENT)
    genders = {"lampe": "feminine", "salon": "masculine", "arbre": "masculine"}
    for noun in (*genders, "petite", "eau", "amie", "chats"):
        assert lexicon.gender(noun) == genders.get(noun)
