"""The nouns that English pronouns stand for."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.languages.en.clauses import describes, identifies
from fairseq_coref.languages.en.nouns import items_of, noun_for


@pytest.mark.parametrize(
    "pronoun, sentence, noun",
    [
        ("it", "[His old coffee machine in the hall] broke.", "coffee machine"),
        ("it", "We met at [Anna's house].", "house"),
        ("it", "[Democracy] is young.", "democracy"),
        ("it", "We could [return].", None),
        ("it", "It looks [rudimentary].", None),
        ("it", "I have [two tickets].", None),
        ("it", "I want [that one].", None),
        ("they", "I have [two tickets].", "tickets"),
        ("they", "[The company] sold.", None),
        ("they", "[The boys and the girls] came.", "boys and girls"),
        ("it", "He had [a watch].", "watch"),
        ("it", "Use [the key provided].", "key"),
        ("it", "[This] is our new camera.", "camera"),
        ("it", "[This] is new.", None),
        ("it", "[This] isn't a camera.", None),
        ("it", "[The airline operating a flight] apologised.", "airline"),
        ("it", "I got [a message saying: no].", "message"),
        ("it", "She wore [a school uniform down to the ankles].", "school uniform"),
        ("it", "We got [a new wing next to the museum].", "wing"),
        ("it", "I chose [a career as an adult].", "career"),
        ("it", "I saw [the movie Green Book].", "movie"),
        ("it", "I paid [the amount 2579.91].", "amount"),
        ("it", "Here is [a rudimentary, very simple magic trick].", "magic trick"),
        ("it", "[The project I'm showing] ended.", "project"),
        ("it", "Read [the article mentioned below].", "article"),
        ("it", "There is [a lot of information].", "information"),
        ("it", "[Machine learning] works.", "machine learning"),
        ("it", "[Quantum mechanics] works.", "quantum mechanics"),
        ("it", "We like [going to the moon].", None),
        ("it", "I want [a live one].", None),
        ("it", "Take [salt and pepper].", None),
        ("it", "That is [what I see].", None),
        ("they", "Try [a couple of small restaurants].", "restaurants"),
        ("they", "Read [some of Christie's novels].", "novels"),
        ("they", "[These] are my keys.", "keys"),
        ("they", "[The press] came.", None),
        ("they", "[Cities and local communities] gain.", "Cities and communities"),
        ("they", "[My mother, Anna and two aunts] came.", "mother and Anna and aunts"),
        ("they", "[Fresh, ripe cherries] sell.", "cherries"),
        ("they", "[He and his sister] came.", None),
        ("they", "[Black and white photos] fade.", "photos"),
        ("they", "Ask [firms that sell salt and pepper].", "firms"),
        ("they", "[Elements such as germanium] help.", "elements"),
        ("it", "Book [a ride going from here].", "ride"),
        ("it", "We built [a system such that it runs].", "system"),
        ("it", "Look in [the inside pocket].", "pocket"),
        ("it", "I like [the car Tom bought].", "car"),
        ("it", "Then [install the game].", None),
        ("it", "[St. Paul's Cathedral] closed.", "Cathedral"),
        ("it", "[The U.S. economy] grew.", "economy"),
        ("it", "[The R&D department] grew.", "R&D department"),
        ("it", "[The IT department] grew.", "department"),
        ("it", "Press [the “Save” key].", "key"),
        ("it", "Read [the book “Argo”].", "book"),
        ("it", "Take [a 10% discount].", "discount"),
        ("it", "We sell [a classic, elegant watch].", "watch"),
        ("it", "She wore [a red and green scarf].", "scarf"),
        ("it", "We have [a light and airy kitchen].", "kitchen"),
        ("it", "She chose [a simple yet elegant jacket].", "jacket"),
        ("it", "He wore [a gold plated watch].", "watch"),
        ("it", "We saw [the house, old and grey].", "house"),
        ("it", "He drove [his red Ferrari].", "Ferrari"),
        ("it", "It was [just a scratch].", "scratch"),
        ("it", "Play [the second most popular song].", "song"),
        ("it", "Take [a vitamin A tablet].", "tablet"),
        ("it", "[The parking lot of the school] is full.", "parking lot"),
        ("it", "[The second half of the game] was dull.", "half"),
        ("it", "Use [the hotel safe].", "hotel safe"),
        ("it", "Change [the default setting for the printer].", "default setting"),
        ("it", "He picked [a white rose].", "rose"),
        ("it", "Ask [the firm, a small supplier].", "firm"),
        ("they", "[The other two sisters] stayed.", "sisters"),
        ("they", "We got [so many questions].", "questions"),
        ("they", "[The girls playing football] are ten.", "girls"),
        ("they", "[The houses next door] burned.", "houses"),
    ],
)
def test_the_noun_of_a_mention(pronoun, sentence, noun):
    text = re.sub(r"[\[\]]", "", sentence)
    assert noun_for(text, sentence.index("["), sentence.index("]") - 1, pronoun == "they") == noun


WORDS = "the a of and , . ' 's “ ” ( 12 % & lot light red Red lamp lamps going saying provided I it is St. 灯".split()


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=9), st.booleans())
def test_a_noun_is_made_of_its_mentions_words(words, is_plural):
    text = " ".join(words)
    noun = noun_for(text, 0, len(text), is_plural)
    items = items_of(noun, is_plural) if noun else []
    assert all(word.lower() in text.lower() for item, _ in items for word in item.split())
    assert is_plural or len(items) < 2


def test_kinds_of_it_is():
    sentences = ["It's really a lamp.", "It was very red.", "It is hard to say."]
    assert [(identifies(each, 0), describes(each, 0)) for each in sentences] == [(1, 0), (0, 1), (0, 0)]
