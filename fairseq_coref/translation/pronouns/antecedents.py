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

REACH = 3  # sentences from a pronoun back to its antecedent
_LEAST_SHARE = 0.1  # of a noun that is worth asking the translator about
_NEGLIGIBLE = 0.002
_WORD = re.compile(r"\w+")
_PERSONAL, _PLURAL = SINGULAR | PLURAL, PLURAL | {"these", "those"}
_LINKED = _PERSONAL | _PLURAL | {"this", "that"}

Place = tuple[int, int]  # a passage, and a sentence of it
_Shares = dict[tuple[str, int], float]  # of a pronoun's probability, by a noun and its sentence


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
        for word, shares in _chains(prediction, places, text).items():
            sentence, start_char, _ = places[word]
            nouns[(number, stretch[sentence]), start_char] = [
                noun._replace(sentence=stretch[noun.sentence]) for noun in _pooled(shares)
            ]
    return nouns


def given_nouns(passage: Passage, number: int) -> Nouns:
    """From the passage's own clusters: each pronoun's nearest noun. "It is a gift" counts only for want of one."""
    nouns: Nouns = {}
    for cluster in passage.clusters or ():
        nearest: dict[bool, list[Noun]] = {False: [], True: []}  # by whether it is plural
        for mention in sorted(cluster, key=lambda each: each[:3]):
            if (word := passage.text_of(mention).lower()) in _PERSONAL:
                nouns[(number, mention.sentence), mention.start_char] = nearest[word in PLURAL]
            for is_plural, known in nearest.items():
                if not (known and word in _PERSONAL):
                    nearest[is_plural] = _pooled(_noun_of(mention, is_plural, passage)) or known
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


def _chains(prediction: Prediction, places: Sequence[WordPlace], passage: Passage) -> dict[int, _Shares]:
    """The nouns that each pronoun's links lead to, directly or through earlier pronouns of the same number.

    Each link is within reach, but a chain of them may be longer.
    """
    found: dict[int, _Shares] = {}
    handed_on: dict[tuple[int, bool], _Shares] = {}  # by a word, to a later pronoun that is plural or not

    def noun_of(span: Mention, is_plural: bool) -> _Shares:
        mention = text_mention(span, places)
        return _noun_of(mention, is_plural, passage) if mention else {}

    for word, candidates in sorted(prediction.candidates.items()):
        is_plural = (lower := prediction.document.words[word].lower()) in _PLURAL
        own: _Shares = defaultdict(float)
        for span, probability in candidates.antecedents.items():
            if probability > _NEGLIGIBLE and places[word].sentence - places[span.first_word].sentence <= REACH:
                through = handed_on.get((span.first_word, is_plural)) if span.first_word == span.last_word else None
                for noun, share in (through or noun_of(span, is_plural)).items():
                    own[noun] += probability * share
        found[word] = {noun: share for noun, share in own.items() if share > _NEGLIGIBLE}
        # After "This is a lamp", "it" is the lamp. After "It is a gift", it is the gift only if that had no noun.
        presented = noun_of(Mention.span(word, word), is_plural)
        earlier = found[word] if lower in _PERSONAL or not presented else {}
        handed_on[word, is_plural] = dict.fromkeys(presented, 1 - sum(earlier.values())) | earlier
    return found


def _noun_of(mention: TextMention, is_plural: bool, passage: Passage) -> _Shares:
    text = noun_for(passage.sentences[mention.sentence], mention.start_char, mention.end_char, is_plural)
    return {(text, mention.sentence): 1.0} if text else {}


def _pooled(shares: _Shares) -> list[Noun]:
    """Mentions of one noun pool their probability, and the likeliest gives its sentence."""
    nouns: dict[str, Noun] = {}
    for (text, sentence), share in sorted(shares.items(), key=lambda item: -item[1]):
        known = nouns.get(text, Noun(text, sentence, 0.0))
        nouns[text] = known._replace(probability=known.probability + share)
    return [noun for noun in nouns.values() if noun.probability >= _LEAST_SHARE]
