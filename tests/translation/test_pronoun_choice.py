"""The choice of pronouns, with a scripted translator and resolver."""

import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.augment import Passage, TextMention
from fairseq_coref.coref.decoding import Candidates
from fairseq_coref.coref.prediction import Prediction
from fairseq_coref.documents import Mention
from fairseq_coref.languages import language
from fairseq_coref.translation.mending import Translation
from fairseq_coref.translation.pronouns.chooser import PronounChooser

KNOWN = {  # how the probes' translations begin; any other start is unlikely
    "The lamp is new.": {"Die": 0.9, "Die Lampe": 0.8},
    "The table is new.": {"Die": 0.8, "Der": 0.15, "Der Tisch": 0.1},
    "The planet is new.": {"Der": 0.8, "Der Planet": 0.7, "Das Planeten": 0.01},
    "The gift is new.": {"Das": 0.9},
    "The box is new.": {"Die": 0.9},
    "You see it.": {"Sie sehen ihn.": 0.1},
    "This lamp is good.": {"Cette": 0.9},
    "This box is good.": {"Cette": 0.9},
    "This bed is good.": {"Ce": 0.9},
    "All the lamps are important.": {"Toutes les": 0.9},
    "All the tables are important.": {"Toutes les": 0.6, "Tous les": 0.4, "Tous les tableaux sont importants": 0.3},
}


class Engine:
    """It has no preference among pronouns, and goes on from a start with "…"."""

    def fits(self, _):
        return True

    def greedy(self):
        return self

    def score_starts(self, texts, starts):
        return [
            [math.log(KNOWN.get(t, {}).get(each, 1e-5)) for each in own] for t, own in zip(texts, starts, strict=True)
        ]

    def translate_alone(self, texts, starts=None):
        return [Translation(f"{start} rouge…") for start in starts or texts]


class Resolver:
    """Links each pronoun to the latest earlier "it", "this", lamp, table or planet."""

    def __init__(self, belief=1.0):
        self.belief, self.read = belief, []

    def predict(self, documents, _, candidates_for):
        for document in documents:
            self.read += document.text.split("\n")
            spans = [
                Mention.span(n, n)
                for n, word in enumerate(document.words)
                if re.match("(?i)lamp|table|planet|(it|this)$", word)
            ]
            earlier = {word: [span for span in spans if span.first_word < word] for word in candidates_for(document)}
            found = {word: Candidates(dict.fromkeys(own[-1:], self.belief), 0) for word, own in earlier.items()}
            yield Prediction(document, None, {}, found)


def chosen(sources, targets, code="de", resolver=None, clusters=None):
    chooser = PronounChooser(Engine(), language(code).pronoun_choice, resolver or Resolver())
    translations = {(0, n): text for n, text in enumerate(targets)}
    return list(chooser.choose([Passage(sources, clusters)], translations, {}).values())


@pytest.mark.parametrize(
    "code, source, plain, right",
    [
        ("de", "It is red.", "Es ist rot.", "Sie ist rot."),
        ("de", "It is red, and I like it.", "Es ist rot, und ich mag es.", "Sie ist rot, und ich mag sie."),
        ("de", "It shines.", "Das ist hell.", "Sie ist hell."),
        ("de", "Its light is red.", "Sein Licht ist rot.", "Ihr Licht ist rot."),
        ("de", "He sees it.", "Er sieht es.", "Er sieht sie."),
        ("de", "There is room for it.", "Es ist Platz dafür.", "Es ist Platz dafür."),
        ("de", "He is red.", "Er ist rot.", "Er ist rot."),
        ("de", "IT is closed.", "Es ist zu.", "Es ist zu."),
        ("fr", "It is red.", "C'est rouge.", "Elle est rouge…"),
        ("fr", "I see it is red.", "Je vois que c'est rouge.", "Je vois qu'elle est rouge…"),
        ("fr", "Tell me if it is red.", "Dis-moi s'il est rouge.", "Dis-moi si elle est rouge…"),
        ("fr", "It is a gift.", "C'est un cadeau.", "C'est un cadeau."),
        ("fr", "It is needed.", "Il faut cela.", "Il faut cela."),
        ("fr", "I can't find it.", "Je ne peux pas le trouver ici.", "Je ne peux pas la trouver rouge…"),
        ("fr", "I play with it.", "Je joue avec lui.", "Je joue avec elle."),
        ("fr", "I will speak of it.", "Je vais parler de lui.", "Je vais parler d'elle. rouge…"),
        ("fr", "I see it with him.", "Je vois ça avec lui.", "Je vois ça avec lui."),
        ("fr", "I did not sell it today.", "Je ne l'ai pas vendu ce matin.", "Je ne l'ai pas vendue ce rouge…"),
        ("fr", "I went with him in it.", "Je suis allé avec lui.", "Je suis allé avec lui."),
        ("fr", "We tested and fixed it.", "Nous l'avons testé et réparé.", "Nous l'avons testée et réparée. rouge…"),
        ("fr", "I saw it fall.", "Je l'ai vu tomber.", "Je l'ai vu tomber."),
        ("fr", "It is red, so I go.", "C'est rouge, donc je pars.", "Elle est rouge, donc je pars."),
    ],
)
def test_a_pronoun_agrees_with_the_lamp(code, source, plain, right):
    assert chosen(["A lamp fell.", source], ["Eine Lampe fiel.", plain], code) == ["Eine Lampe fiel.", right]


