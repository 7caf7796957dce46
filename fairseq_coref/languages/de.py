"""German. In rewriting, the main mention is declined for the pronoun's case, and a possessive becomes a genitive."""

import re
from collections.abc import Iterable, Iterator, Sequence

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, PLURAL, Agreement, by_word
from fairseq_coref.languages.base import Language, Name, Spell, Text, Word, word_set
from fairseq_coref.languages.choice import Form, Paradigm, Probe, PronounChoice

NOMINATIVE, ACCUSATIVE, DATIVE, GENITIVE = range(4)
# By gender (masculine, neuter, feminine, plural), then by case.
_ARTICLES = {
    "n": ("das", "das", "dem", "des"),
    "f": ("die", "die", "der", "der"),
    "m": ("der", "den", "dem", "des"),
    "p": ("die", "die", "den", "der"),
}
_ENDINGS = {  # of "ein" and the possessives
    "n": ("", "", "em", "es"),
    "f": ("e", "e", "er", "er"),
    "m": ("", "en", "em", "es"),
    "p": ("e", "e", "en", "er"),
}
_PERSONAL = {  # the case, and the genders in order of likelihood; "sie" and "es" are the same in the accusative
    "er": (NOMINATIVE, "m"),
    "ihn": (ACCUSATIVE, "m"),
    "ihm": (DATIVE, "mn"),
    "sie": (NOMINATIVE, "fp"),
    "es": (NOMINATIVE, "n"),
    "ihr": (DATIVE, "f"),
    "ihnen": (DATIVE, "p"),
}
_GENDERS = {"m": MASCULINE, "f": FEMININE, "n": NEUTER, "p": PLURAL}
_OWNERS = {"sein": "mn", "ihr": "fp"}
_SUFFIXES = ("", "e", "em", "en", "er", "es")
_STEMS = {
    stem + suffix: (stem, suffix)
    for stem in ("ein", "kein", "mein", "dein", "sein", "ihr", "unser", "eur", "dies", "jen")
    for suffix in _SUFFIXES
} | {"euer": ("eur", ""), "euerm": ("eur", "em"), "euern": ("eur", "en")}
_DEFINITE = frozenset(article for articles in _ARTICLES.values() for article in articles)
_ADJECTIVE = re.compile(r"([a-zäöüß][\w-]+?)(e[mnrs]?)")
_WEAK_NOUN = re.compile(  # masculines that end in -n or -en in all cases but the nominative
    r"(\w*(?:junge|kollege|kunde|zeuge|experte|löwe|affe|hase|neffe|bote|loge|herr|nachbar|bauer))n?"
    r"|(\w*(?:mensch|student|präsident|patient|assistent|polizist|journalist|tourist|soldat|kandidat|prinz|bär|held"
    r"|graf|fürst|pilot|architekt|elefant))(?:en)?",
    re.IGNORECASE,
)
_KEEPS_ITS_N = re.compile(  # in the nominative too, or else it is a weak noun
    rf"(?:(?:inn|ung|eit|ion|schaft|frau|gart|wag|lad|kuch|bod)en|eltern|hafen)$|^(?:{_WEAK_NOUN.pattern})$"
)
_PREPOSITIONS = word_set(
    """an am ans auf aufs aus bei beim durch für fürs gegen gegenüber hinter in im ins mit nach neben ohne seit über um
    unter von vom vor wegen zu zum zur zwischen"""
)
_NO_ADJECTIVE = _PREPOSITIONS | _DEFINITE | {*_STEMS, *"aber oder immer wieder weiter später lieber leider".split()}
_YOU_VERBS = word_set("seid habt könnt müsst müßt wisst wißt wollt sollt dürft werdet seht wart")
_GIVING = word_set("gab gaben gibt geben schenkte schenkten schenkt reichte reicht brachte bringt")


