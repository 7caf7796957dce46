"""Clusters from a coreference file, in any format that we read, laid over the sentences of a corpus."""

import unicodedata
from collections.abc import Iterable, Iterator

from fairseq_coref import documents
from fairseq_coref.augment.corpus.sentences import (
    Sentence,
    as_passage,
    group_documents,
    read_sentences,
    with_clusters,
)
from fairseq_coref.augment.passage import Passage, WordPlace, text_clusters
from fairseq_coref.documents import Document
from fairseq_coref.documents.lines import display_name
from fairseq_coref.errors import AnyPath, FormatError


def read_passages(
    path: AnyPath, boundaries: str = "blank", clusters: AnyPath | None = None, docids: AnyPath | None = None
) -> Iterator[Passage]:
    """The documents of a file with one sentence a line, with the clusters of a coreference file if one is given."""
    sentences = read_sentences(path, None, boundaries, docids)
    for document in group_documents(attach_clusters(sentences, clusters, path) if clusters else sentences):
        yield as_passage(document) if clusters else Passage([sentence.source for sentence in document])


def attach_clusters(sentences: Iterable[Sentence], clusters: AnyPath, source: AnyPath) -> Iterator[Sentence]:
    """White space aside, the file's words must spell the sentences, and its documents must end where a line does."""
    sentences = iter(sentences)
    cluster_count = 0
    for document in documents.read_documents(clusters):
        covered, places = _locate(document, sentences, clusters, display_name(source))
        yield from with_clusters(covered, text_clusters(document, places), cluster_count)
        cluster_count += len(document.entities)
    for sentence in sentences:
        if _visible(sentence.source):
            raise FormatError(display_name(source), sentence.line, f"has no counterpart: {clusters} ends before it")
        yield sentence


def _locate(
    document: Document, sentences: Iterator[Sentence], clusters: AnyPath, source: str
) -> tuple[list[Sentence], list[WordPlace | None]]:
    """Take as many sentences as the document covers, and find each of its words in them."""
    line = document.source.line if document.source else None
    covered: list[Sentence] = []
    places: list[WordPlace | None] = []
    text, offsets, done = "", list[int](), 0  # the current sentence without white space, and the way back
    for number, word in enumerate(document.words):
        if document.text is not None and document.char_spans is not None:
            word = document.text[slice(*document.char_spans[number])]
        if number in document.empty_words or not (word := _visible(word)):
            places.append(None)
            continue
        while done == len(text):
            if (sentence := next(sentences, None)) is None:
                raise FormatError(clusters, line, f"the document goes on with {word!r} after the end of {source}")
            covered.append(sentence)
            offsets = [offset for offset, char in enumerate(sentence.source) if _visible(char)]
            text, done = _visible(sentence.source), 0
        if not text.startswith(word, done) and not text.startswith(word := unicodedata.normalize("NFD", word), done):
            found = covered[-1].source[offsets[done] :][:30]
            raise FormatError(
                clusters, line, f"the document has {word!r} where {source}:{covered[-1].line} has {found!r}"
            )
        places.append(WordPlace(len(covered) - 1, offsets[done], offsets[done + len(word) - 1] + 1))
        done += len(word)
    if done < len(text):
        surplus = covered[-1].source[offsets[done] :][:30]
        raise FormatError(clusters, line, f"the document ends before {surplus!r} in {source}:{covered[-1].line}")
    return covered, places


def _visible(text: str) -> str:
    return "".join(text.replace("\ufeff", "").split())
