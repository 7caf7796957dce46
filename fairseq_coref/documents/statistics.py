"""What a corpus holds, as counts that add up over documents."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field

from fairseq_coref.documents.document import Document


@dataclass
class Statistics:
    counts: Counter[str] = field(default_factory=Counter)
    span_widths: Counter[int] = field(default_factory=Counter)  # of the distinct spans within a sentence, in words
    longest_document: int = 0

    def add(self, document: Document) -> None:
        mentions = [mention for entity in document.entities for mention in entity.mentions]
        distinct, starts = set(mentions), document.sentence_starts
        crossing = {
            each for each in distinct if bisect_right(starts, each.first_word) != bisect_right(starts, each.last_word)
        }
        word_count = len(document.real_words)
        self.counts.update(
            documents=1,
            sentences=len(starts),
            words=word_count,
            empty_nodes=len(document.empty_words),
            entities=len(document.entities),
            singletons=sum(len(entity.mentions) == 1 for entity in document.entities),
            mentions=len(mentions),
            discontinuous_mentions=sum(mention.is_discontinuous for mention in mentions),
            zero_mentions=sum(map(document.is_zero, mentions)),
            cross_sentence_mentions=sum(mention in crossing for mention in mentions),
            repeated_mentions=len(mentions) - len(distinct),
        )
        self.span_widths.update(
            each.last_word - each.first_word + 1 for each in distinct - crossing if not each.is_discontinuous
        )
        self.longest_document = max(self.longest_document, word_count)

    def reachable(self, max_span_words: int) -> int:
        """How many mentions a model can find exactly, if it proposes spans of this width within sentences."""
        return sum(count for width, count in self.span_widths.items() if width <= max_span_words)
