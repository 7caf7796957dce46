"""What kinds of error lie behind a score."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field

from fairseq_coref.documents import Document, Mention
from fairseq_coref.metrics.alignment import Alignment
from fairseq_coref.metrics.mentions import Placed, Side

# Distances in sentences from a mention to its nearest antecedent, in ranges that are keyed by their lower end.
DISTANCES = {0: "0", 1: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10-19", 20: "20+"}
_QUOTED_WORDS = 8


@dataclass
class Breakdown:
    """Errors over any number of documents, among the mentions that are scored."""

    missed_mentions: Counter[str] = field(default_factory=Counter)  # by their words
    extra_mentions: Counter[str] = field(default_factory=Counter)
    missed_entities: int = 0  # key entities of which no mention was found
    extra_entities: int = 0  # response entities without any key mention
    split_entities: int = 0  # key entities whose mentions lie in several response entities
    merged_entities: int = 0  # response entities with mentions of several key entities
    links: Counter[str] = field(default_factory=Counter)  # from key mentions to their nearest antecedent, by distance
    found_links: Counter[str] = field(default_factory=Counter)  # those with both ends in one response entity

    def add(self, alignment: Alignment) -> None:
        self.missed_mentions.update(_quote_others(alignment.key, set(alignment.partners)))
        self.extra_mentions.update(_quote_others(alignment.response, set(alignment.partners.values())))
        self._add_entities(alignment)
        self._add_links(alignment)

    def _add_entities(self, alignment: Alignment) -> None:
        key_parts = Counter(entity for entity, _ in alignment.shared_mentions)
        response_parts = Counter(entity for _, entity in alignment.shared_mentions)
        self.missed_entities += len(alignment.key.entity_sizes) - len(key_parts)
        self.extra_entities += len(alignment.response.entity_sizes) - len(response_parts)
        self.split_entities += sum(parts > 1 for parts in key_parts.values())
        self.merged_entities += sum(parts > 1 for parts in response_parts.values())

    def _add_links(self, alignment: Alignment) -> None:
        sentence_starts = alignment.key.document.sentence_starts
        latest: dict[int, tuple[int, Placed | None]] = {}  # for each entity: its last mention's sentence and partner
        for mention in alignment.key.mentions:
            sentence = bisect_right(sentence_starts, mention.source.first_word)
            partner = alignment.partners.get(mention)
            if mention.entity in latest:
                earlier_sentence, earlier_partner = latest[mention.entity]
                distance = DISTANCES[max(lowest for lowest in DISTANCES if lowest <= sentence - earlier_sentence)]
                self.links[distance] += 1
                if partner and earlier_partner and partner.entity == earlier_partner.entity:
                    self.found_links[distance] += 1
            latest[mention.entity] = sentence, partner


def quote(document: Document, mention: Mention) -> str:
    """The mention's first words, with ∅ for an empty node."""
    ranges = (range(first, last + 1)[: _QUOTED_WORDS + 1] for first, last in mention.word_ranges)
    words = ["∅" if word in document.empty_words else document.words[word] for part in ranges for word in part]
    return " ".join(words if len(words) <= _QUOTED_WORDS else [*words[:_QUOTED_WORDS], "…"])


def _quote_others(side: Side, paired: set[Placed]) -> list[str]:
    return [quote(side.document, mention.source) for mention in side.mentions if mention not in paired]
