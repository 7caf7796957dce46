"""spaCy's `Doc` as our `Document`. Its words are the tokens that are not white space."""

from collections.abc import Iterable
from typing import Any

from spacy.tokens import Doc, SpanGroup

from fairseq_coref.api.results import Result
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.builder import compose
from fairseq_coref.documents.cutting.sentences import find_sentences
from fairseq_coref.documents.document import ROOT
from fairseq_coref.documents.text import covering_words

_ANY_LANGUAGE = "xx"


def to_document(doc: Doc) -> Document:
    """With the pipeline's sentences and tree, where it has them."""
    text, tokens = doc.text, [token for token in doc if not token.is_space]
    char_spans = [(token.idx, token.idx + len(token)) for token in tokens]
    if doc.has_annotation("SENT_START"):
        firsts = {covering_words(char_spans, sentence.start_char, sentence.end_char)[0] for sentence in doc.sents}
        starts = sorted(firsts - {len(tokens)})
    else:
        starts = find_sentences(text, char_spans)
    parents = None
    if doc.has_annotation("DEP"):
        word_of = {token.i: word for word, token in enumerate(tokens)}
        parents = [ROOT if token.head.i == token.i else word_of.get(token.head.i, ROOT) for token in tokens]
    words, language = [compose(token.text) for token in tokens], doc.lang_ if doc.lang_ != _ANY_LANGUAGE else None
    return Document("text", words, starts, language=language, text=text, char_spans=char_spans, parents=parents)


def to_group(doc: Doc, name: str, result: Result, entity: int) -> SpanGroup:
    """Its `attrs` name mentions by their places in it. `links` has each one's antecedents, with their probabilities."""
    (mentions, main), found = result.chains[entity], result.entities[entity].mentions
    places = {mention: place for place, mention in enumerate(mentions)}
    links = (result.links.get(mention, {}).items() for mention in mentions)
    attrs: dict[str, Any] = {
        "main": places[main],
        "scores": [each.score for each in found],
        "links": [[(places[other], share) for other, share in own if other in places] for own in links],
    }
    if any(each.is_discontinuous for each in found):
        attrs["parts"] = [[(part.start_char, part.end_char) for part in each.parts] for each in found]
    spans = []
    for mention, each in zip(mentions, found, strict=True):
        head = result.document.head_of(mention) if each.is_discontinuous else mention.first_word
        part = next(part for part in each.parts if head <= part.last_word)
        spans.append(doc.char_span(part.start_char, part.end_char))
    return SpanGroup(doc, name=name, attrs=attrs, spans=spans)


def to_result(doc: Doc, groups: Iterable[SpanGroup], anaphors: Iterable[tuple[int, float]]) -> Result:
    """`anaphors` has each pronoun's first character, and its probability of an antecedent."""
    document = to_document(doc)
    scores: dict[Mention, float] = {}
    links: dict[Mention, dict[Mention, float]] = {}
    mains = []
    for group in groups:
        mentions = [
            Mention(tuple(covering_words(document.char_spans or [], *part) for part in parts))
            for parts in _parts_of(group)
        ]
        document.entities.append(Entity(sorted(mentions)))
        if len(stored := group.attrs.get("scores", ())) == len(mentions):  # or else the group was edited
            scores.update(zip(mentions, stored, strict=True))
            mains.append(mentions[group.attrs["main"]])
            for mention, own in zip(mentions, group.attrs.get("links", ()), strict=False):
                links[mention] = {mentions[other]: share for other, share in own}
    word_at = {start: word for word, (start, _) in enumerate(document.char_spans or [])}
    by_word = {word_at[start]: value for start, value in anaphors if start in word_at}
    return Result(document, scores, by_word, mains, links)


def _parts_of(group: SpanGroup) -> list[list[tuple[int, int]]]:
    """Each mention's characters. The stored parts hold while the group has the spans that they were stored with."""
    spans = [(span.start_char, span.end_char) for span in group]
    stored = [[(start, end) for start, end in parts] for parts in group.attrs.get("parts", ())]
    is_as_stored = len(stored) == len(spans) and all(map(list.__contains__, stored, spans))
    return stored if is_as_stored else [[span] for span in spans]
