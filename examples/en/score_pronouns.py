"""How often a third-person pronoun gets the right main mention.  usage: score_pronouns.py MODEL ONTOGUM_CONLLU"""

import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from make_data import OPEN_GENRES

from fairseq_coref import Resolver, Result, read, score
from fairseq_coref.api.export.calibration import Key
from fairseq_coref.api.pronouns import language_of
from fairseq_coref.api.results import FoundMention
from fairseq_coref.documents import Document, Mention

SURE = 0.8


class Case(NamedTuple):
    """A third-person pronoun of the text."""

    is_new_genre: bool
    has_name: bool  # its entity in the key has a name or a description
    is_named: bool  # the same for its predicted entity
    score: float  # 0 if it is in no entity
    is_right: bool  # the key has it with its predicted main mention
    is_rightly_named: bool  # or with a mention of the very same words
    antecedent_probability: float
    has_antecedent: bool


def cases_of(document: Document, result: Result) -> Iterator[Case]:
    key, language, annotated = Key(document), language_of(document), Result(document)
    is_new_genre = document.name.split("_")[1] not in OPEN_GENRES.split("|")
    found = {each.first_word: each for each in result.mentions if each.first_word == each.last_word}

    def has_name(of: Result, entity: int | None) -> bool:
        return entity is not None and not language.is_pro_form(of.entities[entity].main.text)

    for pronoun, gold in zip(result.pronouns, annotated.pronouns, strict=True):
        if pronoun.text.lower() not in language.replaceable:
            continue
        mention = found.get(pronoun.word)
        is_right = mention is not None and key.corefer(_span(mention), _span(_partner(mention, result)))
        names = [each.text for each in annotated.entities[gold.entity].mentions] if gold.entity is not None else []
        yield Case(
            is_new_genre,
            has_name(annotated, gold.entity),
            has_name(result, pronoun.entity),
            mention.score or 0 if mention else 0,
            is_right,
            is_right or (has_name(result, pronoun.entity) and result.entities[pronoun.entity].main.text in names),
            pronoun.antecedent_probability or 0,
            key.has_antecedent(pronoun.word),
        )


def _partner(mention: FoundMention, result: Result) -> FoundMention:
    """Its main mention; for a main mention, the one whose score it has."""
    entity = result.entities[mention.entity]
    others = [each for each in entity.mentions if each != mention]
    return entity.main if mention != entity.main else max(others, key=lambda each: each.score or 0)


def _span(mention: FoundMention) -> Mention:
    return Mention.span(mention.first_word, mention.last_word)


def share(name: str, values: Iterable[bool]) -> None:
    counted = list(values)
    print(f"{name}: {100 * sum(counted) / max(1, len(counted)):.1f}% of {len(counted)}")


def reliability(name: str, pairs: Iterable[tuple[float, bool]]) -> None:
    claimed, is_true = np.array(list(pairs)).T
    bins = np.digitize(claimed, [0.2, 0.4, 0.6, 0.8, 0.9])
    rows = [(claimed[bins == each], is_true[bins == each]) for each in np.unique(bins)]
    print(f"{name}, claimed/true:", ", ".join(f"{own.mean():.2f}/{true.mean():.2f} ({len(own)})" for own, true in rows))


def report(documents: list[Document], results: list[Result]) -> None:
    print(f"CoNLL F1: {score(documents, results, match='exact')['conll']:.2f}")
    cases = [case for pair in zip(documents, results, strict=True) for case in cases_of(*pair)]
    for genres, own in {"all genres": cases, "unseen genres": [each for each in cases if each.is_new_genre]}.items():
        share(
            f"{genres}, right of those with a name in the key", (c.is_right and c.is_named for c in own if c.has_name)
        )
        share(f"{genres}, right of those that get a name", (c.is_right for c in own if c.is_named))
        share(f"{genres}, rightly named of the former", (c.is_rightly_named and c.is_named for c in own if c.has_name))
    share(f"score {SURE} or more", (case.score >= SURE for case in cases))
    share("right of those", (case.is_right for case in cases if case.score >= SURE))
    share("rightly named of those", (case.is_rightly_named for case in cases if case.score >= SURE))
    reliability("score", ((case.score, case.is_right) for case in cases if case.score))
    reliability("antecedent", ((case.antecedent_probability, case.has_antecedent) for case in cases))


if __name__ == "__main__":
    keys = list(read(sys.argv[2]))
    report(keys, Resolver.load(sys.argv[1])(keys))
