"""Which names may stand for each pronoun of an entity, and how sure each is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from typing import NamedTuple

from fairseq_coref.api.rewriting.reading import Reading
from fairseq_coref.documents import Mention
from fairseq_coref.documents.prose import ATOM, STAND_IN
from fairseq_coref.languages.agreement import FEMININE, GENDERS, MASCULINE, NEUTER, PLURAL
from fairseq_coref.languages.base import Language, Name, Word

MAX_NAME_WORDS = 12
MAX_NAME_CHARS = 120
_RIVALS = 6  # the names that are followed along the links; it keeps the time linear
_Key = tuple[str, object]  # a name's words and voice


class Certainty(NamedTuple):
    """What a resolver says of its entities. All of it is empty for annotated text."""

    scores: Mapping[Mention, float]
    anaphors: Mapping[int, float]  # by a pronoun's word, the probability that it has an antecedent
    links: Mapping[Mention, Mapping[Mention, float]]  # each mention's probabilities of earlier ones in its entity


class Offer(NamedTuple):
    name: Name
    source: Mention
    voice: object  # who says its "my" or "your"; None if it has no such word

    @property
    def key(self) -> _Key:
        return " ".join(word.lower for word in self.name.words), self.voice


class Option(NamedTuple):
    name: Name
    source: Mention
    score: float


class Chooser:
    def __init__(self, reading: Reading, language: Language, certainty: Certainty) -> None:
        self._reading, self._language, self._certainty = reading, language, certainty

    def options(self, mentions: Sequence[Mention], main: Mention) -> dict[int, list[Option]]:
        """For each pronoun of an entity, by its index in the reading: its names, the most useful first."""
        unbroken = (mention for mention in mentions if not mention.is_discontinuous)
        pronouns = {mention: word for mention in unbroken if (word := self._reading.pronoun_of(mention))}
        if not pronouns:
            return {}
        offers = {mention: list(self._offers(mention)) for mention in mentions}
        outvoted, options = self._outvoted(pronouns, offers), {}
        for genders in {self._genders(word) for word in pronouns.values()}:
            fitting = {
                mention: [each for each in own if _fits(each.name, genders, is_outvoted=genders in outvoted)]
                for mention, own in offers.items()
            }
            for mention, before, reached in self._reached(mentions, fitting, main):
                word = pronouns.get(mention)
                if word and self._genders(word) == genders and not (before and self._only_repeats(word, before)):
                    if before and self._is_in_sentence_of(word, before):
                        reached = [each for each in reached if not self._would_mean_others(each[0], word)]
                    options[word.index] = self._ranked(mention, word, reached, fitting[main])
        return options

    def _offers(self, mention: Mention) -> Iterator[Offer]:
        words, language = self._reading.words_of(mention), self._language
        if not words or mention.is_discontinuous or language.is_pronominal(words):
            return
        for name in language.names(words, self._reading.text):
            lower = {word.lower for word in name.words if word.text not in language.acronyms}
            spelled = "".join(word.text for word in name.words)
            if len(name.words) > MAX_NAME_WORDS or len(spelled) > MAX_NAME_CHARS or ATOM in STAND_IN.sub("", spelled):
                continue
            if any(map(self._has_a_headlines_capital, name.words)) or not all(map(self._reading.is_plain, name.words)):
                continue
            if not lower & (language.other_personal - language.of_speakers):  # as in French "son chien"
                yield Offer(
                    name, mention, self._reading.voices[words[0].index] if lower & language.of_speakers else None
                )

    def _has_a_headlines_capital(self, word: Word) -> bool:
        """Or those of a shout, where the text has the word without them too."""
        text = self._reading.text
        if word.text[1:].isalpha() and word.text.isupper() and word.text not in self._language.acronyms:
            return word.lower in text.lower_case or word.text.capitalize() in text.capitalised
        return word.is_in_headline and word.is_capitalised and word.lower in text.lower_case

    def _genders(self, pronoun: Word) -> tuple[str, ...]:
        return self._language.pronoun_genders.get(pronoun.lower, (*GENDERS, PLURAL))

    def _outvoted(
        self, pronouns: Mapping[Mention, Word], offers: Mapping[Mention, list[Offer]]
    ) -> set[tuple[str, ...]]:
        """Where gender is not the noun's, an entity has one: that of most of its pronouns, titles and nouns."""
        if not self._language.it:
            return set()
        votes = Counter(genders for genders in map(self._genders, pronouns.values()) if genders != (PLURAL,))
        is_thing = set(votes) == {(NEUTER,)}  # then "Duke Energy" is no man
        for own in filter(None, offers.values()):
            may_be_thing = is_thing and any(NEUTER in each.name.genders for each in own)
            if not may_be_thing and (told := _of_a_person(own[0].name)) in ((MASCULINE,), (FEMININE,)):
                votes[told] += 1
        return {genders for genders, count in votes.items() if 2 * count <= votes.total()}

    def _reached(
        self, mentions: Sequence[Mention], offers: Mapping[Mention, list[Offer]], main: Mention
    ) -> Iterator[tuple[Mention, Mention | None, list[tuple[Offer, float]]]]:
        """Each mention, the one before it, and the chance that the links from it lead to a mention with each name.

        Without links, every earlier name is reached, and so is the main mention wherever it stands.
        """
        chances: dict[Mention, dict[_Key, float]] = {}
        latest: dict[_Key, Offer] = {}
        for before, mention in zip([None, *mentions], mentions, strict=False):
            links = self._certainty.links.get(mention)
            own = defaultdict[_Key, float](float)
            for other, share in (links if links is not None else {before: 1.0} if before else {}).items():
                for key, chance in chances.get(other, {}).items():
                    own[key] += share * chance
            reached = [(latest[key], min(1.0, chance)) for key, chance in own.items()]
            yield mention, before, reached if links is not None else [*((each, 1.0) for each in offers[main]), *reached]
            named = {offer.key: 1.0 for offer in offers[mention]}
            latest |= {offer.key: offer for offer in reversed(offers[mention])}
            newest_first = named | own | named
            chances[mention] = dict(nlargest(_RIVALS, newest_first.items(), key=lambda item: item[1]))

    def _only_repeats(self, pronoun: Word, before: Mention) -> bool:
        """As in "Well, my brother, he left" and "it, it glows"."""
        words = self._reading.words_of(before)
        if not words or pronoun.is_sentence_start or not 0 < pronoun.index - words[-1].index <= 2:
            return False
        between = self._reading.words[words[-1].index + 1 : pronoun.index]
        lead = self._reading.words[max(0, words[0].index - 2) : words[0].index]
        has_opener = any(
            word.lower in self._language.openers and (word.is_sentence_start or lead[-1].text == ",") for word in lead
        )
        is_stutter = [word.lower for word in words] == [pronoun.lower] and any(
            word.text == "," or word.lower in self._language.openers for word in lead[-1:]
        )
        return (words[0].is_sentence_start or has_opener or is_stutter) and all(word.text == "," for word in between)

    def _is_in_sentence_of(self, pronoun: Word, before: Mention) -> bool:
        own, words = self._reading.words_of(before), self._reading.words
        return bool(own) and not any(words[at].is_sentence_start for at in range(pronoun.index, own[0].index, -1))

    def _would_mean_others(self, offer: Offer, pronoun: Word) -> bool:
        return self._language.would_mean_others(offer.name, self._reading.words_of(offer.source), pronoun)

    def _ranked(
        self, mention: Mention, pronoun: Word, reached: list[tuple[Offer, float]], mains: list[Offer]
    ) -> list[Option]:
        """The main mention comes first, then other proper names, and then descriptions, the surest first."""
        certainty, keys = self._certainty, [offer.key for offer in mains]
        has_links = mention in certainty.links
        weight = certainty.anaphors.get(mention.first_word, 1.0) if has_links else certainty.scores.get(mention, 1.0)
        # On development data, "it" and "they" are wrong about twice as often as "he" and "she" at the same chance.
        power = 2 if has_links and self._language.gendered and pronoun.lower not in self._language.gendered else 1

        def rank(pair: tuple[Offer, float]) -> tuple[int, bool, float]:
            offer, chance = pair
            is_proper = all(word.is_capitalised for word in (offer.name.words[0], offer.name.words[-1]))
            return keys.index(offer.key) if offer.key in keys else len(keys), not is_proper, -chance

        return [
            Option(offer.name, offer.source, (chance * weight) ** power)
            for offer, chance in sorted(reached, key=rank)
            if offer.voice in (None, self._reading.voices[pronoun.index])
            and (offer.name.is_case_known or pronoun.is_capitalised)
            and not offer.source.first_word <= mention.first_word <= offer.source.last_word
        ]


def _fits(name: Name, genders: tuple[str, ...], is_outvoted: bool) -> bool:
    if is_outvoted:
        return genders in (name.genders, _of_a_person(name))
    return any(each in name.genders for each in genders)


def _of_a_person(name: Name) -> tuple[str, ...]:
    return tuple(each for each in name.genders if each != NEUTER)
