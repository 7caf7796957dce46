"""Rewriting a text with names in place of pronouns. All else stays, character for character."""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from numbers import Integral, Real
from typing import Any, NamedTuple

from fairseq_coref.api.pronouns import language_of
from fairseq_coref.api.rewriting.choice import Certainty, Chooser, Option
from fairseq_coref.api.rewriting.edits import Change, Rewriting
from fairseq_coref.api.rewriting.reading import Reading
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.builder import shorten
from fairseq_coref.errors import InputError
from fairseq_coref.languages.base import Language, Spell, Word

log = logging.getLogger(__name__)

DEFAULT_MIN_SCORE = 0.82  # chosen on development data by examples/en/score_rewriting.py
MAX_NESTING = 3  # as in "Tom's sister's friend's dog"; without a limit the text could grow exponentially
_IN_CODE = re.compile(r"\w[._]\w|\(\)")
_WORDS_BEFORE, _WORDS_AFTER = 4, 10  # around a pronoun, those that a language's rules may read and change


def rewrite(
    document: Document,
    mains: Sequence[Mention],
    certainty: Certainty,
    *,
    min_score: float | None,
    templates: Mapping[str, str] | None,
    protected: Iterable[tuple[int, int]],
    layout: str | None,
) -> Rewriting:
    """See `Result.rewrite`. The document has a text, and `mains` has a mention for each entity."""
    text, least = document.text or "", DEFAULT_MIN_SCORE if min_score is None else min_score
    if not isinstance(least, Real) or not 0 <= least <= 1:
        raise InputError(f"min_score must be a number from 0 to 1, not {min_score!r}")
    spans = sorted(_checked(span, len(text)) for span in protected)
    starts, ends = [start for start, _ in spans], [0, *accumulate((end for _, end in spans), max)]
    language = language_of(document) if templates is None else _templated(templates)
    if not language.replaceable and templates is None:
        _warn_of(language.code)
    changes, done = [], 0
    for change in _Rewriter(document, mains, certainty, language, layout, least).changes():
        if max(done, ends[bisect_left(starts, change.end_char)]) <= change.start_char:
            changes.append(change)
            done = change.end_char
    return Rewriting.of(text, changes)


def _checked(span: Any, num_chars: int) -> tuple[int, int]:
    ends = list(span) if isinstance(span, Iterable) else []
    if (
        len(ends) != 2
        or not all(isinstance(each, Integral) for each in ends)
        or not 0 <= ends[0] <= ends[1] <= num_chars
    ):
        raise InputError(f"a protected span must be a start and an end from 0 to {num_chars}, not {shorten(span)}")
    return ends[0], ends[1]


