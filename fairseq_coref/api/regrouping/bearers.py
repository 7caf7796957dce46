"""Who bears which names: "Elizabeth" and "Miss Elizabeth Bennet" are one, and "Mr. Bennet" and "Mrs. Bennet" two."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, product

from fairseq_coref.api.regrouping.names import Name
from fairseq_coref.documents import Entity, Mention
from fairseq_coref.languages.agreement import NEUTER
from fairseq_coref.languages.naming import Naming

Links = Mapping[Mention, Mapping[Mention, float]]

_LIKELIEST_NAMES = 3  # that a mention's links lead to
_MAX_NAMES = 32  # of one bearer, and of those that a name is compared with; it keeps the work linear
_LEAST_VOTES, _CLEAR_SHARE = 0.8, 0.75  # for a name's gender
_PERSONAL_SHARE = 1 / 3  # of a name's mentions have a "he" or "she", so that "at Peter" names no place
_PASSAGE_WORDS = 100
# Two names are one bearer's if links join them this often, as a share of the rarer one's mentions.
_LINKED_SHARE, _LINKED_SHARE_OF_UNLIKE_PEOPLE = 0.1, 0.5


@dataclass(frozen=True, eq=False)
class Bearer:
    names: tuple[Name, ...]
    count: int  # of the mentions that are one of them
    gender: str | None
    is_person: bool  # as far as is known


def find_bearers(
    named: Mapping[Mention, Name],
    genders: Mapping[Mention, str],
    places: Collection[Name],
    apart: Collection[frozenset[Name]],
    speakers: Collection[Name],
    links: Links,
    naming: Naming,
) -> dict[Name, Bearer]:
    votes, linked = _follow_links(named, genders, links)
    register, as_person = _Register(naming, apart), _as_person(named, genders, links)
    for name, count in Counter(named.values()).items():
        gender = _clear_winner(votes[name])
        if name in places and as_person[name] < _PERSONAL_SHARE * count:
            gender = NEUTER
        elif gender != NEUTER or name.title in naming.sure_titles:  # "Duke Energy" is no man
            gender = naming.titles.get(name.title) or gender
        is_person = gender != NEUTER and bool(gender or name.title or name in speakers)
        register.bearers[name] = Bearer((name,), count, gender, is_person)
    register.join_by_spelling()
    register.join_by_links(linked)
    return register.bearers


def told_apart(named: Mapping[Mention, Name], entities: Iterable[Entity]) -> set[frozenset[Name]]:
    """The pairs of names that the network met side by side and never linked there, as "Henry Ford" and "Ford".

    It misses links over long distances, but seldom within a passage.
    """
    entity_of = {mention: number for number, entity in enumerate(entities) for mention in entity.mentions}
    recent: deque[Mention] = deque(maxlen=_MAX_NAMES)
    pairs: dict[bool, set[frozenset[Name]]] = {False: set(), True: set()}  # by whether they are linked
    for mention in sorted(named):
        for other in recent:
            if 0 < mention.first_word - other.last_word <= _PASSAGE_WORDS:
                pairs[entity_of[mention] == entity_of[other]].add(frozenset((named[mention], named[other])))
        recent.append(mention)
    return {pair for pair in pairs[False] - pairs[True] if len(pair) > 1}


def _as_person(named: Mapping[Mention, Name], genders: Mapping[Mention, str], links: Links) -> Counter[Name]:
    """How often a man's or a woman's word is surely linked to the name itself."""
    persons = (mention for mention, gender in genders.items() if gender != NEUTER)
    targets = (other for mention in persons for other, share in links[mention].items() if share >= _LEAST_VOTES)
    return Counter(named[other] for other in targets if other in named)


def _follow_links(
    named: Mapping[Mention, Name], genders: Mapping[Mention, str], links: Links
) -> tuple[dict[Name, Counter[str]], Counter[tuple[Name, Name]]]:
    """How many mentions of each gender, and of each other name, are expected to have a name as their nearest one."""
    votes: dict[Name, Counter[str]] = defaultdict(Counter)
    linked: Counter[tuple[Name, Name]] = Counter()
    leads_to: dict[Mention, Mapping[Name, float]] = {}
    for mention in sorted(links):
        reached: dict[Name, float] = defaultdict(float)
        for other, share in links[mention].items():
            for name, chance in leads_to.get(other, {}).items():
                reached[name] += share * chance
        if own := named.get(mention):
            linked.update({(own, name): chance for name, chance in reached.items()})
            leads_to[mention] = {own: 1.0}
        else:
            leads_to[mention] = dict(Counter(reached).most_common(_LIKELIEST_NAMES))
            for name, chance in reached.items() if mention in genders else ():
                votes[name].update({genders[mention]: chance})
    return votes, linked


def _clear_winner(votes: Counter[str]) -> str | None:
    enough = max(_LEAST_VOTES, _CLEAR_SHARE * votes.total())
    return next((gender for gender, count in votes.items() if count >= enough), None)


class _Register:
    def __init__(self, naming: Naming, apart: Collection[frozenset[Name]]) -> None:
        self.bearers: dict[Name, Bearer] = {}
        self._naming, self._apart = naming, apart

    def join_by_spelling(self) -> None:
        """A short name belongs to the longer ones that hold it, if those can all be one person's."""
        by_word: dict[str, list[Name]] = defaultdict(list)
        for name in self.bearers:
            for word in set(name.words):
                by_word[word].append(name)
        for name in sorted(self.bearers, key=lambda name: (-len(name.words), not name.title)):
            own, alike = self.bearers[name], min((by_word[word] for word in name.words), key=len)
            if len(alike) > _MAX_NAMES or self._is_any_of_a_family(name, alike):
                continue
            longer = dict.fromkeys(self.bearers[other] for other in alike if self._shortens(name, other))
            fitting = [each for each in longer if each is not own and not self._differ(own, each)]
            if fitting and not any(self._differ(*pair) for pair in combinations(fitting, 2)):
                self._join(own, max(fitting, key=lambda each: each.count))

    def join_by_links(self, linked: Counter[tuple[Name, Name]]) -> None:
        """One link may join two rare names, but common ones need many."""
        between: Counter[tuple[Name, ...]] = Counter()
        for pair, count in linked.items():
            between[tuple(sorted(self.bearers[name].names[0] for name in pair))] += count
        for names, count in between.most_common():
            one, other = (self.bearers[name] for name in names)
            if one is other or self._clash(one, other):
                continue
            are_alike = any(name.has_form_of(word) for name in one.names for each in other.names for word in each.words)
            are_unlike_people = (one.is_person or other.is_person) and not are_alike
            share = _LINKED_SHARE_OF_UNLIKE_PEOPLE if are_unlike_people else _LINKED_SHARE
            if count >= share * min(one.count, other.count):
                self._join(one, other)

    def _shortens(self, name: Name, other: Name) -> bool:
        """Not so "Lucas" and "Lucas Lodge", nor "John Smith" and "John Smith Jr."."""
        is_person = self.bearers[other].is_person or (bool(name.title) and name.words[-1] == other.words[-1])
        is_namesake = other.words[-1] in self._naming.generations and other.words[-1] != name.words[-1]
        return name.is_part_of(other) and is_person and not is_namesake

    def _is_any_of_a_family(self, name: Name, alike: list[Name]) -> bool:
        """Among several Bennets, "Miss Bennet" may be one whose full name the text never gives."""
        if not name.title or len(name.words) > 1:
            return False
        family = dict.fromkeys(self.bearers[other] for other in alike if other.words[-1] == name.words[0])
        return any(self._clash(*pair) for pair in combinations(family, 2))

    def _differ(self, one: Bearer, other: Bearer) -> bool:
        """Whether spelling alone may not join them."""
        return self._clash(one, other) or any(frozenset(two) in self._apart for two in product(one.names, other.names))

    def _clash(self, one: Bearer, other: Bearer) -> bool:
        if len({one.gender, other.gender} - {None}) > 1 or len(one.names) + len(other.names) > _MAX_NAMES:
            return True
        are_people = one.is_person or other.is_person
        return are_people and any(self._names_clash(*pair) for pair in product(one.names, other.names))

    def _names_clash(self, one: Name, other: Name) -> bool:
        titles = {name.title for name in (one, other) if self._naming.titles.get(name.title)}
        if len(titles - self._naming.vague_titles) > 1:
            return True
        short, long = sorted((one, other), key=lambda name: len(name.words))
        if len(short.words) > 2 and short.words[1][0] != long.words[1][0]:  # "George H. W. Bush", "George W. Bush"
            return True
        if len(short.words) > 1:
            return not (long.has_form_of(short.words[0]) and long.has_form_of(short.words[-1]))
        are_comparable = bool(short.title) and (bool(long.title) or len(long.words) > 1)  # "Jack" may be "Mr. Smith"
        return are_comparable and not long.has_form_of(short.words[0])

    def _join(self, one: Bearer, other: Bearer) -> None:
        gender, is_person = one.gender or other.gender, one.is_person or other.is_person
        joined = Bearer(one.names + other.names, one.count + other.count, gender, is_person and gender != NEUTER)
        self.bearers.update(dict.fromkeys(joined.names, joined))
