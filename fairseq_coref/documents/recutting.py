"""Brings two tokenisations of one raw text to the same words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from fairseq_coref.documents.document import ROOT, Document, EmptyNode, Mention
from fairseq_coref.documents.reduction import map_mentions


def on_common_words(first: Document, second: Document) -> tuple[Document, Document]:
    """Both documents, with a word cut wherever the other ends one, as far as they spell the same text.

    They come back unchanged unless one has raw text: only then are its words a tokenizer's choice and not the corpus's.
    """
    if (first.text is None and second.text is None) or first.words == second.words:
        return first, second
    ours, theirs = _spellings(first), _spellings(second)
    texts = ["".join(ours), "".join(theirs)]
    if texts[0] != texts[1] and len(first.real_words) == len(second.real_words):
        return first, second  # respelled word for word
    shared_chars = next((i for i, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
    cuts = sorted({end for each in (ours, theirs) for end in accumulate(map(len, each)) if end < shared_chars})
    return _recut(first, ours, cuts), _recut(second, theirs, cuts)


def _spellings(document: Document) -> list[str]:
    """What each word adds to the text. White space does not count."""
    return ["" if index in document.empty_words else "".join(word.split()) for index, word in enumerate(document.words)]


def _recut(document: Document, spellings: list[str], cuts: Sequence[int]) -> Document:
    """The first part of a word takes its place as a head and in the tree, and the other parts hang from it."""
    parts, start = [], 0
    for word, spelling in zip(document.words, spellings, strict=True):
        end = start + len(spelling)
        edges = [start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]
        parts.append([spelling[a - start : b - start] for a, b in pairwise(edges)] if len(edges) > 2 else [word])
        start = end
    first_parts = list(accumulate(map(len, parts), initial=0))

    def move(mention: Mention) -> Mention:
        ranges = tuple((first_parts[first], first_parts[last + 1] - 1) for first, last in mention.word_ranges)
        return Mention(ranges, None if mention.head_word is None else first_parts[mention.head_word])

    parents = []
    for index, parent in enumerate(document.parents or ()):
        parents += [ROOT if parent == ROOT else first_parts[parent], *[first_parts[index]] * (len(parts[index]) - 1)]
    return replace(
        document,
        words=[part for each in parts for part in each],
        sentence_starts=[first_parts[word] for word in document.sentence_starts],
        entities=map_mentions(document.entities, move),
        speakers=[speaker for speaker, each in zip(document.speakers or (), parts, strict=False) for _ in each] or None,
        text=None,
        char_spans=None,
        layout=None,
        empty_words=frozenset(first_parts[word] for word in document.empty_words),
        empty_nodes=dict(_renumbered(document, first_parts)),
        parents=parents or None,
    )


def _renumbered(document: Document, first_parts: list[int]) -> Iterator[tuple[int, EmptyNode]]:
    """The empty nodes by their new word, with ids that count the parts."""
    for start, stop in document.sentence_ranges if document.empty_nodes else ():
        nodes = {word: document.empty_nodes[word] for word in range(start, stop) if word in document.empty_nodes}
        ids, real_words, real_parts = {}, 0, 0
        for word in range(start, stop):
            if word in nodes:
                ids[nodes[word].id] = f"{real_parts}.{nodes[word].id.partition('.')[2]}"
            elif word not in document.empty_words:
                real_words += 1
                ids[str(real_words)] = str(real_parts + 1)
                real_parts += first_parts[word + 1] - first_parts[word]
        for word, node in nodes.items():
            links = tuple((ids.get(parent, parent), relation) for parent, relation in node.dependencies)
            yield first_parts[word], replace(node, id=ids[node.id], dependencies=links)
