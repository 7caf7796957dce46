"""The metrics. Most need only the entities' sizes, and how many mentions each key entity shares with each response's.

Definitions: Pradhan et al. 2014 (MUC, B³, CEAF, BLANC), Moosavi and Strube 2016 (LEA), Žabokrtský et al. 2022 (mention
overlap ratio, score of zeros). Finding zeros is scored as ARC and DEP are for the CRAC 2024 baseline.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

from fairseq_coref.documents import Document
from fairseq_coref.documents.reduction import merge_ranges
from fairseq_coref.metrics.alignment import Alignment, align, most_shared_words
from fairseq_coref.metrics.assignment import Pair, best_total
from fairseq_coref.metrics.mentions import Placed, Side, Zero
from fairseq_coref.metrics.settings import Settings
from fairseq_coref.metrics.tally import Fractions, Tally

Shared = Mapping[Pair, int]
Sizes = list[int]


def count(key: Document, response: Document, settings: Settings | None = None) -> Tally:
    """The counts of every metric for two annotations of one text. Logs nothing, and does not compare the words.

    Without `settings`, those of the official scorer for the key's format apply.
    """
    settings = settings or Settings.official(key)
    return count_aligned(align(key, response, settings), settings)


def count_aligned(alignment: Alignment, settings: Settings) -> Tally:
    table = alignment.shared_mentions, alignment.key.entity_sizes, alignment.response.entity_sizes
    links = {"blanc_links": _links(*table), "blanc_non_links": _non_links(*table)}
    fractions = {
        "muc": _muc(*table),
        "bcub": _bcub(*table),
        "ceafe": _ceafe(*table),
        "ceafm": _ceafm(*table),
        "lea": _lea(*table),
        "mentions": _mentions(*table),
        "mor": _mention_overlap(alignment),
        "zero": _zero_anaphors(alignment),
        "zero_parent": _same(alignment, lambda side: (zero.anchor for zero in _zeros(side))),
        "zero_relation": _same(alignment, lambda side: map(_with_relation, _zeros(side))),
        "discontinuous": _same(alignment, _discontinuous),
        **links,
    }
    counts = {f"{name}_{part}": value for name, parts in fractions.items() for part, value in parts._asdict().items()}
    for kind, parts in links.items():
        counts[f"{kind}_evidence"] = parts.in_key + (parts.in_response if settings.blanc == "corefud" else 0)
    return Tally.from_dict({**counts, "documents": 1})


def _found(both: float, in_key: float, in_response: float) -> Fractions:
    """For a metric whose recall and precision have the same numerator."""
    return Fractions(both, in_key, both, in_response)


def _mentions(shared: Shared, key: Sizes, response: Sizes) -> Fractions:
    return _found(sum(shared.values()), sum(key), sum(response))


def _muc(shared: Shared, key: Sizes, response: Sizes) -> Fractions:
    return _found(sum(shared.values()) - len(shared), sum(key) - len(key), sum(response) - len(response))


def _bcub(shared: Shared, key: Sizes, response: Sizes) -> Fractions:
    recalled = sum(common**2 / key[k] for (k, _), common in shared.items())
    correct = sum(common**2 / response[r] for (_, r), common in shared.items())
    return Fractions(recalled, sum(key), correct, sum(response))


def _ceafe(shared: Shared, key: Sizes, response: Sizes) -> Fractions:
    similarity = {(k, r): 2 * common / (key[k] + response[r]) for (k, r), common in shared.items()}
    return _found(best_total(similarity), len(key), len(response))


def _ceafm(shared: Shared, key: Sizes, response: Sizes) -> Fractions:
    return _found(best_total(shared), sum(key), sum(response))


def _lea(shared: Shared, key: Sizes, response: Sizes) -> Fractions:
    def resolved(common: int, size: int, other_size: int) -> float:
        if size == 1:  # a singleton has one link, to itself
            return float(other_size == 1)
        return size * _pairs([common]) / _pairs([size])

    recalled = sum(resolved(common, key[k], response[r]) for (k, r), common in shared.items())
    correct = sum(resolved(common, response[r], key[k]) for (k, r), common in shared.items())
    return Fractions(recalled, sum(key), correct, sum(response))


def _pairs(sizes: Iterable[int]) -> int:
    """The pairs of mentions within groups of these sizes."""
    return sum(size * (size - 1) // 2 for size in sizes)


def _links(shared: Shared, key: Sizes, response: Sizes) -> Fractions:
    return _found(_pairs(shared.values()), _pairs(key), _pairs(response))


def _non_links(shared: Shared, key: Sizes, response: Sizes) -> Fractions:
    """Among the mentions that both sides have: all pairs, less those that either side links."""
    by_key: Counter[int] = Counter()
    by_response: Counter[int] = Counter()
    for (k, r), common in shared.items():
        by_key[k] += common
        by_response[r] += common
    linked = _pairs(by_key.values()) + _pairs(by_response.values()) - _pairs(shared.values())
    return _found(
        _pairs([by_key.total()]) - linked, _pairs([sum(key)]) - _pairs(key), _pairs([sum(response)]) - _pairs(response)
    )


def _mention_overlap(alignment: Alignment) -> Fractions:
    sides = alignment.key, alignment.response
    return _found(most_shared_words(*sides), *(sum(mention.size for mention in side.mentions) for side in sides))


def _same(alignment: Alignment, names: Callable[[Side], Iterable[Hashable]]) -> Fractions:
    """For things that are found if the other side has one of the same name. Each finds at most one."""
    ours, theirs = Counter(names(alignment.key)), Counter(names(alignment.response))
    return _found((ours & theirs).total(), ours.total(), theirs.total())


def _zeros(side: Side) -> Iterable[Zero]:
    """Each empty node that heads a mention, once."""
    return {mention.head: mention.zero for mention in side.mentions if mention.zero}.values()


def _with_relation(zero: Zero) -> Hashable:
    return zero.anchor, zero.dependencies[0][1] if zero.dependencies else None


def _discontinuous(side: Side) -> Iterator[Hashable]:
    """The real words of each mention that leaves some out. Where a side puts its empty nodes plays no part."""
    empty = sorted(side.document.empty_words)
    for mention in side.mentions:
        if mention.source.is_discontinuous:
            parts = mention.source.word_ranges
            ranges = merge_ranges([(a - bisect_left(empty, a), b - bisect_right(empty, b)) for a, b in parts])
            if len(ranges) > 1:
                yield ranges


def _zero_anaphors(alignment: Alignment) -> Fractions:
    """A zero anaphor is right if the response puts it with an earlier mention of its key entity."""
    key_anaphors, response_anaphors = _anaphors(alignment.key), _anaphors(alignment.response)
    right = in_key = 0
    answers = {mention for mention in response_anaphors if mention.zero}
    met: set[Pair] = set()
    for mention in alignment.key.mentions:
        partner = alignment.partners.get(mention)
        if mention.zero and mention in key_anaphors:
            in_key += 1
            if partner is not None and partner in response_anaphors:
                answers.add(partner)
                right += (mention.entity, partner.entity) in met
        if partner is not None:
            met.add((mention.entity, partner.entity))
    return _found(right, in_key, len(answers))


def _anaphors(side: Side) -> set[Placed]:
    """Every mention but the first of each entity."""
    firsts = {mention.entity: mention for mention in reversed(side.mentions)}
    return set(side.mentions) - set(firsts.values())
