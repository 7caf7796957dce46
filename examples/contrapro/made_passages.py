"""Passages made from unrelated sentence pairs: one names a thing, and a later one says "it" for it.

    I lost my key.      Ich habe meinen Schlüssel verloren.
    The bag is small.   Die Tasche ist klein.                  ->   It is small.   Er ist klein.

They are short, the three genders are equally frequent, and only the antecedent tells which is right.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from fairseq_coref.augment.gender import NounLexicon
from fairseq_coref.languages.agreement import FEMININE, GENDERS, MASCULINE, NEUTER

_PEOPLE = set(
    """
    man woman boy girl child kid baby person friend father mother dad mom brother sister son daughter wife husband
    uncle aunt cousin nephew niece grandfather grandmother grandpa grandma grandson parent teacher student doctor
    nurse boss king queen prince princess president lawyer guy lady gentleman neighbor girlfriend boyfriend driver
    thief police policeman officer soldier waiter waitress manager singer writer author actor actress artist poet
    farmer dentist judge guest customer patient victim partner roommate captain pilot professor secretary mayor owner
    leader player stranger fool idiot liar hero genius expert member scientist musician coward criminal suspect
    prisoner witness enemy detective engineer cook assistant colleague classmate employee tourist foreigner adult
    teenager beginner millionaire coach
    """.split()
)
_NO_NOUNS = set("one other same first last most best rest lot little few bit own time way while left right".split())
_ENGLISH_PHRASE = re.compile(
    r"\b(?:(?i:the|this|that|my|your|his|her|our|their|an?)|Tom's) (?=(?P<words>[a-z]{3,}(?: [a-z]{3,})?)\b)"
)
_LAST_NOUN = re.compile(r"\b(?:the|an?|my|your|his|this) ([a-z]{3,})(?:[.?!]$| of | is | was )")
_GOES_ON = set("of that which who whose where i you he she we they tom mary and or".split())
_VERBS = set("is was has had does did will would can could must might came went got took made fell broke".split())
_PREPOSITIONS = {
    *"of in on at for from with to by about into like as than under over near up down through across".split(),
    *"and or half all".split(),
}
_GERMAN_DETERMINER = r"(?i:der|die|das|den|diese[rsn]?|(?:mein|dein|sein|ihr|unser|euer|eur)(?:en?)?|Toms)"
_BEFORE_PRONOUN = re.compile(r"|(?:\w+ ){1,2}|.*\b(?:ich|du|er|wir|ihr|Sie|dass|ob|wenn|weil|wo|wie|als|bis) ")
_NOT_BEFORE_PRONOUN = re.compile(
    r"\b(in|an|auf|für|mit|von|zu|bei|aus|nach|über|unter|um|durch|gegen|ohne|vor|hinter|neben"
    r"|mir|dir|ihm|uns|sich|euch|mich|dich|nicht|nur|und|bitte) $",
    re.IGNORECASE,
)
_NOT_AFTER_PRONOUN = re.compile(
    r"-|, (?:d(?:er|ie|as|en|em)|welche\w?) | (?:sind|waren|de[rs]|von|vom|\w*eine[rs]|diese[rs]) "
)
_LEAST_ASSOCIATION = 0.2


class Pair(NamedTuple):
    english: str
    german: str


class Thing(NamedTuple):
    """A noun phrase, and its translation."""

    pair: Pair
    noun: str
    gender: str
    start_char: int  # in the English sentence
    end_char: int
    german_noun: str


class Template(NamedTuple):
    """A sentence pair in which "it" stands for a noun phrase. The German pronoun goes between `before` and `after`."""

    english: str
    before: str
    after: str
    is_object: bool | None  # None where only the noun's own gender is sure to fit
    thing: Thing

    def filled(self, gender: str) -> Pair:
        pronoun = {MASCULINE: "ihn" if self.is_object else "er", FEMININE: "sie", NEUTER: "es"}[gender]
        return Pair(self.english, self.before + (pronoun if self.before else pronoun.capitalize()) + self.after)


def passages_about_things(
    pairs: Sequence[Pair], lexicon: NounLexicon, count: int, rng: random.Random
) -> list[tuple[Thing, list[Pair]]]:
    pairs = [Pair(*pair) for pair in dict(pairs).items()]  # one translation of each sentence
    pairs = [pair for pair in pairs if len(pair.english) < 70 and not re.search(r'\b[Ii]ts?\b|"', pair.english)]
    rng.shuffle(pairs)
    nouns = {ending[1] for pair in pairs if (ending := _LAST_NOUN.search(pair.english))} - _NO_NOUNS - _VERBS
    things = list(_find_things(pairs, nouns, lexicon))
    templates = [template for thing in things if (template := _template(thing, nouns))]
    movable = [template for template in templates if template.is_object is not None]
    own_templates = defaultdict(list)
    for template in templates:
        own_templates[template.thing.noun, template.thing.gender].append(template)
    asides = [pair for pair in pairs if len(pair.english) < 25 and not re.search(r" [A-ZÄÖÜ]", pair.german)]

    passages = []
    for thing in islice(_in_turns(things), count):
        own = own_templates[thing.noun, thing.gender]
        template = own.pop() if own and own[-1].thing.pair != thing.pair else rng.choice(movable)
        english, german = template.filled(thing.gender)
        if rng.random() < 0.6:
            english = re.sub(r"\b([Ii]t) is (?=\w)", r"\1's ", english)
        between = rng.sample(asides, rng.choices([0, 1, 2], [75, 20, 5])[0])
        passages.append((thing, [thing.pair, *between, Pair(english, german)]))
    return passages


def _find_things(pairs: Sequence[Pair], nouns: set[str], lexicon: NounLexicon) -> Iterator[Thing]:
    """Noun phrases of a determiner and one or two words, whose German noun and gender are known."""
    for pair in pairs:
        for phrase in _ENGLISH_PHRASE.finditer(pair.english):
            words = phrase["words"].split()
            length = 2 if len(words) == 2 and words[1] in nouns else 1
            noun = words[length - 1]
            if noun in _PEOPLE or noun in _NO_NOUNS or re.search(r"[^su]s$", noun) or words[0] in _NO_NOUNS:
                continue
            german_noun = _german_noun(noun, pair.german, lexicon)
            if german_noun and (gender := lexicon.gender(german_noun)):
                end = phrase.start("words") + len(" ".join(words[:length]))
                yield Thing(pair, noun, gender, phrase.start(), end, german_noun)


def _german_noun(word: str, german: str, lexicon: NounLexicon) -> str | None:
    noun = lexicon.translation(word, german.partition(" ")[2])  # any first word has a capital
    return noun if noun and lexicon.association(word, noun) >= _LEAST_ASSOCIATION else None


def _template(thing: Thing, nouns: set[str]) -> Template | None:
    """The pair with pronouns for the thing, if it is a whole subject or object and they fit in its place."""
    english, german = thing.pair
    before, after = english[: thing.start_char], english[thing.end_char :]
    previous, following = ["", *before.lower().split()][-1], re.match(r" ?([\w']*)", after.lower())[1]
    is_predicate = previous in ("is", "was", "be") or previous.endswith("'s")
    if is_predicate and not re.fullmatch(r"(?:(?:Where|Why|When|How(?: \w+)?) )?(?:[Ii]s|[Ww]as) ", before):
        return None
    if re.match(r"[Aa]n? ", english[thing.start_char :]) or after[:1] in ("'", "-", ","):
        return None
    if previous in _PREPOSITIONS or following in _GOES_ON or following in nouns or thing.noun not in nouns:
        return None
    if not before and not (following in _VERBS or re.fullmatch(r"\w+(ed|n't|[^su]s)", following)):
        return None
    phrase = re.search(rf"\b({_GERMAN_DETERMINER}) (?:[a-zäöüß]+e[nrs]? )?{thing.german_noun}\b", german)
    if not phrase:
        return None
    german_before, german_after = german[: phrase.start()], german[phrase.end() :]
    if not _BEFORE_PRONOUN.fullmatch(german_before) or _NOT_BEFORE_PRONOUN.search(german_before):
        return None
    determiner = phrase[1].lower()
    if _NOT_AFTER_PRONOUN.match(german_after) or (thing.gender == FEMININE and determiner.endswith("r")):
        return None
    is_object: bool | None
    if thing.gender == MASCULINE:
        is_object = determiner.endswith("en")
    else:  # the determiner does not show the case
        is_object = False if not before or is_predicate or following in _VERBS else None
    if before and not german_before:  # German put the object first, where no such pronoun stands
        return None
    return Template(before + ("it" if before else "It") + after, german_before, german_after, is_object, thing)


def _in_turns(things: Sequence[Thing]) -> Iterator[Thing]:
    """The genders in turn, and in each, every noun once before any comes again."""
    seen: Counter[str] = Counter()
    ranked = []
    for thing in things:
        seen[thing.noun] += 1
        ranked.append((seen[thing.noun], thing))
    ranked.sort(key=lambda pair: pair[0])
    by_gender = ([thing for _, thing in ranked if thing.gender == gender] for gender in GENDERS)
    return (thing for turn in zip(*by_gender, strict=False) for thing in turn)
