"""The languages of which only a few word lists are known."""

import re
from typing import Any

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, PLURAL, by_word
from fairseq_coref.languages.base import Language, word_set

# The columns of `OTHERS`. Clitics and possessives are left out: to replace them would need more grammar.
_WORDS = {
    "es": (
        "él ella ellos ellas",
        "yo mí conmigo",
        "me mi mis",
        "el los las y por una con para su pero fue como más ella él está muy mucho",
    ),
    "ca": (
        "ell ella ells elles",
        "jo",
        "em mi meu meva meus meves",
        "els amb és va per seva són més però aquest també",
    ),
    "it": (
        "egli ella lui lei esso essa essi esse",
        "io",
        "me mi mio mia miei mie",
        "di che è della gli non per sono nel anche lei lui",
    ),
    "pt": (
        "ele ela eles elas",
        "eu mim comigo",
        "me meu minha meus minhas",
        "não uma os em com ao ele ela foi são seu",
    ),
    "nl": ("hij hem zij ze hen", "ik mij", "me mijn", "het een van niet zij hij zijn op voor ik dat"),
    "pl": ("on ona ono oni one", "ja mnie mną", "mi mój moja moje", "się nie jest że na przez oraz był jego"),
    "cs": ("on ona ono oni ony", "já", "mě mne mi mně mnou můj moje", "že se na jsem byl jako pro který také"),
    "ru": ("он она оно они", "я меня мне мной", "мой моя моё мои", "и в не на что он она с как это"),
    "el": ("", "", "", "και το να ο η του της με δεν είναι"),
    "ar": ("", "", "", "في من على إلى أن هو هي"),
    "da": ("han hun ham hende", "jeg mig", "min mit mine", ""),
    "ja": ("彼 彼女 彼ら 彼女ら", "", "私 僕 俺", ""),
    "nb": ("han hun ham henne", "jeg meg", "min mitt mine", ""),
    "no": ("han hun ham henne", "jeg meg", "min mitt mine", ""),
    "sv": ("han hon honom henne", "jag mig", "min mitt mina", ""),
    "zh": ("他 她 它 他们 她们 它们 他們 她們 它們", "", "我", ""),
}
# For rewriting: the masculine, feminine and plural pronouns; the determiners likewise; the quantifiers.
_GENDERED = {
    "es": (
        ("él", "ella", "ellos ellas"),
        ("el un este ese aquel", "la una esta esa aquella", "los las unos unas estos estas esos esas"),
        "nadie nada ningún ninguno ninguna cada alguien algo cualquier",
    ),
    "ca": (
        ("ell", "ella", "ells elles"),
        ("el un aquest aquell", "la una aquesta aquella", "els les uns unes aquests aquestes"),
        "ningú res cap cada algú qualsevol",
    ),
    "it": (
        ("egli lui esso", "ella lei essa", "essi esse"),
        ("il lo un uno questo quel", "la una questa quella", "i gli le questi queste"),
        "nessuno nessun nessuna niente nulla ogni ognuno qualcuno chiunque",
    ),
    "pt": (
        ("ele", "ela", "eles elas"),
        ("o um este esse aquele", "a uma esta essa aquela", "os as uns umas estes estas"),
        "ninguém nada nenhum nenhuma cada alguém qualquer",
    ),
}
# These name no entity: the possessives that open a phrase; clitics, oblique forms, relatives and demonstratives.
_OTHER_PRONOUNS = {
    "es": (
        "su sus tu tus nuestro nuestra nuestros nuestras",
        "le les lo la los las se sí te ti tú usted ustedes nos nosotros nosotras que quien quienes cual cuales donde "
        "cuyo cuya cuyos cuyas ello esto eso aquello este esta ese esa éste ésta ése ésa estos estas ambos ambas",
    ),
    "ca": ("seu seva seus seves", "el la els les li ho hi es se et tu nosaltres ens que qui això aquest aquesta"),
    "it": ("suo sua suoi sue", "lo la li le gli ne si sé loro ti tu noi ci voi vi che cui ciò questo questa quello"),
    "pt": ("seu sua seus suas", "o a os as lhe lhes se si dele dela deles delas você nós nos que quem isso isto"),
    "ru": (
        "",
        "его него ему нему им ним нём нем её ее неё нее ей ней их них ими ними себя себе собой мы нас нам нами ты тебя "
        "тебе вы вас вам это этот эта эти тот та те свой своя своё свое свои своего своей своих своим своём своем свою "
        "который которая которое которые которого которой которому котором которым которую которых",
    ),
}
_FUSED = {  # the prepositions that may fuse with a determiner
    "ca": "a de d' per",
    "it": "a da di in su",
    "pt": "a de em por",
}
_ARTICLES_WITHIN = {  # those fused words, by their article
    "es": {"el": "al del"},
    "ca": {"el": "al del pel", "els": "als dels pels"},
    "it": {
        "il": "al dal del nel sul",
        "lo": "allo dallo dello nello sullo",
        "la": "alla dalla della nella sulla",
        "l'": "all' dall' dell' nell' sull'",
        "i": "ai dai dei nei sui",
        "gli": "agli dagli degli negli sugli",
        "le": "alle dalle delle nelle sulle",
    },
    "pt": {"o": "ao do no pelo", "a": "à da na pela", "os": "aos dos nos pelos", "as": "às das nas pelas"},
}
# By gender: the pronouns, and the endings that a subject has and the other cases lack.
_SUBJECTS = {
    "ru": {
        MASCULINE: ("он", "[^аеёиоуыэюя]$(?<![оеёыи]м)"),
        FEMININE: ("она", "[аяь]$"),
        NEUTER: ("оно", "[оеё]$(?<!го)"),
        PLURAL: ("они", "(?<!м)[ыи]$|[ыи]е$"),
    },
    "pl": {
        MASCULINE: ("on", "[^aąeęiouy]$(?<![eyi]m)"),
        FEMININE: ("ona", "a$|^pani$"),
        NEUTER: ("ono", "[oeę]$(?<!go)"),
        PLURAL: ("oni one", "(?<!m)[iye]$"),
    },
    "cs": {
        MASCULINE: ("on", "[^aáeéěiíouůy]$(?<![eýí]m)"),
        FEMININE: ("ona", "[aá]$|ie$|^paní$"),
        NEUTER: ("ono", "o$(?<!ho)"),
        PLURAL: ("oni ony", "(?<!m)[iíé]$"),
    },
}


