"""What the page calls an entity, and the other spellings by which its search finds a mention."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from fairseq_coref.api.main_mentions import main_mentions
from fairseq_coref.api.view.lettering import EMPTY_SIGN, Lettering, visible
from fairseq_coref.api.view.picture import Layer, Mark
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.formats.conllu.reader import ConlluOriginal

_NAME_WORDS = 8
_TOKEN_WORDS = 20
_MULTIWORD = re.compile(r"(\d{1,9})-(\d{1,9})\t([^\t]+)")


def entity_names(layer: Layer) -> list[str]:
    """For each entity that has mentions: its main overt mention, or else one of its zeros."""
    document, lettering = layer.document, layer.lettering
    entities = [entity for entity in document.entities if entity.mentions]
    weak_words = document.empty_words | _function_words(document)
    candidates = [
        [mention for mention in entity.mentions if not weak_words.issuperset(mention.word_indices)]
        or [mention for mention in entity.mentions if not document.is_zero(mention)]
        for entity in entities
    ]
    mains = iter(main_mentions(document.with_entities([Entity(overt) for overt in candidates if overt])))
    return [
        _quoted(next(mains), lettering) if overt else _zeros_name(entity, lettering)
        for entity, overt in zip(entities, candidates, strict=True)
    ]


def _function_words(document: Document) -> set[int]:
    """By CoNLL-U's tags, which tell the pronouns even of a language that we do not know."""
    original = _conllu_of(document)
    tags = original.columns()["UPOS"] if original else []
    return {word for word, tag in enumerate(tags) if tag in ("PRON", "DET", "ADP", "PUNCT")}


def _conllu_of(document: Document) -> ConlluOriginal | None:
    original = document.original
    return original if isinstance(original, ConlluOriginal) and original.has_text_of(document) else None


def _real_words(mention: Mention, lettering: Lettering) -> list[int]:
    return [word for word in mention.word_indices if word not in lettering.document.empty_words]


def _quoted(mention: Mention, lettering: Lettering) -> str:
    """The mention's first words, spaced as in the text."""
    words, empty_words = _real_words(mention, lettering), lettering.document.empty_words
    name = lettering.words[words[0]]
    for before, word in pairwise(words[:_NAME_WORDS]):
        if not empty_words.issuperset(range(before + 1, word)):
            name += " … "
        elif any(lettering.gaps[before + 1 : word + 1]):
            name += " "
        name += lettering.words[word]
    return name + " …" * (len(words) > _NAME_WORDS)


def _zeros_name(entity: Entity, lettering: Lettering) -> str:
    """Such as "∅já · nemohl": the commonest form that the corpus gives its zeros, and the word that has that zero."""
    zeros = sorted(mention.first_word for mention in entity.mentions)
    forms = Counter(lettering.words[zero] for zero in zeros if lettering.words[zero] != EMPTY_SIGN)
    zero = max(zeros, key=lambda zero: forms[lettering.words[zero]])
    host = _host(zero, lettering)
    return lettering.words[zero] + ("" if host is None else f" · {lettering.words[host]}")


def _host(zero: int, lettering: Lettering) -> int | None:
    """The word that a zero depends on, or if that is not known, its sentence's next word or else its last."""
    document, real_words = lettering.document, lettering.real_words
    start, stop = (bisect_left(real_words, edge) for edge in document.sentence_range_at(zero))
    for parent, _ in document.empty_nodes[zero].dependencies if zero in document.empty_nodes else ():
        if parent.isdecimal() and 0 < int(parent) <= stop - start:
            return real_words[start + int(parent) - 1]
    return real_words[min(bisect_left(real_words, zero), stop - 1)] if stop > start else None


def contracted_spellings(layer: Layer) -> Iterator[tuple[Mark, str]]:
    """The mentions that hold a token such as "del", which the corpus has as "de el", each as it was written."""
    document, contractions = layer.document, _contractions(layer.document)
    for mark in layer.marks if contractions else ():
        words = _real_words(mark.mention, layer.lettering)
        parts = [document.words[word] for word in words]
        for index, word in enumerate(words):
            if word in contractions and index + len(contractions[word]) <= len(parts):
                parts[index : index + len(contractions[word])] = contractions[word]
        if "".join(parts) != "".join(document.words[word] for word in words):
            yield mark, visible(" ".join(filter(None, parts)))


def _contractions(document: Document) -> dict[int, list[str]]:
    """CoNLL-U's multiword tokens by their first word, such as ["del", ""] in the place of "de" and "el"."""
    if (original := _conllu_of(document)) is None:
        return {}
    contractions = {}
    for word, line in enumerate(original.word_lines):
        if line and (token := _MULTIWORD.match(original.lines[line - 1])):
            contractions[word] = [token[3], *[""] * min(int(token[2]) - int(token[1]), _TOKEN_WORDS)]
    return contractions
