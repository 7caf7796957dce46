"""Which response mention stands for which key mention (Yu et al. 2023, "The Universal Anaphora Scorer 2.0")."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

from fairseq_coref.documents import Document
from fairseq_coref.documents.recutting import on_common_words
from fairseq_coref.errors import InputError
from fairseq_coref.metrics.assignment import Pair, best_pairs, best_total
from fairseq_coref.metrics.mentions import Parent, Placed, Side, identity, place_mentions
from fairseq_coref.metrics.settings import Settings

MAX_CANDIDATE_PAIRS = 1_000_000  # in one document; the benchmark's books have fewer than 100,000
_RELATION_WEIGHT = 10  # for zeros: a parent with the right relation against a parent alone

Candidates = Callable[[list[Placed], list[Placed]], Iterable[Pair]]
Similarity = Callable[[Placed, Placed], float]


@dataclass(frozen=True)
class Alignment:
    key: Side
    response: Side
    partners: dict[Placed, Placed]  # from key mention to response mention, one to one

    @cached_property
    def shared_mentions(self) -> Counter[Pair]:
        """For each (key entity, response entity) that have mentions in common, how many."""
        return Counter((ours.entity, theirs.entity) for ours, theirs in self.partners.items())


def align(key: Document, response: Document, settings: Settings) -> Alignment:
    """Pairs zeros by their dependencies, then identical mentions, then the others as `settings.match` allows."""
    key_side, response_side = place_mentions(*on_common_words(key, response), settings)
    pool = _Pool(key_side, response_side)
    if settings.zeros == "dependent":
        pool.pair_best(partial(_sharing, _parents), _dependency_similarity, among=lambda each: each.zero is not None)
    pool.pair_equal(lambda mention: identity(mention, settings))
    if settings.match == "head":
        pool.pair_best(partial(_sharing, lambda mention: {mention.head}), _share_of_key)
    elif settings.match == "partial":
        pool.pair_best(_overlapping, _partial_similarity)
    return Alignment(key_side, response_side, pool.partners)


def most_shared_words(key: Side, response: Side) -> float:
    """The words that paired mentions have in common, under the pairing that has most. Heads play no part."""
    pool = _Pool(key, response)
    pool.pair_equal(lambda mention: mention.ranges)  # some best pairing has all of these
    weights = pool.weigh(pool.keys, pool.responses, _overlapping, Placed.shared_words)
    return sum(mention.size for mention in pool.partners) + best_total(weights)


class _Pool:
    """The mentions of both sides that have no partner yet, in document order."""

    def __init__(self, key: Side, response: Side) -> None:
        self.name = key.document.name
        self.keys, self.responses = key.mentions, response.mentions
        self.partners: dict[Placed, Placed] = {}

    def pair_equal(self, name: Callable[[Placed], Hashable]) -> None:
        by_name = {name(mention): mention for mention in self.responses}
        self._take({ours: theirs for ours in self.keys if (theirs := by_name.pop(name(ours), None))})

    def pair_best(
        self, candidates: Candidates, similarity: Similarity, among: Callable[[Placed], bool] | None = None
    ) -> None:
        keys, responses = list(filter(among, self.keys)), list(filter(among, self.responses))
        pairs = best_pairs(self.weigh(keys, responses, candidates, similarity), len(keys), len(responses))
        self._take({keys[row]: responses[column] for row, column in pairs})

    def weigh(
        self, keys: list[Placed], responses: list[Placed], candidates: Candidates, similarity: Similarity
    ) -> dict[Pair, float]:
        pairs = list(islice(candidates(keys, responses), MAX_CANDIDATE_PAIRS + 1))
        if len(pairs) > MAX_CANDIDATE_PAIRS:
            raise InputError(
                f"document {self.name}: more than {MAX_CANDIDATE_PAIRS:,} pairs of a key and a response mention "
                "overlap, which is past the scorer's limit"
            )
        return {pair: weight for pair in pairs if (weight := similarity(keys[pair[0]], responses[pair[1]]))}

    def _take(self, partners: dict[Placed, Placed]) -> None:
        taken = set(partners.values())
        self.keys = [mention for mention in self.keys if mention not in partners]
        self.responses = [mention for mention in self.responses if mention not in taken]
        self.partners |= partners


def _overlapping(keys: list[Placed], responses: list[Placed]) -> Iterator[Pair]:
    """The pairs whose extents overlap, in one sweep from left to right."""
    extents = sorted(
        (mention.ranges[0][0], mention.ranges[-1][1], side, index)
        for side, mentions in enumerate((keys, responses))
        for index, mention in enumerate(mentions)
    )
    begun: list[list[tuple[int, int]]] = [[], []]  # for each side: last place, index
    for first, last, side, index in extents:
        begun[side].append((last, index))
        begun[1 - side] = [other for other in begun[1 - side] if other[0] >= first]
        for _, other_index in begun[1 - side]:
            yield (other_index, index) if side else (index, other_index)


def _sharing(traits: Callable[[Placed], Set[Hashable]], keys: list[Placed], responses: list[Placed]) -> Iterator[Pair]:
    columns = defaultdict(list)
    for column, mention in enumerate(responses):
        for trait in traits(mention):
            columns[trait].append(column)
    return ((row, column) for row, mention in enumerate(keys) for trait in traits(mention) for column in columns[trait])


def _parents(mention: Placed) -> set[Parent]:
    assert mention.zero is not None
    return {parent for parent, _ in mention.zero.dependencies}


def _share_of_key(key: Placed, response: Placed) -> float:
    return key.shared_words(response) / key.size


def _partial_similarity(key: Placed, response: Placed) -> float:
    fits = response.covers(key.head) and key.shared_words(response) == response.size
    return response.size / key.size if fits else 0.0


def _dependency_similarity(key: Placed, response: Placed) -> float:
    assert key.zero is not None and response.zero is not None
    labelled = _f1(set(key.zero.dependencies), set(response.zero.dependencies))
    return _RELATION_WEIGHT * labelled + _f1(_parents(key), _parents(response))


def _f1(ours: Set[Hashable], theirs: Set[Hashable]) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))
