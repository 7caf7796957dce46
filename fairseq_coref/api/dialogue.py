"""Where speakers are given, each is one entity and no two are the same, whatever the network thinks."""

from __future__ import annotations

from itertools import pairwise

from fairseq_coref.api.pronouns import language_of
from fairseq_coref.api.speakers import Role, by_speaker, roles_of
from fairseq_coref.coref.decoding import Evidence
from fairseq_coref.coref.prediction import Options, Prediction
from fairseq_coref.disjoint_sets import CompatibleSets
from fairseq_coref.documents import Entity, Mention

_MEANS_THE_OTHER = 0.9  # the probability that a "you" which is linked to someone is right


def respect_speakers(prediction: Prediction, options: Options) -> Prediction:
    """The network's links stand, the surest first, unless one would make a speaker someone else."""
    document, evidence = prediction.document, prediction.evidence
    roles = roles_of(document, options.given_mentions)
    if not (meant := by_speaker(roles)):
        return prediction
    links: dict[Mention, dict[Mention, float]] = {own: {} for owns in meant.values() for own in owns}
    links |= evidence.links
    groups = CompatibleSets({mention: roles.get(mention, Role()) for mention in links}, Role.joined)
    gendered = language_of(document).gendered

    def is_speaker(mention: Mention) -> bool:
        return mention in roles and roles[mention].speaker is not None

    pairs = [(earlier, later, speaker) for speaker, owns in meant.items() for earlier, later in pairwise(owns)]
    for earlier, later, _ in pairs:
        groups.join(earlier, later)
    # A speaker's links come last: a reported "I" must not take the name away from its "he".
    best = [(mention, other, share) for mention, own in links.items() for other, share in list(own.items())[:1]]
    for mention, other, _ in sorted(best, key=lambda link: (is_speaker(link[0]), -link[2])):
        is_third_person = other.first_word == other.last_word and document.words[other.first_word].lower() in gendered
        if not (is_speaker(mention) and is_third_person):
            groups.join(mention, other)

    links = {
        mention: {other: share for other, share in own.items() if groups.connected(mention, other)}
        for mention, own in links.items()
    }
    anaphor_logits = dict(evidence.anaphor_logits)
    for earlier, later, speaker in pairs:
        is_own = (document.speakers or [])[later.first_word] == speaker
        links[later], anaphor_logits[later.first_word] = {earlier: 1.0 if is_own else _MEANS_THE_OTHER}, float("inf")
    known = {mention: mention for entity in document.entities for mention in entity.mentions}  # with their heads
    entities = [
        Entity(sorted(known.get(mention, mention) for mention in group))
        for group in groups.subsets()
        if len(group) > 1 or options.singletons or options.given_mentions
    ]
    logits = {mention: evidence.mention_logits.get(mention, 0.0) for each in entities for mention in each.mentions}
    resolved = document.with_entities(sorted(entities, key=lambda entity: entity.mentions[0]))
    return prediction._replace(document=resolved, evidence=Evidence(links, logits, anaphor_logits))
