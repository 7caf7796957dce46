"""Raw sentences with clusters given by character offsets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_coref.augment.window import Vector
from fairseq_coref.documents import Document, Mention


class TextMention(NamedTuple):
    """Characters of one sentence, end exclusive. Without `head_chars`, the last word is taken as the head."""

    sentence: int
    start_char: int
    end_char: int
    head_chars: tuple[int, int] | None = None


@dataclass(frozen=True, slots=True)
class Passage:
    """Consecutive sentences of one document. `clusters` is `None` where nobody has looked for any."""

    sentences: Sequence[str]
    clusters: Sequence[Sequence[TextMention]] | None = None
    # The resolver's, by a mention's sentence, start and end.
    vectors: Mapping[tuple[int, int, int], Vector] = field(default_factory=dict, compare=False, repr=False)

    def text_of(self, mention: TextMention) -> str:
        return self.sentences[mention.sentence][mention.start_char : mention.end_char]

    def windows(self, context: int, first_sentence: int = 0) -> Iterator[Passage]:
        """Each sentence from `first_sentence` on, with up to `context` earlier ones and the clusters among them."""
        by_sentence = defaultdict(list)
        for number, cluster in enumerate(self.clusters or ()):
            for mention in cluster:
                by_sentence[mention.sentence].append((number, mention))
        for last in range(first_sentence, len(self.sentences)):
            first = max(0, last - context)
            clusters, vectors = defaultdict(list), {}
            for sentence in range(first, last + 1):
                for number, mention in by_sentence.get(sentence, ()):
                    clusters[number].append(mention._replace(sentence=sentence - first))
                    if mention[:3] in self.vectors:
                        vectors[clusters[number][-1][:3]] = self.vectors[mention[:3]]
            found = None if self.clusters is None else list(clusters.values())
            yield Passage(self.sentences[first : last + 1], found, vectors)


class WordPlace(NamedTuple):
    """Where a `Document`'s word stands in a passage."""

    sentence: int
    start_char: int
    end_char: int


def text_clusters(document: Document, places: Sequence[WordPlace | None]) -> list[list[TextMention]]:
    """A document's entities in characters. Words that the text lacks have no place.

    Of a mention with gaps, or over several sentences, the unbroken part around its head is kept.
    """
    clusters = ([text_mention(mention, places) for mention in entity.mentions] for entity in document.entities)
    return [[mention for mention in cluster if mention is not None] for cluster in clusters]


def text_mention(mention: Mention, places: Sequence[WordPlace | None]) -> TextMention | None:
    anchor = mention.last_word if mention.head_word is None else mention.head_word
    first, last = next((run for run in mention.word_ranges if run[0] <= anchor <= run[1]), mention.word_ranges[-1])
    words = [place for place in places[first : last + 1] if place is not None]
    if not words:
        return None
    head = places[anchor] if first <= anchor <= last else None
    words = [word for word in words if word.sentence == (head or words[-1]).sentence]
    head_chars = None if head is None or mention.head_word is None else (head.start_char, head.end_char)
    return TextMention(words[0].sentence, words[0].start_char, words[-1].end_char, head_chars)