def _grammar(code: str) -> dict[str, Any]:
    possessives, others = map(word_set, _OTHER_PRONOUNS.get(code, ("", "")))
    if code == "nl":
        return {"determiners": word_set("de het een")}
    if code not in _GENDERED:
        subjects = _SUBJECTS.get(code, {})
        return {
            "other_pronouns": others,
            "pronoun_genders": by_word({pronouns: (gender,) for gender, (pronouns, _) in subjects.items()}),
            "subject_endings": {gender: re.compile(ending) for gender, (_, ending) in subjects.items()},
        }
    *tables, quantifiers = _GENDERED[code]
    pronouns, determiners = (
        by_word(dict(zip(each, [(MASCULINE,), (FEMININE,), (PLURAL,)], strict=True))) for each in tables
    )
    fused: dict[tuple[str, str], str | None] = {
        (preposition, article): None for preposition in _FUSED.get(code, "").split() for article in determiners
    }
    return {
        "pronoun_genders": pronouns,
        "opener_genders": determiners,
        "determiners": frozenset(determiners) | possessives,
        "other_pronouns": others | possessives,
        "quantifiers": word_set(quantifiers),
        "articles_within": {word: bare for bare, words in _ARTICLES_WITHIN[code].items() for word in words.split()},
        "fused": {("a", "el"): "al", ("de", "el"): "del"} if code == "es" else fused,
    }


OTHERS = [
    Language(
        code=code,
        replaceable=word_set(replaceable),
        first_person=word_set(first_person),
        maybe_first_person=word_set(maybe_first_person),
        common_words=word_set(common_words),
        lone_capital="È" if code == "it" else None,
        of_speakers=word_set(f"{first_person} {maybe_first_person}"),
        **_grammar(code),
    )
    for code, (replaceable, first_person, maybe_first_person, common_words) in _WORDS.items()
]