@pytest.mark.parametrize(
    "plain, word, start",
    [
        ("lorsque ils", "elles", "lorsqu'elles"),
        ("avec elle.", "il", "avec lui"),
        ("près d'elle", "il", "près de lui"),
        ("pour elles", "ils", "pour eux"),
    ],
)
def test_french_forms_fit_the_word_before_them(plain, word, start):
    choice = language("fr").pronoun_choice
    assert choice.start_with(plain, next(choice.forms(plain)), word) == start


def test_a_german_pronoun_is_not_scored_with_a_possessive_that_must_follow_it():
    choice = language("de").pronoun_choice
    texts = ("Sie hat ihren Sitz hier.", "Sie hat den Sitz hier.")
    assert [choice.words_ahead(text, next(choice.forms(text))) for text in texts] == [1, 2]


def test_french_plurals_agree():
    assert chosen(["Two lamps fell.", "They are red."], ["", "Ils sont rouges."], "fr")[1] == "Elles sont rouge…"


@pytest.mark.parametrize("other, right", [("a box", "Elles sont rouge…"), ("a bed", "Ils sont rouges.")])
def test_a_french_list_is_feminine_if_all_its_nouns_are(other, right):
    clusters = [[TextMention(0, 0, 19), TextMention(1, 0, 4)]]
    sources = [f"Two lamps and {other} fell.", "They are red."]
    assert chosen(sources, ["", "Ils sont rouges."], "fr", clusters=clusters)[1] == right


def test_a_french_plural_has_the_gender_that_its_adjective_shows():
    targets = ["Deux tableaux.", "Elles sont rouges."]
    assert chosen(["Two tables fell.", "They are red."], targets, "fr")[1] == "Ils sont rouge…"


@pytest.mark.parametrize(
    "source, plain, right",
    [
        ("I work with them.", "Je travaille avec eux.", "Je travaille avec elles. rouge…"),
        ("They were all a deep red.", "Ils étaient tous d'un rouge sombre.", "Elles étaient toutes d'un rouge sombre."),
        ("They have all the bulbs.", "Ils ont tous les petits globes.", "Elles ont tous les petits globes."),
    ],
)
def test_other_french_words_follow_a_plural(source, plain, right):
    assert chosen(["Two lamps fell.", source], ["", plain], "fr")[1] == right


def test_the_noun_of_the_real_translation_decides():
    for noun, pronoun in (("Ein Tisch", "Er"), ("Etwas", "Sie")):
        assert chosen(["A table fell.", "It is red."], [f"{noun} fiel.", "Es ist rot."])[1] == f"{pronoun} ist rot."


def test_a_noun_with_a_case_ending_has_the_gender_of_its_stem():
    assert (
        chosen(["We share a planet.", "It is red."], ["Wir teilen einen Planeten.", "Es ist rot."])[1] == "Er ist rot."
    )


def test_a_chain_of_pronouns_keeps_its_gender_to_the_end():
    assert chosen(["A lamp fell.", *["It is red."] * 6], ["", *["Es ist rot."] * 6])[1:] == ["Sie ist rot."] * 6


@pytest.mark.parametrize(
    "sources, pronoun",
    [
        (["It is a box."], "Sie"),
        (["It is not a box."], "Es"),
        (["A lamp fell.", "It was a gift."], "Sie"),
        (["A lamp fell.", "This broke."], "Sie"),
        (["A lamp fell.", "This is a gift."], "Es"),
    ],
)
def test_what_an_earlier_pronoun_hands_on(sources, pronoun):
    assert chosen([*sources, "It is red."], [""] * len(sources) + ["Es ist rot."])[-1] == f"{pronoun} ist rot."


