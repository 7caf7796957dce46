"""French. Rewriting replaces subjects and "eux": clitics and possessives would need more grammar."""

import re
from collections.abc import Iterator

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, PLURAL, Agreement, by_word
from fairseq_coref.languages.base import Language, Spell, Word, Words, word_set
from fairseq_coref.languages.choice import Form, Paradigm, Probe, PronounChoice


def _words(text: str) -> Words:
    """With either apostrophe."""
    return word_set(text) | word_set(text.replace("'", "’"))


_VOWELS = "aeiouàâéèêîôœ"
_ARTICLES = _words("le la l' les")
_POSSESSIVES = _words("mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs")
_GENDERS_AFTER = by_word(
    {
        "le un du au ce cet": (MASCULINE,),
        "la une cette ma ta sa": (FEMININE,),
        "l' l’ mon ton son notre votre leur chaque": (MASCULINE, FEMININE),  # "mon amie"
        "les des aux ces mes tes ses nos vos leurs deux trois plusieurs quelques": (PLURAL,),
    }
)
_DETERMINER = rf"(?i:{'|'.join(_GENDERS_AFTER)})"
_NOUN = (  # after a determiner and the few adjectives that come first
    r"(?:(?<=['’])| )(?:(?:(?:petit|grand|joli|mauvais|vrai|seul|meilleur|prochain)e?s?|(?:jeune|autre|même)s?"
    r"|(?:bon|ancien)(?:ne)?s?|(?:b|nouv)(?:eaux?|el|elles?)|vieux|vieil|vieilles?|gros|grosses?"
    r"|(?:prem|dern)i(?:er|ère)s?) ){0,2}([^\W\d_]{2,}(?:-[^\W\d_]+){0,3})"
)
_IMPERSONAL = (  # what follows an "il" that refers to nothing
    r" (?:ne |n['’])?(?:[mt]e |[nv]ous )?(?:y|fau\w+|fall\w+|s['’]agi\w+|pl[ae][iî]t|pleu[tv]\w*|neige\w*|vaut mieux"
    r"|(?:donc )?(?:im)?possible|est (?:tard|tôt)|fait (?:beau|chaud|froid|nuit)|(?:semble|para[iî]t) que?"
    r"|(?:est|était) (?:(?:pas|très) )?(?!plus|moins)\w+ (?:de?|que?))\b"
)
_AFTER_SUBJECT = "|".join(
    rf"(?<=(?<![\w-]){word} )" for word in "je tu il elle on nous vous ils elles ne me te".split()
)
_BEFORE_INFINITIVE = "|".join(
    rf"(?<=\b{word} )"
    for word in """pas peux peut pouvez pouvons peuvent pourriez pourrais pourrait pourrez pu veux veut voulez voulais
    veuillez dois doit devez devons devriez devrais devrait dû vais va vas allez allons faut
    pour sans et puis ensuite,""".split()
)
_NO_INFINITIVE = (  # nouns that end like one
    r"\w*(?:ier|[^v]oir|aire)\b(?<!\bfaire)(?<!fier)(?<!lier)(?<!copier)"
    r"|(?:dîner|déjeuner|danger|fer|mer|loyer|foyer|cancer|plaisir|souvenir|désir|cuir|tir|cadre|poudre|foudre|lettre)\b"
)
_PREPOSITIONS = "à avec chez contre dans de derrière devant entre par pour sans sous sur vers".split()
_AFTER_PREPOSITION = "|".join([r"(?<=\bd['’])", *(rf"(?<=\b{word} )" for word in _PREPOSITIONS)])
_STRESSED = {"il": "lui", "ils": "eux"}
_PARTICIPLE = (  # it agrees with the "l'" before it
    r"\bl['’](?:ai|as|a|avons|avez|ont|avai[st]|avions|aviez|avaient) (?:(?:pas|jamais|déjà|bien|toujours|aussi) )*"
    r"(?!été|pu\b|aussi|ici\b|ainsi|depuis|ensuite|mais\b)\w+(?:é|(?<![aeoq])u|(?<![aou])i|(?<![ao])is|[ra]it|uit|ert)e?\b"
    r"(?: et \w+ée?\b)?"
    r"(?! \w+(?:er|ir|dre|ire|ttre)\b)"
)
_TOUS_OF_ELLES = re.compile(
    r"\b([Ee]lles (?:(?:ne|se) )?(?:[ns]['’])?(?:sont|étaient|seront|ont|avaient|vont) (?:pas )?)tous\b"
    r"(?! (?:[lcmts]es|[nv]os|leurs|ceux)\b)"
)

