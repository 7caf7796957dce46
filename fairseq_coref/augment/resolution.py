"""Raw sentences to windows. The resolver reads one window at a time, so it never sees a later sentence."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, tee
from typing import Any, Protocol

from fairseq_coref import documents, languages
from fairseq_coref.augment.alignment import align, aligned_vectors, build_window
from fairseq_coref.augment.linking import Candidates, link_pronouns, with_relatives
from fairseq_coref.augment.passage import Passage, WordPlace, text_clusters, text_mention
from fairseq_coref.augment.subwords.models import Subwords
from fairseq_coref.augment.window import Vector, Window
from fairseq_coref.documents import Document, Mention
from fairseq_coref.errors import InputError

_RECENT_SENTENCES = 16  # neighbouring windows share sentences
_WORD = re.compile(r"\w+")


class Encoder(Protocol):
    def encode(self, text: str, /) -> Subwords: ...


class Resolver(Protocol):
    def resolve(self, documents: Iterable[Document], /, *, zeros: bool) -> Iterator[Document]: ...

    def resolve_for_translation(
        self, documents: Iterable[Document], pronouns: Collection[str], vectors: bool, /
    ) -> Iterator[tuple[Document, Candidates, Mapping[Mention, Vector]]]: ...


@dataclass(frozen=True, kw_only=True)
class Resolving:
    """What to ask of the resolver. Prepared folders and checkpoints keep it, so that translation asks the same."""

    pronouns: tuple[str, ...] = ()  # keep only these words' clusters; `linking` chooses their antecedents
    vectors: bool = False  # keep each mention's vector

    def __post_init__(self) -> None:
        if isinstance(self.pronouns, str) or not all(map(_WORD.fullmatch, self.pronouns)):
            raise InputError(f"--pronouns takes a list of single words, not {self.pronouns!r}")
        object.__setattr__(self, "pronouns", tuple(sorted({word.lower() for word in self.pronouns})))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Resolving":
        return cls(**stored)

    def to_dict(self) -> dict[str, Any]:
        return {"pronouns": list(self.pronouns), "vectors": self.vectors}

    def concerns(self, window: Passage) -> bool:
        """Whether the window can have any cluster to keep."""
        return not self.pronouns or any(word in self.pronouns for word in _WORD.findall(window.sentences[-1].lower()))

    def narrow(self, window: Passage) -> Passage:
        """Keep the clusters that have one of the pronouns in the last sentence."""
        if not self.pronouns or not window.clusters:
            return window
        last = len(window.sentences) - 1
        clusters = [
            cluster
            for cluster in window.clusters
            if any(each.sentence == last and window.text_of(each).lower() in self.pronouns for each in cluster)
        ]
        return replace(window, clusters=clusters)


PLAINLY = Resolving()


def make_windows(
    passages: Iterable[Passage],
    tokenizer: Encoder,
    context: int,
    resolver: Resolver | None = None,
    language: str = "en",
    last_only: bool = False,
    resolving: Resolving = PLAINLY,
) -> Iterator[list[Window]]:
    """For each passage, the window of every sentence, or of the last alone: what `prepare` would store for them."""
    encode = lru_cache(_RECENT_SENTENCES)(tokenizer.encode)
    grouped, again = tee(
        list(passage.windows(context, max(0, len(passage.sentences) - 1) if last_only else 0)) for passage in passages
    )
    # The resolver gets one stream, so that it can batch across passages.
    resolved = resolve_windows((window for group in again for window in group), resolver, language, resolving)
    for group in grouped:
        encoded = []
        for window in islice(resolved, len(group)):
            subwords = [encode(sentence) for sentence in window.sentences]
            mentions = align(window, subwords)
            ids = [each.ids for each in subwords]
            encoded.append(build_window(ids, window.sentences, mentions, aligned_vectors(window, mentions)))
        yield encoded


def resolve_windows(
    windows: Iterable[Passage], resolver: Resolver | None, language: str, resolving: Resolving = PLAINLY
) -> Iterator[Passage]:
    """The windows with the resolver's clusters; without a resolver, with their own."""
    if resolver is None:
        for window in map(resolving.narrow, windows):
            if resolving.vectors and window.clusters and not window.vectors:
                raise InputError("the model reads mention vectors, which only a resolver can give")
            yield window
        return
    windows, again = tee(windows)
    resolved = _resolve(filter(resolving.concerns, again), resolver, language, resolving)
    for window in windows:
        yield resolving.narrow(next(resolved)) if resolving.concerns(window) else Passage(window.sentences, [])


def _resolve(windows: Iterable[Passage], resolver: Resolver, language: str, resolving: Resolving) -> Iterator[Passage]:
    known = languages.translator_source(language)
    tokenise = lru_cache(_RECENT_SENTENCES)(lambda text: documents.document_from_text(text, language=language))
    inputs, kept = tee((window, *as_document(window, tokenise, language)) for window in windows)
    unresolved = (document for _, document, _ in inputs)
    results: Iterator[tuple[Document, Candidates, Mapping[Mention, Vector]]]
    if resolving == PLAINLY:
        results = ((document, {}, {}) for document in resolver.resolve(unresolved, zeros=False))
    else:
        results = resolver.resolve_for_translation(
            unresolved, with_relatives(resolving.pronouns, known), resolving.vectors
        )
    for (window, _, places), (result, candidates, found_vectors) in zip(kept, results, strict=True):
        if resolving.pronouns:
            result = link_pronouns(result, candidates, known)
        vectors = {each: found_vectors[each] for entity in result.entities for each in entity.mentions if found_vectors}
        placed = {found[:3]: vector for each, vector in vectors.items() if (found := text_mention(each, places))}
        yield Passage(window.sentences, text_clusters(result, places), placed)


def as_document(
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
