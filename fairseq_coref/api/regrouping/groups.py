"""Entities anew: the network's links stand, the surest first, unless one joins two bearers, genders or speakers.

Then the groups that have the same bearer are joined, however far apart they lie.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from fairseq_coref.api.pronouns import language_of
from fairseq_coref.api.regrouping.bearers import Bearer, Links, find_bearers, told_apart
from fairseq_coref.api.regrouping.names import Name, NameReader
from fairseq_coref.api.speakers import Role, by_speaker, roles_of
from fairseq_coref.coref.decoding import Evidence
from fairseq_coref.coref.prediction import Options, Prediction
from fairseq_coref.disjoint_sets import CompatibleSets
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.languages import Language
from fairseq_coref.languages.agreement import NEUTER
from fairseq_coref.languages.base import POSSESSIVE_MARKS

_SAME_BEARER = 0.97  # the probability that two mentions corefer, given only that their names have one bearer


class _Traits(NamedTuple):
    """None is unknown."""

    bearer: Bearer | None
    gender: str | None
    role: Role

    def joined(self, other: _Traits) -> _Traits | None:
        if len({self.bearer, other.bearer} - {None}) > 1 or len({self.gender, other.gender} - {None}) > 1:
            return None
        role = self.role.joined(other.role)
        return role and _Traits(self.bearer or other.bearer, self.gender or other.gender, role)


_Groups = CompatibleSets[Mention, _Traits]


def regroup(prediction: Prediction, options: Options) -> Prediction:
    """Unchanged for a language whose names we know nothing of."""
    document, evidence = prediction.document, prediction.evidence
    language = language_of(document)
    if language.naming is None or not document.entities:
        return prediction
    reader = NameReader(document, language, language.naming)
    mentions = (mention for entity in document.entities for mention in entity.mentions)
    links: Links = {m: evidence.links[m] for m in mentions if options.given_mentions or not reader.is_two_pronouns(m)}
    named = {mention: name for mention in links if (name := reader.name_of(mention))}
    genders = {mention: gender for mention in links if mention not in named and (gender := reader.gender_of(mention))}
    apart = told_apart(named, document.entities)
    is_long = len(document.words) > options.window_words
    if is_long and not (options.given_mentions or options.vectors):
        missed = _missed_names(document, language, reader, named)
        named, links = named | missed, {**links, **{mention: {} for mention in missed}}
    roles = roles_of(document, only_known=True)
    meant = by_speaker(roles)
    speakers_names = {speaker: name for speaker in meant if (name := reader.name_of_speaker(speaker))}
    named |= {own: name for speaker, name in speakers_names.items() for own in meant[speaker]}

    things = {
        mention for mention, gender in genders.items() if gender == NEUTER and mention.first_word < mention.last_word
    }
    telling = {mention: gender for mention, gender in genders.items() if mention not in things}
    bearers = find_bearers(named, telling, reader.places, apart, set(speakers_names.values()), links, language.naming)
    bearer_of = {mention: bearers[named[mention]] for mention in sorted(named)}
    for mention in _namesakes(document, things, genders):
        if mention in bearer_of and bearer_of[mention].is_person:
            del bearer_of[mention]
    genders |= {mention: bearer.gender for mention, bearer in bearer_of.items() if bearer.gender}
    traits = {each: _Traits(bearer_of.get(each), genders.get(each), roles.get(each, Role())) for each in links}
    groups = CompatibleSets(traits, _Traits.joined)
    for owns in meant.values():
        for earlier, later in pairwise(owns):
            groups.join(earlier, later)
    links, chains = _with_subjects_apart(document, language, links)
    _join_by_links(groups, links, chains)
    first_of = _join_by_bearer(groups, bearer_of, is_long)

    keeps_all = options.singletons or options.given_mentions
    entities = [Entity(sorted(group)) for group in groups.subsets() if len(group) > 1 or keeps_all]
    logits = {mention: evidence.mention_logits.get(mention, 0.0) for each in entities for mention in each.mentions}
    resolved = document.with_entities(sorted(entities, key=lambda entity: entity.mentions[0]))
    mended = Evidence(_links_within(groups, links, first_of), logits, evidence.anaphor_logits)
    return prediction._replace(document=resolved, evidence=mended)


def _missed_names(
    document: Document, language: Language, reader: NameReader, named: Mapping[Mention, Name]
) -> dict[Mention, Name]:
    """Where a sure name stands in no mention: in its window, the network may have seen nothing to link it to."""
    words, known = document.words, {*named.values(), *reader.places}
    taken = {word for mention in named for word in (mention.first_word, mention.last_word)}
    for mention in (mention for entity in document.entities for mention in entity.mentions):
        taken.add(mention.last_word - (words[mention.last_word] in POSSESSIVE_MARKS))
    return {
        run: name
        for run, name in reader.runs.items()
        if (name in known or name.title)
        and taken.isdisjoint((run.first_word, run.last_word))
        and not (run.first_word and words[run.first_word - 1].lower() in language.determiners)
    }


def _namesakes(document: Document, things: set[Mention], genders: Mapping[Mention, str]) -> Iterator[Mention]:
    """Those in which a person's name would be a thing's, as in "Washington ... the city"."""
    for entity in document.entities:
        if not things.isdisjoint(entity.mentions) and all(genders.get(m, NEUTER) == NEUTER for m in entity.mentions):
            yield from entity.mentions


def _with_subjects_apart(document: Document, language: Language, links: Links) -> tuple[Links, list[Entity]]:
    """The "I" of "I owe her" is not she. If its link is the weaker, it keeps only those that a later "I" has to it."""

    def word_of(mention: Mention) -> str:
        return document.words[mention.first_word].lower() if mention.first_word == mention.last_word else ""

    def is_another(subject: Mention, other: Mention) -> bool:
        start, stop = subject.first_word, other.first_word
        if stop - start > 3 or word_of(subject) != "i" or word_of(other) not in language.gendered:
            return False
        is_one_clause = all(word.isalpha() or word[0] in "'’" for word in document.words[start:stop])
        return is_one_clause and sum(links.get(subject, {}).values()) <= sum(links.get(other, {}).values())

    pairs = (pair for entity in document.entities for pair in pairwise(entity.mentions))
    apart = {subject for subject, other in pairs if is_another(subject, other)}
    if not apart:
        return links, document.entities
    kept = {
        mention: {
            other: p for other, p in own.items() if other not in apart or word_of(mention) in language.first_person
        }
        for mention, own in links.items()
    }
    chains = [Entity([each for each in entity.mentions if each not in apart]) for entity in document.entities]
    return kept | {subject: {} for subject in apart if subject in links}, chains


def _join_by_links(groups: _Groups, links: Links, entities: list[Entity]) -> None:
    """A mention's link is as sure as all its links within its entity together."""
    for mention in sorted(links, key=lambda mention: -sum(links[mention].values())):
        if best := next((other for other in links[mention] if other in links), None):
            groups.join(mention, best)
    for entity in entities:  # a speaker's "I" may hold two parts together with no link
        mentions = [mention for mention in entity.mentions if mention in links]
        for mention in mentions:
            if not any(other in links for other in links[mention]):
                groups.join(mention, mentions[0])


