"""spaCy's `Doc` as our `Document`. Its words are the tokens that are not white space."""

from collections.abc import Iterable

from spacy.tokens import Doc, SpanGroup

from fairseq_coref.api.results import FoundEntity, Result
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


def links_of(entity: FoundEntity, result: Result) -> list[list[tuple[int, float]]]:
    """For each mention, the earlier ones that it may refer to, by their places in the entity, with the probability."""
    places = {Mention.span(each.first_word, each.last_word): place for place, each in enumerate(entity.mentions)}
    links = (result.links.get(mention, {}).items() for mention in places)
    return [[(places[other], share) for other, share in own if other in places] for own in links]


def to_result(doc: Doc, groups: Iterable[SpanGroup], anaphors: Iterable[tuple[int, float]]) -> Result:
    """`anaphors` has each pronoun's first character, and its probability of an antecedent."""
    document = to_document(doc)
    scores: dict[Mention, float] = {}
    links: dict[Mention, dict[Mention, float]] = {}
    mains = []
    for group in groups:
        mentions = [Mention.span(*covering_words(document.char_spans or [], s.start_char, s.end_char)) for s in group]
        document.entities.append(Entity(sorted(mentions)))
        if len(stored := group.attrs.get("scores", ())) == len(mentions):  # or else the group was edited
            scores.update(zip(mentions, stored, strict=True))
            mains.append(mentions[group.attrs["main"]])
            for mention, own in zip(mentions, group.attrs.get("links", ()), strict=False):
                links[mention] = {mentions[other]: share for other, share in own}
    word_at = {start: word for word, (start, _) in enumerate(document.char_spans or [])}
    by_word = {word_at[start]: value for start, value in anaphors if start in word_at}
    return Result(document, scores, by_word, mains, links)
