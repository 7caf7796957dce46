"""Warnings about input that can be scored, but whose score may mislead."""

import logging
from collections import Counter, defaultdict

from fairseq_coref.metrics.breakdown import quote
from fairseq_coref.metrics.mentions import Side
from fairseq_coref.metrics.settings import Settings

log = logging.getLogger(__name__)
_NAMED_DOCUMENTS = 5


class Advice:
    """Looks at every document of a corpus, then warns once of each thing. A role is key, response or baseline."""

    def __init__(self, corpus: str, settings: Settings) -> None:
        self.corpus, self.settings = corpus, settings
        self.mentions: Counter[str] = Counter()
        self.singletons: Counter[str] = Counter()
        self.headless: Counter[str] = Counter()
        self.repeats: Counter[str] = Counter()
        self.first_repeats: dict[str, list[str]] = defaultdict(list)  # one for each document that has any

    def note(self, role: str, side: Side) -> None:
        self.mentions[role] += len(side.mentions)
        self.singletons[role] += side.entity_sizes.count(1)
        self.headless[role] += sum(mention.size > 1 and mention.source.head_word is None for mention in side.mentions)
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
        needs_heads = settings.match == "head" or (settings.match == "partial" and role == "key")
        if needs_heads and settings.missing_heads == "first" and self.headless[role]:
            warnings.append(
                f"states no head for {self.headless[role]} of its longer mentions, so the first word is taken; "
                "see --missing-heads tree and --match exact"
            )
        key_lacks_singletons = self.mentions["key"] and not self.singletons["key"]
        if settings.singletons == "keep" and self.singletons[role] and key_lacks_singletons:
            warnings.append(
                f"has singletons ({self.singletons[role]}) and the key has none, so they count as errors; "
                "see --singletons drop"
            )
        return warnings
