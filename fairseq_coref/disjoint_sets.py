"""Sets that can be merged. SciPy's take half a second to import, and hash an item many times to find its set."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)
Traits = TypeVar("Traits")


class DisjointSets(Generic[Item]):
    def __init__(self, items: Iterable[Item]) -> None:
        """Each item begins alone, in the set that has its place among them as its number."""
        self._number = {item: number for number, item in enumerate(items)}
        self._members = {number: [item] for item, number in self._number.items()}

    def __getitem__(self, item: Item) -> int:
        """The number of its set. Two that merge keep the number of one of them."""
        return self._number[item]

    def connected(self, one: Item, other: Item) -> bool:
        return self._number[one] == self._number[other]

    def merge(self, one: Item, other: Item) -> bool:
        """Whether they were apart."""
        kept, ended = self._number[one], self._number[other]
        if kept == ended:
            return False
        if len(self._members[kept]) < len(self._members[ended]):
            kept, ended = ended, kept
        self._number.update(dict.fromkeys(self._members[ended], kept))
        self._members[kept] += self._members.pop(ended)
        return True

    def subsets(self) -> list[list[Item]]:
        return list(self._members.values())


class CompatibleSets(DisjointSets[Item], Generic[Item, Traits]):
    """Each set has the traits of its items. `joined` gives those of two sets as one, or None if they clash."""

    def __init__(self, traits: Mapping[Item, Traits], joined: Callable[[Traits, Traits], Traits | None]) -> None:
        super().__init__(traits)
        self._traits, self._joined = list(traits.values()), joined

    def join(self, one: Item, other: Item) -> bool:
        """Whether they are in one set now."""
        if (traits := self._joined(self._traits[self[one]], self._traits[self[other]])) is None:
            return False
        self.merge(one, other)
        self._traits[self[one]] = traits
        return True