def _join_by_bearer(groups: _Groups, bearer_of: Mapping[Mention, Bearer], is_long: bool) -> dict[Mention, Mention]:
    """The links to add: from a name to the first of its bearer that it can join, as "Alex" may be a he and a she.

    In a long text all names get one, or their scores would fade with each link on the way back.
    """
    firsts: dict[Bearer, list[Mention]] = defaultdict(list)
    first_of = {}
    for mention, bearer in bearer_of.items():
        for first in firsts[bearer]:
            needs_link = is_long or not groups.connected(mention, first)
            if groups.join(mention, first):
                if needs_link:
                    first_of[mention] = first
                break
        else:
            firsts[bearer].append(mention)
    return first_of


def _links_within(
    groups: _Groups, links: Links, first_of: Mapping[Mention, Mention]
) -> dict[Mention, dict[Mention, float]]:
    """A link that was cut becomes doubt. A name gives most of its doubt to its bearer's first name."""
    kept = {
        mention: {other: share for other, share in own.items() if other in links and groups.connected(mention, other)}
        for mention, own in links.items()
    }
    for mention, first in first_of.items():
        own = kept[mention]
        own[first] = own.get(first, 0.0) + _SAME_BEARER * max(0.0, 1 - sum(own.values()))
        kept[mention] = dict(sorted(own.items(), key=lambda link: -link[1]))
    return kept
