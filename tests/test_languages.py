import pytest

from fairseq_coref.api.pronouns import language_of
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.languages import language, language_code, translator_source


@pytest.mark.parametrize(
    "code, pronouns, others",
    [
        ("en", "It they which", "die den mein il there"),
        ("de", "die Er ihrem", "it her il"),
        ("fr", "il Elle l’ l' leurs celui-ci lui-même", "it die lampe"),
        ("eng_Latn", "it", "die"),
        ("fi", "", "it die il"),
    ],
)
def test_a_word_is_a_pronoun_only_in_its_own_language(code, pronouns, others):
    assert [word for word in f"{pronouns} {others}".split() if language(code).is_pronoun(word)] == pronouns.split()


@pytest.mark.parametrize(
    "code, phrases, head",
    [
        ("en", ["the red lamp", "Kim 's lamp", "a lamp of glass", "the lamp , which fell", "lamp"], "lamp"),
        ("de", ["die rote Lampe", "eine Lampe aus Glas", "die Lampe des Nachbarn"], "Lampe"),
        ("fr", ["l' ampoule rouge", "une petite ampoule de verre", "ampoule"], "ampoule"),
    ],
)
def test_the_head_of_a_noun_phrase(code, phrases, head):
    assert set(map(language(code).head, phrases)) == {head}


def test_codes_are_shortened():
    codes = {"pt-BR": "pt", "de_DE": "de", "FRA": "fr", "arb_Arab": "ar", "ace": "ace", "src": "src", "German": None}
    assert {tag: language_code(tag) for tag in codes} == codes


def test_spanish_clitics_do_not_make_a_text_french():
    words = "Ella se fue y le dio la mano".split()
    entities = [Entity([Mention.span(word, word)]) for word in (0, 1, 4)]
    assert language_of(Document("d", words, [0], entities=entities)).code == "es"


def test_a_source_without_the_name_of_a_language_is_english():
    assert [translator_source(name).is_pronoun("it") for name in ("src", "source", "fr")] == [True, True, False]
