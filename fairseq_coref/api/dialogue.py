"""Where speakers are given, one speaker's "I" is one entity and two speakers' are two, whatever the network thinks."""

from __future__ import annotations

from itertools import groupby, pairwise

from fairseq_coref.api.pronouns import language_of
from fairseq_coref.coref.decoding import Evidence
from fairseq_coref.coref.prediction import Options, Prediction
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.document import NO_SPEAKER

_CLOSERS = {'"': '"”', "“": '”"', "„": "“”", "«": "»", "»": "«", "‘": "’'", "'": "'’", "``": ("''",), "「": "」"}


def respect_speakers(prediction: Prediction, options: Options) -> Prediction:
    """The network's links stand, the surest first, unless one would make two speakers one."""
    document, evidence = prediction.document, prediction.evidence
    by_speaker = _self_references(document, options.given_mentions)
    if not by_speaker:
        return prediction
    from scipy.cluster.hierarchy import DisjointSet  # text without speakers need not wait for it

    links: dict[Mention, dict[Mention, float]] = {own: {} for owns in by_speaker for own in owns}
    links |= evidence.links
    groups, speakers = DisjointSet(links), set()  # `speakers` holds the roots of the groups that have one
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


def _self_references(document: Document, only_known: bool) -> list[list[Mention]]:
    """For each speaker, their first-person pronouns outside quotations."""
    if not document.speakers:
        return []
    language = language_of(document)
    forms = language.first_person | language.maybe_first_person
    words, starts = document.words, set(document.sentence_starts)
    known = {mention for entity in document.entities for mention in entity.mentions}
    by_speaker: dict[str, list[Mention]] = {}
    for speaker, turn in groupby(range(len(words)), document.speakers.__getitem__):
        for word in _unquoted(document, list(turn)) if speaker != NO_SPEAKER else ():
            mention, form = Mention.span(word, word), words[word].lower()
            # "World War I" and "a gold mine" count only if the network takes them for mentions.
            may_be_name = (
                word not in starts and word - 1 not in starts and words[word - 1].istitle() and words[word].istitle()
            )
            is_plain = form in language.first_person and not (may_be_name or only_known)
            if is_plain or (mention in known and form in forms):
                by_speaker.setdefault(speaker, []).append(mention)
    return list(by_speaker.values())


def _unquoted(document: Document, turn: list[int]) -> list[int]:
    """A mark that nothing closes within the turn, such as an apostrophe, opens no quotation."""
    inside: list[int] = []
    outside, opener = [], None
    for word in turn:
        text = document.words[word]
        if opener is None and text in _CLOSERS and not _is_apostrophe(document, word):
            opener = text
        elif opener is None:
            outside.append(word)
        elif text in tuple(_CLOSERS[opener]):
            opener, inside = None, []
        else:
            inside.append(word)
    return outside + inside


def _is_apostrophe(document: Document, word: int) -> bool:
    """As in "the boys' room"."""
    if document.words[word] != "'" or word == 0:
        return False
    if document.char_spans is not None:
        return document.char_spans[word - 1][1] == document.char_spans[word][0]
    return document.words[word - 1].endswith("s") and word not in document.sentence_starts