def test_a_doubtful_or_distant_antecedent_changes_nothing():
    assert chosen(["A lamp fell.", "It rains."], ["", "Es regnet."], resolver=Resolver(0.3))[1] == "Es regnet."
    assert chosen(["A lamp fell.", *["So."] * 3, "It is red."], [""] * 4 + ["Es ist rot."])[4] == "Es ist rot."


def test_the_polite_sie_is_never_touched():
    sources, targets = (
        ["A table fell.", "You see it.", "Now you see it."],
        ["Ein Tisch.", "Sie sehen es.", "Nun sehen Sie."],
    )
    assert chosen(sources, targets)[1:] == ["Sie sehen ihn.", "Nun sehen Sie."]


def test_given_clusters_take_the_place_of_the_resolver():
    sources, targets, resolver = ["A lamp hit a table.", "It is red."], ["Lampe Tisch", "Es ist rot."], Resolver()
    clusters = [[TextMention(0, 0, 6), TextMention(1, 0, 2)]]
    assert chosen(sources, targets, resolver=resolver, clusters=clusters)[1] == "Sie ist rot."
    assert chosen(sources, targets, resolver=resolver, clusters=[]) == targets and not resolver.read


def test_in_given_clusters_a_noun_outranks_what_it_is_said_to_be():
    sources, targets = ["A lamp fell.", "It was a gift.", "It is red."], ["", "", "Es ist rot."]
    clusters = [[TextMention(0, 0, 6), TextMention(1, 0, 2), TextMention(2, 0, 2)]]
    assert chosen(sources, targets, clusters=clusters)[2] == "Sie ist rot."


@given(st.lists(st.sampled_from(["A lamp fell", "It is red", "We wait", "We wait"]), max_size=14))
def test_no_sentence_is_resolved_twice_and_only_pronouns_change(kinds):
    sources, resolver = [f"{kind} {number}." for number, kind in enumerate(kinds)], Resolver()
    targets = ["Es ist rot." if kind == "It is red" else "Es geht." for kind in kinds]
    result = chosen(sources, targets, resolver=resolver)
    assert len(set(resolver.read)) == len(resolver.read) and bool(resolver.read) == ("It is red" in kinds)
    of_lamp = []
    for kind, old, new in zip(kinds, targets, result, strict=True):
        of_lamp.append(kind == "A lamp fell" or (kind == "It is red" and any(of_lamp[-3:])))
        assert new == ("Sie ist rot." if kind == "It is red" and of_lamp[-1] else old)


def test_a_pronoun_agrees_with_the_users_own_translation():
    chooser = PronounChooser(Engine(), language("de").pronoun_choice, Resolver())
    passages, plain = [Passage(["A table fell.", "It is red."])], {(0, 1): "Es ist rot."}
    assert chooser.choose(passages, plain, {}) == {(0, 1): "Sie ist rot."}
    assert chooser.choose(passages, plain, {(0, 0): "Ein Tisch fiel."}) == {(0, 1): "Er ist rot."}


def test_a_candidate_agrees_with_its_own_noun():
    chooser = PronounChooser(Engine(), language("de").pronoun_choice, Resolver())
    candidates = [f"{noun} fiel, als {pronoun} brach." for noun in ("Ein Tisch", "Etwas") for pronoun in ("er", "sie")]
    (bonuses,) = chooser.bonuses([Passage(["A table fell as it broke."])], [candidates], {})
    assert [each > 0 for each in bonuses] == [True, False, False, True]


def test_candidates_get_the_same_bonus():
    chooser = PronounChooser(Engine(), language("de").pronoun_choice, Resolver())
    passages = [Passage(["A lamp fell.", "It is red."]), Passage(["It rains."])]
    (she, he, it), none = chooser.bonuses(passages, [["Sie ist rot.", "Er ist rot.", "Es ist rot."]] * 2, {})
    assert she > it == 0 > he and none == [0, 0, 0]


@pytest.mark.parametrize(
    "text, count", [("Veuillez le fermer.", 1), ("Lisez et le modifier.", 1), ("Pour le papier et le dîner.", 0)]
)
def test_a_french_le_before_an_infinitive_is_a_pronoun(text, count):
    assert len(list(language("fr").pronoun_choice.forms(text))) == count
