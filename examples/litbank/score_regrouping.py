"""What regrouping by names and genders gains on LitBank, with each document whole and in small windows.

usage: score_regrouping.py MODEL LITBANK_FILE [GUIDELINES]
"""

import sys
from collections.abc import Iterator
from itertools import product

from fairseq_coref import Document, Resolver, Result, read, score
from fairseq_coref.api.results import FoundMention
from fairseq_coref.languages import LANGUAGES
from fairseq_coref.languages.base import POSSESSIVE_MARKS

ENGLISH = LANGUAGES["en"]
WINDOWS = {"whole": None, "windows of 500 words": 500}


def rightly_named(key: Document, result: Result) -> Iterator[bool]:
    """For each "he" or "she" that has a name or description in the key, whether its main mention is one of those."""

    def spelled(mention: FoundMention) -> str:
        words = key.words[mention.first_word : mention.last_word + 1]
        return " ".join(word.lower() for word in words if word not in POSSESSIVE_MARKS)

    mains = {(each.first_word, each.last_word): spelled(result.entities[each.entity].main) for each in result.mentions}
    for entity in Result(key).entities:
        names = {text for text in map(spelled, entity.mentions) if not ENGLISH.is_pronoun(text)}
        for mention in entity.mentions:
            if names and spelled(mention) in ENGLISH.gendered:
                yield mains.get((mention.first_word, mention.last_word)) in names


def main(model: str, file: str, guidelines: str | None = None) -> None:
    resolver, keys = Resolver.load(model), list(read(file))
    for (way, window_words), regroup in product(WINDOWS.items(), [False, True]):
        options = {"guidelines": guidelines, "singletons": bool(guidelines), "window_words": window_words}
        results = resolver(keys, regroup=regroup, **options)
        named = [is_right for pair in zip(keys, results, strict=True) for is_right in rightly_named(*pair)]
        print(
            f"{way}, {'' if regroup else 'not '}regrouped: CoNLL F1 {score(keys, results)['conll']:.2f}, "
            f"he and she rightly named {100 * sum(named) / max(1, len(named)):.1f}% of {len(named)}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