AGREEMENT = Agreement(
    pronouns={
        "il": (MASCULINE, word_set("he him his there")),
        "le": (MASCULINE, word_set("him that so")),
        "elle": (FEMININE, word_set("she her")),
        "la": (FEMININE, word_set("her")),
        **dict.fromkeys(_words("c' ce ça cela"), (NEUTER, word_set("this that"))),  # they agree with no noun
    },
    determiners=_GENDERS_AFTER,
    pronoun=re.compile(  # "le" and "la" are articles anywhere else
        rf"\b(?:(?ai:il)(?!{_IMPERSONAL})|elle|(?:(?<=-)|{_AFTER_SUBJECT})l[ea](?!-))\b"
        r"|\b(?:ça\b|cela\b|c['’]|ce(?= n['’]| ne | sera| fut))",
        re.IGNORECASE,
    ),
    noun=re.compile(rf"\b(?:{_DETERMINER}|de|d['’]){_NOUN}"),
    noun_phrase=re.compile(rf"\b({_DETERMINER}){_NOUN}"),
)


class FrenchChoice(PronounChoice):
    def forms(self, text: str) -> Iterator[Form]:
        """A stressed form counts as its subject form, and a participle after "l'" as "l'é" or "l'ée"."""
        for form in super().forms(text):
            if form.word.startswith("l'"):
                yield form._replace(word="l'ée" if form.word.endswith("e") else "l'é")
            else:
                yield form._replace(word="il") if form.word == "lui" else form

    def surely_accounts_for(self, english: str, form: Form, text: str) -> bool:
        return english == "him" and text[form.start_char : form.end_char] == "lui"

    def words_ahead(self, text: str, form: Form) -> int:
        """The verb, which keeps "Elle" from growing into "Elles". After "est-il" the next word may have to agree."""
        return 0 if text[: form.start_char].endswith("-") and form.word not in ("le", "la") else 1

    def agreeing(self, text: str) -> str:
        return _TOUS_OF_ELLES.sub(r"\1toutes", text)

    def start_with(self, text: str, form: Form, word: str) -> str:
        """ "Que" loses its vowel before "il" and "elle", and "si" before "il" alone. After "avec", "il" is "lui"."""
        if word.startswith("l'"):
            ending = "e" * word.endswith("e")
            agreeing = re.sub(r"(?<=[éuist])e?(?= et |$)", ending, text[form.start_char : form.end_char])
            return text[: form.start_char] + agreeing
        if re.compile(_AFTER_PREPOSITION, re.IGNORECASE).match(text, form.start_char):
            start = text[: form.start_char] + _STRESSED.get(word, word)
            return re.sub(r"(?i)\b(d)(?:e |['’])(?=\w+$)", r"\1e " if word == "il" else r"\1'", start)
        start = re.sub(r"(?i)\b((?:lors|puis)?qu)e (?=(?:il|elle)s?$)", r"\1'", super().start_with(text, form, word))
        start = re.sub(r"(?i)\b(s)(?:i (?=ils?$)|['’](?=elles?$))", r"\1'" if word[0] == "i" else r"\1i ", start)
        return start + " " * form.word.endswith("'")


PRONOUN_CHOICE = FrenchChoice(
    paradigms=[
        Paradigm("it", {"il": (MASCULINE, NEUTER), "elle": (FEMININE,)}),
        Paradigm("it", {"c'": (NEUTER,), "il": (MASCULINE,), "elle": (FEMININE,)}, ("c'",), needs_adjective=True),
        Paradigm("it", by_word({"c' ce ça cela": (NEUTER,)})),  # these stay, but account for an "it"
        Paradigm("it", {"le": (MASCULINE, NEUTER), "la": (FEMININE,)}),
        Paradigm("it", {"l'é": (MASCULINE, NEUTER), "l'ée": (FEMININE,)}),
        Paradigm("they", {"ils": (MASCULINE, NEUTER), "elles": (FEMININE,)}),
        Paradigm("them", {"eux": (MASCULINE, NEUTER), "elles": (FEMININE,)}, ("eux",)),  # "elles" may be a subject
    ],
    rivals={
        **dict.fromkeys(("he", "there"), word_set("il")),
        **dict.fromkeys(("this", "that"), word_set("c' ce ça cela")),
        "him": word_set("le l'é"),
        "she": word_set("elle"),
        "her": word_set("elle la l'é l'ée"),
    },
    pattern=re.compile(
        r"\b(?:ils?|elles?|eux|ça|cela)\b(?!-m| (?:n['’])?y a| (?:ne )?faut)|\bc['’]|(?<!-)\bce(?= (?:n['’]|sera|fut))"
        rf"|(?:{_AFTER_SUBJECT}|(?<=\w-))l[ea]\b(?!-)|(?:(?<=\bde )|(?<=\bà ))le\b"
        rf"|(?:{_AFTER_PREPOSITION})lui(?=[.,;!?]|$| (?:et|mais|chaque|tous|toute|dans|pour|à|en|au)\b)|{_PARTICIPLE}"
        rf"|(?:{_BEFORE_INFINITIVE})l[ea](?= (?!{_NO_INFINITIVE})\w+(?:er|ir|dre|[ai]ire|ttre)\b)",
        re.IGNORECASE,
    ),
    noun=AGREEMENT.noun,
    singular_probe=Probe("This {} is good.", {"Ce {}": MASCULINE, "Cet {}": MASCULINE, "Cette {}": FEMININE}),
    plural_probe=Probe(  # for a rarer noun, "Tous" before it is near a guess, and the adjective after it is not
        "All the {} are important.",
        {"Tous les {} sont importants": MASCULINE, "Toutes les {} sont importantes": FEMININE},
    ),
    later_words_agree=True,
    strengths={MASCULINE: 12.0, FEMININE: 12.0},
    threshold=4.0,
)