@dataclass(frozen=True, kw_only=True, eq=False)
class _Templates(Language):
    by_pronoun: Mapping[str, str]  # `{}` stands for the name

    def replace(self, words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
        words[place].text = self.by_pronoun[words[place].lower].replace("{}", spell(phrase))


def _templated(templates: Mapping[str, str]) -> Language:
    pairs = templates.items() if isinstance(templates, Mapping) else [(None, None)]
    if not all(isinstance(word, str) and isinstance(template, str) and "{}" in template for word, template in pairs):
        raise InputError('pronouns must map each word to a template with {} in it, such as {"hän": "{}"}')
    lower = {pronoun.lower(): template for pronoun, template in templates.items()}
    return _Templates(code="", replaceable=frozenset(lower), by_pronoun=lower)


@cache
def _warn_of(language: str) -> None:
    log.warning("no pronouns are known for the language %r, so none is replaced; list them in `pronouns`", language)


class _Outcome(NamedTuple):
    words: list[Word]  # with the pronoun replaced
    source: Mention
    score: float


class _Rewriter:
    def __init__(
        self,
        document: Document,
        mains: Sequence[Mention],
        certainty: Certainty,
        language: Language,
        layout: str | None,
        min_score: float,
    ) -> None:
        self._document, self._language, self._min_score = document, language, min_score
        self._reading = Reading(document, language, layout)
        chooser = Chooser(self._reading, language, certainty)
        self._pronouns: dict[int, tuple[int, list[Option]]] = {  # by index in the reading: the entity, and the names
            index: (number, options)
            for number, (entity, main) in enumerate(zip(document.entities, mains, strict=True))
            for index, options in chooser.options(sorted(entity.mentions), main).items()
        }

    def changes(self) -> Iterator[Change]:
        for index, (entity, _) in sorted(self._pronouns.items()):
            place = min(index, _WORDS_BEFORE)
            old = self._reading.words[index - place : index + _WORDS_AFTER + 1]
            outcome = self._replaced(old, place, ())
            if outcome and (written := self._written(old, outcome.words, place)):
                yield Change(*written, outcome.score, entity, *self._document.char_span(outcome.source))

    def _replaced(self, old: list[Word], place: int, open_entities: tuple[int, ...]) -> _Outcome | None:
        """With the first name that is sure enough and fits. `old` lies within the names of `open_entities`."""
        entity, options = self._pronouns.get(old[place].index, (-1, []))
        if entity in open_entities or len(open_entities) == MAX_NESTING:
            return None
        for option in options:
            if option.score < self._min_score:
                continue
            words, scores = [replace(word) for word in old], [option.score]
            phrase = [replace(word, space=" " if word.space else "") for word in option.name.words]
            self._language.replace(words, place, phrase, self._speller((*open_entities, entity), scores))
            if words != old and min(scores) >= self._min_score:
                _mend_capital_and_stop(old, words, place, self._stays_small(option.name.words[0]))
                return _Outcome(words, option.source, min(scores))
        return None

    def _stays_small(self, first: Word) -> bool:
        """Whether a name's first word opened a sentence without a capital, as "npm" does."""
        own = self._reading.words[first.index]
        is_noun = first.text == own.text and own.lower not in self._language.determiners
        return is_noun and own.is_sentence_start and own.text.islower()

    def _speller(self, open_entities: tuple[int, ...], scores: list[float]) -> Spell:
        """It adds the score of each pronoun within the name to `scores`, and -1 for one that must stay.

        Such a name is not used: elsewhere, "his wife" would be someone else's.
        """

        def spell(phrase: list[Word]) -> str:
            for place in range(len(phrase)):
                word = phrase[place]
                if word.text in self._language.replaceable:
                    inner = self._replaced(phrase, place, open_entities)
                    phrase = inner.words if inner else phrase
                    scores.append(inner.score if inner else -1)
            return "".join(word.text + word.space for word in phrase[:-1]) + phrase[-1].text if phrase else ""

        return spell

    def _written(self, old: list[Word], new: list[Word], place: int) -> tuple[int, int, str] | None:
        """The stretch of the source that changes, and its new text. What lies between its words is kept."""
        prose, parts, start, done = self._reading.prose, list[str](), None, 0
        for at, (was, word) in enumerate(zip(old, new, strict=True)):
            if word.text == was.text:
                continue
            # A new space goes with the word beside the pronoun, and so stays outside any emphasis on that.
            lead = " " if at > place and new[at - 1].space and not old[at - 1].space else ""
            trail = " " if at < place and word.space and not was.space else ""
            span = self._reading.places[was.index]
            if (written := prose.written(lead + word.text + trail, *span)) is None:
                return None
            start_char, end_char = prose.chars(*span)
            parts += [prose.source[done:start_char] if parts else "", written]
            start, done = start_char if start is None else start, end_char
        return None if start is None else (start, done, "".join(parts))


def _mend_capital_and_stop(old: list[Word], words: list[Word], place: int, stays_small: bool) -> None:
    word = words[place]
    first = word.text.partition(" ")[0].partition("'")[0]
    stays_small |= bool(_IN_CODE.search(first))
    if old[place].is_capitalised and first.islower() and not stays_small:  # "iPhone" and "os.path" stay
        word.text = word.text[0].upper() + word.text[1:]
    if not word.space and [each.text for each in words[place + 1 : place + 2]] == ["."]:  # after "Acme Inc."
        word.text = word.text.removesuffix(".")