class German(Language):
    def core(self, phrase: list[Word]) -> list[Word]:
        """A comma stands before every relative clause."""
        for place in range(1, len(phrase) - 1):
            if phrase[place].text == "," and phrase[place + 1].lower in _PREPOSITIONS | _DEFINITE:
                return super().core(phrase[:place])
        return super().core(phrase)

    def names(self, mention: list[Word], text: Text) -> Iterator[Name]:
        """A verb has no capital. "Das Mädchen" may be "sie", and "die Frau" is no plural."""
        for name in super().names(mention, text):
            noun = _noun_after(name.words, 0) if name.words[0].lower in self.determiners else None
            head, genders = name.words[noun or 0], name.genders
            if noun and head.lower.endswith(("mädchen", "fräulein", "weib")):
                genders = (*genders, FEMININE)
            elif noun and name.words[0].lower == "die" and not self._is_list(name.words):
                genders = genders if _is_plural(name.words[1:noun], head) or head.lower[-1] in "en" else (FEMININE,)
            if any(word.is_capitalised for word in name.words) and not _may_have_a_case_ending(name.words, noun, text):
                yield name._replace(genders=genders)

    def replace(self, words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
        pronoun = words[place]
        if pronoun.is_capitalised and not pronoun.is_sentence_start:  # the polite "Sie" and "Ihr"
            return
        if pronoun.lower == "ihr" and any(word.lower in _YOU_VERBS for word in words[max(0, place - 1) : place + 2]):
            return
        noun = _noun_after(words, place) if pronoun.lower in _STEMS else None
        if noun is not None and (pronoun.lower != "ihr" or _ihr_is_possessive(words, place, noun)):
            _replace_possessive(words[place : noun + 1], phrase, spell)
        elif pronoun.lower in _PERSONAL:
            _decline(phrase, *_PERSONAL[pronoun.lower])
            if phrase[0].text in ("Herr", "Herrn"):
                phrase[0].text = "Herr" if pronoun.lower == "er" else "Herrn"
            pronoun.text = spell(phrase)


def _may_have_a_case_ending(name: list[Word], noun: int | None, text: Text) -> bool:
    """As "Annas" before a noun, and "den Kindern". Only a dictionary could tell them from "Klaus" and "den Eltern"."""
    if noun:
        head = name[noun].lower
        return name[0].lower.endswith("en") and head.endswith(("ern", "eln", "en")) and not _KEEPS_ITS_N.search(head)
    last = name[-1]
    return last.is_capitalised and last.text.endswith("s") and _noun_after(text.words, last.index) is not None


def _replace_possessive(owned: Sequence[Word], owner: list[Word], spell: Spell) -> None:
    """`owned` runs from the possessive to its noun."""
    pronoun, *adjectives, noun = owned
    stem, suffix = _STEMS[pronoun.lower]
    if owner[0].is_capitalised and all(word.is_capitalised or word.text in ("und", "von", "-") for word in owner):
        name = spell(owner)
        name += "'" if name.endswith(("s", "ß", "x", "z")) else "s"
    else:
        if owner[0].lower not in _DEFINITE and owner[0].lower not in _STEMS:
            owner.insert(0, Word("die"))
        _decline(owner, GENITIVE, _OWNERS[stem])
        name = spell(owner)
        if suffix:  # it tells the article: "seinem Hund" is "dem Hund des Mannes"
            pronoun.text, noun.text = "die" if suffix == "e" else f"d{suffix}", f"{noun.text} {name}"
            return
    pronoun.text = name
    if suffix not in ("", "es"):  # no article shows the case any more, so the adjectives do
        _set_endings(adjectives, suffix)


def _noun_after(words: Sequence[Word], place: int) -> int | None:
    """Where the noun stands that the determiner at `place` belongs to."""
    for later in range(place + 1, min(place + 8, len(words))):
        word = words[later]
        if word.is_sentence_start or (word.lower in _NO_ADJECTIVE and not word.is_capitalised):
            return None
        if word.is_capitalised:
            return later if later == place + 1 or words[later - 1].text[-1:] not in ",.:;" else None
        joins_adjectives = word.text in (",", "und") and later > place + 1
        if not (word.text[:1].isalnum() or joins_adjectives) or (word.text == "und" and not joins_adjectives):
            return None
    return None


def _ihr_is_possessive(words: Sequence[Word], place: int, noun: int) -> bool:
    if (known := words[place].modifies_next) is not None:
        return known
    if noun > place + 1:
        return words[noun - 1].text.endswith(("er", "es"))
    return not any(word.lower in _GIVING for word in words[max(0, place - 2) : place])


def _decline(phrase: list[Word], case: int, genders: str) -> None:
    """Put a phrase with a determiner into a case. A name, or a bare noun, stays as it is."""
    determiner, noun = phrase[0], _noun_after(phrase, 0)
    stem, suffix = _STEMS.get(determiner.lower, ("", determiner.lower))
    if noun is None or not (stem or suffix in _DEFINITE):
        return
    adjectives = phrase[1:noun]
    forms = _ENDINGS if stem else _ARTICLES
    possible = [gender for gender in forms if suffix in forms[gender] and (stem, gender) != ("ein", "p")]
    if stem in ("dies", "jen"):
        possible += {"er": ["m"], "es": ["n"]}.get(suffix, [])
    if suffix in ("die", "e") and stem != "ein" and _is_plural(adjectives, phrase[noun]):
        possible = ["p"]
    gender = next((gender for gender in genders if gender in possible), possible[0])  # "das Mädchen" may be "sie"

    is_definite = stem in ("", "ein")  # an indefinite one is known by now
    strong = {"m": "er", "n": "es"}.get(gender, "") if not _ENDINGS[gender][case] else ""
    weak = "e" if strong or (gender == "f" and case < DATIVE) else "en"
    if is_definite:
        determiner.text = _ARTICLES[gender][case]
    else:
        determiner.text = stem + (_ENDINGS[gender][case] or (strong if stem in ("dies", "jen") else ""))
    _set_endings(adjectives, strong if strong and determiner.text == stem else weak)
    if determiner.text == "eur":
        determiner.text = "euer"
    phrase[noun].text = _noun_form(phrase[noun].text, gender, case, was_genitive=suffix in ("des", "es"))


def _is_plural(adjectives: Sequence[Word], noun: Word) -> bool:
    """After "die". Few feminines end as these plurals do."""
    if adjectives:
        return not adjectives[-1].text.endswith("e")
    return noun.lower.endswith(("en", "ern", "er", "s")) and not noun.lower.endswith(("mutter", "tochter", "schwester"))


def _set_endings(adjectives: Sequence[Word], ending: str) -> None:
    for word in adjectives:
        if match := _ADJECTIVE.fullmatch(word.text):
            word.text = match[1] + ending


def _noun_form(noun: str, gender: str, case: int, was_genitive: bool) -> str:
    if gender == "p":
        return noun + "n" if case == DATIVE and noun.endswith(("e", "er", "el")) else noun
    if gender == "m" and (weak := _WEAK_NOUN.fullmatch(noun)):
        return (weak[1] or weak[2]) + ("" if case == NOMINATIVE else "n" if weak[1] else "en")
    if gender == "f":
        return noun
    if was_genitive and noun.endswith("s"):
        return noun if case == GENITIVE else re.sub(r"(?<![aeiou])es$|s$", "", noun)
    if case != GENITIVE:
        return noun
    is_one_syllable = len(re.findall("[aeiouäöü]+", noun.lower())) == 1 and noun[-1] not in "aeiou"
    return noun + ("es" if is_one_syllable or noun.endswith(("s", "ß", "x", "z")) else "s")


class GermanAgreement(Agreement):
    def is_polite(self, pronoun: re.Match[str]) -> bool:
        return pronoun[0] == "Sie" and pronoun.string[: pronoun.start()].rstrip(' "„“')[-1:] not in ("", *".!?:")

    def gender_givers(self, noun: str) -> Iterable[str]:
        """A compound has the gender of its last part."""
        return (noun[start:].capitalize() for start in range(max(1, len(noun) - _SHORTEST_COMPOUND_HEAD + 1)))


_SHORTEST_COMPOUND_HEAD = 4
_NOUN = r"\b([A-ZÄÖÜ][a-zäöüß]+)\b"
_GENDERS_AFTER = by_word(
    {
        "der dieser jeder": (MASCULINE, FEMININE, PLURAL),
        "die diese meine deine seine ihre unsere keine": (FEMININE, PLURAL),
        "das ins ans aufs dieses jedes": (NEUTER,),
        "den diesen meinen deinen seinen ihren unseren keinen": (MASCULINE, PLURAL),
        "dem des im am vom zum beim ein einem eines diesem mein dein kein unser meinem seinem": (MASCULINE, NEUTER),
        "eine einer zur jede": (FEMININE,),
        "einen jeden": (MASCULINE,),
        "viele alle zwei drei einige": (PLURAL,),
    }
)
AGREEMENT = GermanAgreement(
    pronouns={
        "er": (MASCULINE, word_set("he him his")),
        "ihn": (MASCULINE, word_set("he him")),
        "sie": (FEMININE, word_set("she her they them their those these")),
        "Sie": (FEMININE, word_set("she her they them their those these you your")),
        "es": (NEUTER, word_set("there")),
    },
    determiners=_GENDERS_AFTER,
    pronoun=re.compile(r"(?<![^\W\d_])(?ai:er|ihn|sie|es)(?![^\W\d_])"),
    noun=re.compile(_NOUN),
    noun_phrase=re.compile(rf"\b((?i:{'|'.join(_GENDERS_AFTER)})) (?:[a-zäöüß]+e[mnrs]? ){{0,2}}{_NOUN}(?!-)"),
)


_INFLECTED = re.compile(  # a masculine or neuter singular that is not in the nominative
    r"\b(?i:de[mns]|(?:[dkms]?ein|dies|ihr|unser|jed)e[mns]|am|beim|im|vom|zum) (?:[a-zäöüß]+en ){0,2}"
    r"([A-ZÄÖÜ][\w-]+(?:[er]n|s))\b"
)


class GermanChoice(PronounChoice):
    def forms(self, text: str) -> Iterator[Form]:
        """A capital inside a sentence marks the polite "you", which keeps it here."""
        for form in super().forms(text):
            is_polite = re.match(r"[\w,;] (?:Sie|Ihr)", text[max(0, form.start_char - 2) : form.end_char])
            yield form._replace(word="Sie") if is_polite else form

    def nouns_in(self, text: str) -> list[str]:
        """With the stems of those that may have a case ending, as "den Planeten", "des Namens" and "des Tisches" do."""
        nouns, inflected = [], {found.start(1) for found in _INFLECTED.finditer(text)}
        for found in self.noun.finditer(text):
            endings = ("", "n", "en", "s", "es", "ns") if found.start() in inflected else ("",)
            nouns += [found[0].removesuffix(ending) for ending in endings]
        return nouns

    def gender_before(self, noun: str, gender: str) -> str:
        """A singular may become a plural, as "the news" becomes "die Nachrichten". No feminine ends like that."""
        return PLURAL if gender == FEMININE and noun.endswith("en") else gender

    def words_ahead(self, text: str, form: Form) -> int:
        """Not as far as a possessive, which may have to change with it: "Es hat seinen", but "Sie hat ihren"."""
        ahead = re.findall(r"[^ ]+", text[form.end_char :])[: super().words_ahead(text, form)]
        return next((place for place, word in enumerate(ahead) if word in _HIS | _HER), len(ahead))

    def accounts_for(self, english: str, form: Form, text: str) -> bool:
        """At the start of a sentence, any "Sie" or "Ihr" may be the polite one."""
        may_be_polite = english in ("you", "your") and text.startswith(("Sie", "Ihr"), form.start_char)
        return may_be_polite or super().accounts_for(english, form, text)


_HIS, _HER = (frozenset(stem + suffix for suffix in _SUFFIXES) for stem in ("sein", "ihr"))
PRONOUN_CHOICE = GermanChoice(
    paradigms=[
        Paradigm(
            "it", by_word({"er ihn": (MASCULINE,), "sie": (FEMININE,), "es das dies": (NEUTER,)}), ("das", "dies")
        ),
        *(
            Paradigm(english, {his: (MASCULINE, NEUTER), her: (FEMININE,)})
            for english, his, her in [("it", "ihm", "ihr"), *(("its", f"sein{end}", f"ihr{end}") for end in _SUFFIXES)]
        ),
    ],
    rivals={
        **dict.fromkeys(("he", "him"), word_set("er ihn ihm")),
        **dict.fromkeys(("this", "that"), word_set("das dies")),
        "his": _HIS,
        "she": word_set("sie ihr"),
        "her": _HER | {"sie"},
        "they": word_set("sie man"),
        "them": word_set("sie ihnen"),
        "their": _HER,
        "there": word_set("es da dort"),
        "you": word_set("Sie ihr du dich dir euch man ihnen"),
        "your": word_set("Sie"),
    },
    pattern=re.compile(  # "sein" is also a verb, and "das" an article
        r"\b(?ai:er|ihn|ihm|sie|es|ihr(?:e[mnrs]?)?|seine[mnrs]?|sein(?= (?!und|oder)\S)|du|dich|dir|euch|man|ihnen|da"
        r"|dort)\b(?!-)"
        r"|\bD(?:as|ies)(?= (?:ist|war|wird|wurde|hat|hatte|kann|könnte|muss|sollte|würde|wäre|sieht|macht)\b)"
    ),
    noun=re.compile(r"\b([A-ZÄÖÜ][\w-]+)"),
    singular_probe=Probe("The {} is new.", {"Der {}": MASCULINE, "Die {}": FEMININE, "Das {}": NEUTER}),
    later_words_agree=False,
    strengths={MASCULINE: 14.0, FEMININE: 12.5},
    threshold=7.0,
)

GERMAN = German(
    code="de",
    common_words=word_set("der die das und ist nicht ein eine sie er mit den sich auf ich"),
    replaceable=frozenset([*_PERSONAL, *(stem + suffix for stem in _OWNERS for suffix in _SUFFIXES)]),
    pronoun_genders={
        word: tuple(_GENDERS[letter] for letter in letters)
        for word, letters in (
            {word: letters for word, (_, letters) in _PERSONAL.items()}
            | {stem + suffix: letters for stem, letters in _OWNERS.items() for suffix in _SUFFIXES}
        ).items()
    },
    opener_genders={"herr": (MASCULINE,), "herrn": (MASCULINE,), "frau": (FEMININE,)},
    of_speakers=word_set("ich mich mir du dich dir wir uns euch").union(
        word for word, (stem, _) in _STEMS.items() if stem in ("mein", "dein", "unser", "eur")
    ),
    quantifiers=word_set("niemand niemanden niemandem nichts jemand jemanden jemandem etwas alles").union(
        stem + suffix for stem in ("kein", "jed", "manch", "welch") for suffix in _SUFFIXES
    ),
    other_personal=word_set("ich mich mir du dich dir wir uns euch sich"),
    other_pronouns=word_set("man wer wen wem was dessen deren denen").union(_DEFINITE, _STEMS),
    first_person=word_set("ich mich mir"),
    maybe_first_person=frozenset("mein" + suffix for suffix in _SUFFIXES),
    second_person=word_set("du dich dir").union("dein" + suffix for suffix in _SUFFIXES),
    anaphors=frozenset(_PERSONAL),
    agreement=AGREEMENT,
    pronoun_choice=PRONOUN_CHOICE,
    determiners=word_set("zwei drei vier fünf viele einige mehrere alle beide").union(_DEFINITE, _STEMS),
    articles_within={
        **dict.fromkeys(word_set("am beim im vom zum"), "dem"),
        **dict.fromkeys(word_set("ans aufs fürs ins"), "das"),
        "zur": "der",
    },
    oblique_determiners=word_set("den dem des einen einem eines"),
    relatives=word_set("welche welchem welchen welcher welches dessen deren denen"),
    prepositions=_PREPOSITIONS,
    after_head=_PREPOSITIONS | word_set("des der eines einer"),
    and_word="und",
    or_word="oder",
    capitalises_nouns=True,
)
