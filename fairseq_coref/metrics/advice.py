"""Warnings about input that can be scored, but whose score may mislead."""

import logging
from collections import Counter, defaultdict

from fairseq_coref.metrics.breakdown import quote
from fairseq_coref.metrics.mentions import Side
from fairseq_coref.metrics.settings import Settings

log = logging.getLogger(__name__)
_NAMED_DOCUMENTS = 5
_TELLING = 10  # if this many mentions of several words all have the first as their head, that is no chance


class Advice:
    """Looks at every document of a corpus, then warns once of each thing. A role is "key", or names a system."""

    def __init__(self, corpus: str, settings: Settings) -> None:
        self.corpus, self.settings = corpus, settings
        self.mentions: Counter[str] = Counter()
        self.singletons: Counter[str] = Counter()
        self.zeros: Counter[str] = Counter()
        self.headless: Counter[str] = Counter()
        self.later_heads: Counter[str] = Counter()  # mentions whose head is not their first word
        self.longer: Counter[str] = Counter()  # mentions of several words
        self.with_trees: set[str] = set()
        self.repeats: Counter[str] = Counter()
        self.first_repeats: dict[str, list[str]] = defaultdict(list)  # one for each document that has any

    def note(self, role: str, side: Side) -> None:
        self.mentions[role] += len(side.mentions)
        self.singletons[role] += side.entity_sizes.count(1)
        self.zeros[role] += sum(mention.zero is not None for mention in side.mentions)
        longer = [mention for mention in side.mentions if mention.size > 1]
        self.longer[role] += len(longer)
        self.headless[role] += sum(mention.source.head_word is None for mention in longer)
        self.later_heads[role] += sum(mention.head != mention.ranges[0][0] for mention in longer)
        if side.document.parents:
            self.with_trees.add(role)
        if side.repeats:
            self.repeats[role] += len(side.repeats)
            self.first_repeats[role].append(f"{quote(side.document, side.repeats[0])!r} in {side.document.name!r}")

    def warn(self) -> None:
        for role in self.mentions:
            for warning in self._warnings(role):
                log.warning("%s: the %s %s", self.corpus, role, warning)

    def _warnings(self, role: str) -> list[str]:
        settings, warnings = self.settings, []
        if not self.mentions[role]:
            warnings.append("has no mention to score")
        if self.repeats[role]:
            places = self.first_repeats[role]
            others = f", and in {len(places) - _NAMED_DOCUMENTS} more" if len(places) > _NAMED_DOCUMENTS else ""
            warnings.append(
                f"repeats {self.repeats[role]} of its mentions; each counts once, for the first entity that has it "
                f"({', '.join(places[:_NAMED_DOCUMENTS])}{others})"
            )
        if settings.match == "head" or (settings.match == "partial" and role == "key"):
            warnings += self._head_warnings(role)
        key_lacks_singletons = self.mentions["key"] and not self.singletons["key"]
        if settings.singletons == "keep" and self.singletons[role] and key_lacks_singletons:
            warnings.append(
                f"has singletons ({self.singletons[role]}) and the key has none, so they count as errors; "
                "see --singletons drop"
            )
        if self.zeros[role] and self.mentions["key"] and not self.zeros["key"]:
            warnings.append(
                f"has zeros ({self.zeros[role]}) and the key has none, so they count as errors; "
                "resolve with --no-predict-zeros, or if the text has empty nodes, evaluate with --remove-empty-nodes"
            )
        return warnings

    def _head_warnings(self, role: str) -> list[str]:
        has_tree = bool(self.with_trees & {"key", role})
        if self.headless[role] and not (has_tree and self.settings.missing_heads == "tree"):
            return [
                f"states no head for {self.headless[role]} of its longer mentions, so the first word is taken; "
                f"see {'--missing-heads tree and ' if has_tree else ''}--match exact"
            ]
        if self.longer[role] >= _TELLING and not self.later_heads[role] and self.later_heads.total():
            return ["has the first word as the head of every mention, unlike the other side; see --match exact"]
        return []
