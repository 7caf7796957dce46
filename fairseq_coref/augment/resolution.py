"""Raw sentences to windows. The resolver reads one window at a time, so it never sees a later sentence."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice, tee
from typing import Protocol

from fairseq_coref import documents
from fairseq_coref.augment.alignment import align, build_window
from fairseq_coref.augment.passage import Passage, WordPlace, text_clusters
from fairseq_coref.augment.subwords import Subwords
from fairseq_coref.augment.window import Window
from fairseq_coref.documents import Document

_RECENT_SENTENCES = 16  # neighbouring windows share sentences


class Resolver(Protocol):
    def resolve(self, documents: Iterable[Document], /) -> Iterator[Document]: ...


def make_windows(
    passages: Iterable[Passage],
    subwords: Subwords,
    context: int,
    resolver: Resolver | None = None,
    language: str = "en",
    last_only: bool = False,
) -> Iterator[list[Window]]:
    """For each passage, the window of every sentence, or of the last alone: what `prepare` would store for them."""
    encode = lru_cache(_RECENT_SENTENCES)(subwords.encode)
    for windows in make_text_windows(passages, context, resolver, language, last_only):
        encoded = []
        for window in windows:
            pieces = [encode(sentence) for sentence in window.sentences]
            encoded.append(build_window([each.ids for each in pieces], window.sentences, align(window, pieces)))
        yield encoded


def make_text_windows(
    passages: Iterable[Passage], context: int, resolver: Resolver | None, language: str, last_only: bool = False
) -> Iterator[list[Passage]]:
    """`make_windows` before subwords. The resolver gets one stream, so that it can batch across passages."""
    grouped, again = tee(
        list(passage.windows(context, max(0, len(passage.sentences) - 1) if last_only else 0)) for passage in passages
    )
    resolved = resolve_windows((window for group in again for window in group), resolver, language)
    for group in grouped:
        yield list(islice(resolved, len(group)))


def resolve_windows(windows: Iterable[Passage], resolver: Resolver | None, language: str) -> Iterator[Passage]:
    """The windows with the resolver's clusters; without a resolver, with their own."""
    if resolver is None:
        yield from windows
        return
    tokenise = lru_cache(_RECENT_SENTENCES)(lambda text: documents.document_from_text(text, language=language))
    inputs, kept = tee((window, *_as_document(window, tokenise, language)) for window in windows)
    results = resolver.resolve(document for _, document, _ in inputs)
    for (window, _, places), result in zip(kept, results, strict=True):
        yield Passage(window.sentences, text_clusters(result, places))


def _as_document(
    window: Passage, tokenise: Callable[[str], Document], language: str
) -> tuple[Document, list[WordPlace]]:
    """Lines are the sentences, whatever a sentence splitter would make of them."""
    words: list[str] = []
    starts, places, char_spans = [], [], []
    offset = 0
    for number, sentence in enumerate(window.sentences):
        tokenised = tokenise(sentence)
        if tokenised.words:
            starts.append(len(words))
        words += tokenised.words
        for start, end in tokenised.char_spans or ():
            places.append(WordPlace(number, start, end))
            char_spans.append((offset + start, offset + end))
        offset += len(sentence) + 1
    text = "\n".join(window.sentences)
    return Document("window", words, starts, language=language, text=text, char_spans=char_spans), places