class French(Language):
    def head(self, phrase: str) -> str:
        """Most adjectives follow their noun."""
        found = AGREEMENT.noun_phrase.match(re.sub(r"(?<=['’]) ", "", phrase))
        return found[2] if found else super().head(phrase)

    def replace(self, words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
        """A word drops its vowel only before another, so "qu'il" gives "que le chat" and "qu'Anne"."""
        before = words[place - 1] if place and not words[place].is_sentence_start else Word("")
        if before.text == "-" or (phrase[0].lower[0] in "hy" and before.lower.endswith("'")):  # "dit-il"; "Hugo"
            return
        if phrase[0].lower in ("un", "une", "des") and len(phrase) > 1:  # it is known by now
            cet = "cet" if phrase[1].lower[0] in _VOWELS + "h" else "ce"
            phrase[0].text = {"un": cet, "une": "cette", "des": "ces"}[phrase[0].lower]
        elif phrase[0].lower in ("du", "au", "aux"):
            phrase[0].text = "les" if phrase[0].lower == "aux" else "le"
        if before.lower == "s'" or (before.lower.endswith(("qu'", "d'")) and phrase[0].lower[0] not in _VOWELS):
            before.text, before.space = before.text[:-1] + ("i" if before.lower == "s'" else "e"), " "
        super().replace(words, place, phrase, spell)


FRENCH = French(
    code="fr",
    common_words=_words("le les et est une des du elle dans pas qui pour au je sur"),
    replaceable=_words("il elle ils elles eux"),
    pronoun_genders=by_word({"il": (MASCULINE,), "elle": (FEMININE,), "ils elles eux": (PLURAL,)}),
    opener_genders=by_word({"m. monsieur": (MASCULINE,), "mme madame mlle mademoiselle": (FEMININE,)}),
    of_speakers=_words("je j' moi tu toi nous vous mon ma mes ton ta tes notre nos votre vos"),
    quantifiers=_words("personne rien aucun aucune nul nulle chacun chacune chaque quelqu' quiconque tout"),
    fused={("de", "le"): "du", ("de", "les"): "des", ("à", "le"): "au", ("à", "les"): "aux"},
    other_personal=_POSSESSIVES
    | _words(
        """je j' me m' moi tu te t' toi nous vous on lui se s' soi moi-même toi-même lui-même elle-même soi-même
        nous-mêmes vous-même vous-mêmes eux-mêmes elles-mêmes"""
    ),
    other_pronouns=_ARTICLES
    | _words(
        """y en ce c' ça cela ceci celui celle ceux celles celui-ci celle-ci ceux-ci celles-ci celui-là celle-là
        ceux-là celles-là qui que qu' quoi dont lequel laquelle lesquels lesquelles auquel auxquels auxquelles duquel
        desquels desquelles mien mienne miens miennes tien tienne tiens tiennes sien sienne siens siennes nôtre nôtres
        vôtre vôtres -je -tu -il -elle -on -nous -vous -ils -elles -t-il -t-elle -t-on -moi -toi -le -la -les -lui"""
    ),
    pro_adverbs=_words("où là ici"),
    shared_pronouns=_words("le la l' les me m' te t' se s' tu lui on ma mon ta ton sa son nos vos qui que en y ce"),
    first_person=_words("je j' moi"),
    maybe_first_person=_words("me m' mon ma mes"),
    second_person=_words("tu te t' toi ton ta tes"),
    determiners=_ARTICLES | _POSSESSIVES | _words("un une des du au aux ce cet cette ces chaque plusieurs quelques"),
    agreement=AGREEMENT,
    pronoun_choice=PRONOUN_CHOICE,
    lone_capital="À",
    and_word="et",
    or_word="ou",
)
