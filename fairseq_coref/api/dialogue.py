"""Where speakers are given, one speaker's "I" is one entity and two speakers' are two, whatever the network thinks."""

from __future__ import annotations

from itertools import pairwise

from fairseq_coref.api.speakers import self_references
from fairseq_coref.coref.decoding import Evidence
from fairseq_coref.coref.prediction import Options, Prediction
from fairseq_coref.disjoint_sets import DisjointSets
from fairseq_coref.documents import Entity, Mention


def respect_speakers(prediction: Prediction, options: Options) -> Prediction:
    """The network's links stand, the surest first, unless one would make two speakers one."""
    document, evidence = prediction.document, prediction.evidence
    by_speaker = list(self_references(document, options.given_mentions).values())
    if not by_speaker:
        return prediction
    links: dict[Mention, dict[Mention, float]] = {own: {} for owns in by_speaker for own in owns}
    links |= evidence.links
    groups, speakers = DisjointSets(links), set()  # `speakers` holds the numbers of the groups that have one
    for owns in by_speaker:
        for earlier, later in pairwise(owns):
            groups.merge(earlier, later)
        speakers.add(groups[owns[0]])
    best = [(share, mention, other) for mention, own in links.items() for other, share in list(own.items())[:1]]
    for _, mention, other in sorted(best, reverse=True):
        claimed = len({groups[mention], groups[other]} & speakers)
        if claimed < 2 and groups.merge(mention, other) and claimed:
            speakers.add(groups[mention])

    links = {
        mention: {other: share for other, share in own.items() if groups.connected(mention, other)}
        for mention, own in links.items()
    }
    anaphor_logits = dict(evidence.anaphor_logits)
    for earlier, later in (pair for owns in by_speaker for pair in pairwise(owns)):
        links[later], anaphor_logits[later.first_word] = {earlier: 1.0}, float("inf")
    known = {mention: mention for entity in document.entities for mention in entity.mentions}  # with their heads
    entities = [
        Entity(sorted(known.get(mention, mention) for mention in group))
        for group in groups.subsets()
        if len(group) > 1 or options.singletons or options.given_mentions
    ]
    logits = {mention: evidence.mention_logits.get(mention, 0.0) for each in entities for mention in each.mentions}
    resolved = document.with_entities(sorted(entities, key=lambda entity: entity.mentions[0]))
    return prediction._replace(document=resolved, evidence=Evidence(links, logits, anaphor_logits))
