"""The nouns that the source's pronouns may stand for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from fairseq_coref.augment import Passage, TextMention
from fairseq_coref.augment.passage import WordPlace, text_mention
from fairseq_coref.augment.resolution import as_document
from fairseq_coref.coref.prediction import Prediction
from fairseq_coref.documents import Document, Mention, document_from_text
from fairseq_coref.languages.en.nouns import PLURAL, SINGULAR, noun_for

REACH = 3  # sentences from a pronoun back to its noun
_LEAST_SHARE = 0.1  # of a noun that is worth asking the translator about
_NEGLIGIBLE = 0.002
_WORD = re.compile(r"\w+")
_LINKED = SINGULAR | PLURAL

Place = tuple[int, int]  # a passage, and a sentence of it


class Resolver(Protocol):
    def predict(self, documents: Iterable[Document], options: dict[str, Any], **more: Any) -> Iterator[Prediction]: ...


class Noun(NamedTuple):
    text: str
    sentence: int
    probability: float


Nouns = dict[tuple[Place, int], list[Noun]]  # by a pronoun's sentence and first character


def pronouns_in(sentence: str, words: Collection[str]) -> list[re.Match[str]]:
    return [found for found in _WORD.finditer(sentence) if found[0].lower() in words and found[0] != "IT"]


def resolved_nouns(
    passages: Sequence[Passage], wanted: Collection[Place], words: Collection[str], resolver: Resolver
) -> Nouns:
    """The resolver reads no sentence twice, and none that is out of reach of these `words`."""
    stretches = [
        (number, stretch)
        for number in sorted({number for number, _ in wanted})
        for stretch in _stretches(passages[number].sentences, words)
        if any((number, sentence) in wanted for sentence in stretch)
    ]
    texts = [Passage(passages[number].sentences[each.start : each.stop]) for number, each in stretches]
    inputs = [as_document(text, partial(document_from_text, language="en"), "en") for text in texts]
    predictions = resolver.predict(
        (document for document, _ in inputs), {"link_bias": 0, "zeros": False}, candidates_for=_linked_words
    )
    nouns: Nouns = {}
    for (number, stretch), text, (_, places), prediction in zip(stretches, texts, inputs, predictions, strict=True):
        for word, ends in _ends_of_chains(prediction, places).items():
            mentions = {found: share for end, share in ends.items() if (found := text_mention(end, places))}
            pronoun, (sentence, start_char, _) = prediction.document.words[word].lower(), places[word]
            nouns[(number, stretch[sentence]), start_char] = [
                noun._replace(sentence=stretch[noun.sentence]) for noun in _pooled(pronoun, mentions, text)
            ]
    return nouns


def given_nouns(passage: Passage, number: int) -> Nouns:
    """From the passage's own clusters: each pronoun's nearest noun."""
    nouns: Nouns = {}
    for cluster in passage.clusters or ():
        nearest: dict[str, list[Noun]] = {"it": [], "they": []}
        for mention in sorted(cluster, key=lambda each: each[:3]):
            if (word := passage.text_of(mention).lower()) in _LINKED:
                nouns[(number, mention.sentence), mention.start_char] = nearest["they" if word in PLURAL else "it"]
            nearest = {word: _pooled(word, {mention: 1.0}, passage) or old for word, old in nearest.items()}
    return nouns


def _stretches(sentences: Sequence[str], words: Collection[str]) -> list[range]:
    stretches: list[range] = []
    for number, sentence in enumerate(sentences):
        if pronouns_in(sentence, words):
            start = max(0, number - REACH)
            if stretches and start <= stretches[-1].stop:
                start = stretches.pop().start
            stretches.append(range(start, number + 1))
    return stretches


def _linked_words(document: Document) -> list[int]:
    return [index for index, word in enumerate(document.words) if word.lower() in _LINKED]


def _ends_of_chains(prediction: Prediction, places: Sequence[WordPlace]) -> dict[int, dict[Mention, float]]:
    """Where each pronoun's links lead, directly or through earlier pronouns of the same number."""
    words = prediction.document.words
    ends: dict[int, dict[Mention, float]] = {}
    for word, candidates in sorted(prediction.candidates.items()):
        own: dict[Mention, float] = defaultdict(float)
        for span, probability in candidates.antecedents.items():
            other = span.first_word
            is_alike = span.last_word == other and (words[other].lower() in PLURAL) == (words[word].lower() in PLURAL)
            for end, share in (ends[other] if is_alike and other in ends else {span: 1.0}).items():
                is_near = places[word].sentence - places[end.first_word].sentence <= REACH
                if is_near and probability * share > _NEGLIGIBLE:
                    own[end] += probability * share
        ends[word] = own
    return ends


def _pooled(pronoun: str, mentions: dict[TextMention, float], passage: Passage) -> list[Noun]:
    """Mentions of one noun pool their probability, and the likeliest gives its sentence."""
    nouns: dict[str, Noun] = {}
    for mention, share in sorted(mentions.items(), key=lambda item: -item[1]):
        if text := noun_for(pronoun, passage.sentences[mention.sentence], mention.start_char, mention.end_char):
            known = nouns.get(text, Noun(text, mention.sentence, 0.0))
            nouns[text] = known._replace(probability=known.probability + share)
    return [noun for noun in nouns.values() if noun.probability >= _LEAST_SHARE]
