"""Rewriting a text with main mentions in place of pronouns. All else stays, character for character."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

from fairseq_coref.api.main_mentions import main_mentions
from fairseq_coref.api.pronouns import language_of
from fairseq_coref.api.rewriting.edits import Change, Rewriting
from fairseq_coref.documents import Document, Mention
from fairseq_coref.errors import InputError
from fairseq_coref.languages.base import Language, Spell, Word

log = logging.getLogger(__name__)

MAX_NESTING = 3  # as in "Tom's sister's friend's dog"; without a limit the text could grow exponentially
_OPENERS = frozenset("\"'“„‘‚«»([:")
_LONGEST_PRONOUN = 3  # in words; scripts without spaces are cut into characters


def rewrite(
    document: Document,
    templates: Mapping[str, str] | None,
    votes: Mapping[Mention, float] | None,
    scores: Mapping[Mention, float],
    min_score: float | None,
    protected: Iterable[tuple[int, int]],
) -> Rewriting:
    """The document must have a text. `templates` takes the place of the rules for its language."""
    if templates is not None:
        if not isinstance(templates, Mapping) or not all("{}" in str(each) for each in templates.values()):
            raise InputError('pronouns must map each word to a template with {} in it, such as {"hän": "{}"}')
        lower = {pronoun.lower(): template for pronoun, template in templates.items()}
        language: Language = _Templates(code="", replaceable=frozenset(lower), by_pronoun=lower)
    else:
        language = language_of(document)
    if not language.replaceable:
        _warn_of(language.code)
    least, spans = 0.8 if min_score is None else min_score, list(protected)
    changes = _Rewriter(document, language, votes).changes(document, scores)
    free = (each for each in changes if not any(a < each.end_char and each.start_char < b for a, b in spans))
    return Rewriting.of(document.text or "", (each for each in free if each.score >= least))


@dataclass(frozen=True, kw_only=True, eq=False)
class _Templates(Language):
    by_pronoun: Mapping[str, str]  # `{}` stands for the main mention

    def replace(self, words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
        words[place].text = self.by_pronoun[words[place].lower].replace("{}", spell(phrase))


@cache
def _warn_of(language: str) -> None:
    log.warning("no pronouns are known for the language %r, so none is replaced; list them in `pronouns`", language)


class _Rewriter:
    def __init__(self, document: Document, language: Language, votes: Mapping[Mention, float] | None) -> None:
        self._language = language
        self._opening, self._words = _words_of(document, language)
        self._lower_case_words = {word for word in document.words if word.islower()}
        self._phrases: dict[int, list[Word]] = {}  # by entity, the core of its main mention
        self._pronouns: dict[int, tuple[int, int]] = {}  # by first word: the entity, and the number of words
        for entity, main in enumerate(main_mentions(document, language, votes)):
            spoken = [self._words[index] for index in main.word_indices if self._words[index].text]
            if not spoken or language.is_pronominal(language.core(spoken)):
                continue
            self._phrases[entity] = language.core(spoken)
            for mention in document.entities[entity].mentions:
                is_inside = main.first_word <= mention.first_word <= main.last_word
                if self._short_text(mention).lower() in language.replaceable and not is_inside:
                    self._pronouns[mention.first_word] = entity, mention.last_word - mention.first_word + 1

    def changes(self, document: Document, scores: Mapping[Mention, float]) -> list[Change]:
        words, changes = [replace(word) for word in self._words], list[Change]()
        last = 0
        self._spell(words, ())
        for old, new, (start, end) in zip(self._words, words, document.char_spans or (), strict=True):
            if old.text != new.text and old.index in self._pronouns:
                entity, size = self._pronouns[old.index]
                score = scores.get(Mention.span(old.index, old.index + size - 1), 1.0)
                changes.append(Change(start, end, new.text, score, entity))
            elif old.text != new.text:
                between = "".join(each.space + after.text for each, after in pairwise(words[last : old.index + 1]))
                changes[-1] = changes[-1]._replace(end_char=end, new=changes[-1].new + between)
            if old.text != new.text:
                last = old.index
        return changes

    def _spell(self, words: list[Word], open_entities: tuple[int, ...]) -> str:
        """Join `words`, which lie within the main mentions of `open_entities`, with their pronouns replaced."""
        for place, word in enumerate(words):
            entity, size = self._pronouns.get(word.index, (None, 0))
            if entity is None or entity in open_entities or len(open_entities) == MAX_NESTING:
                continue
            for part in words[place + 1 : place + size]:
                word.text, word.space, part.text, part.space = word.text + part.text, part.space, "", ""
            if word.lower not in self._language.replaceable:
                continue
            was_capitalised = word.is_capitalised
            spell = partial(self._spell, open_entities=(*open_entities, entity))
            self._language.replace(words, place, self._phrase(entity), spell)
            if was_capitalised and word.text.partition(" ")[0].islower():  # "iPhone" stays
                word.text = word.text[0].upper() + word.text[1:]
        return "".join(word.text + word.space for word in words[:-1]) + "".join(word.text for word in words[-1:])

    def _phrase(self, entity: int) -> list[Word]:
        """A fresh copy of the entity's main mention, on one line, as it would stand within a sentence."""
        words = self._phrases[entity]
        phrase = [replace(word, space=" " if word.space else "", is_sentence_start=False) for word in words]
        if words[0].is_sentence_start and phrase[0].text.istitle() and self._opens_with_common_word(phrase):
            phrase[0].text = phrase[0].lower
        return phrase

    def _opens_with_common_word(self, phrase: list[Word]) -> bool:
        """A determiner, or a word that the text also has in lower case. "Will" and "Rose Smith" are names anyway."""
        first = phrase[0].lower
        if first in self._language.determiners:
            return True
        may_be_name = phrase[1].is_capitalised if len(phrase) > 1 else not first.endswith("s")
        return first in self._lower_case_words and not (may_be_name or self._language.capitalises_nouns)

    def _short_text(self, mention: Mention) -> str:
        if mention.last_word - mention.first_word >= _LONGEST_PRONOUN:
            return ""
        *words, last = self._words[mention.first_word : mention.last_word + 1]
        return "".join(word.text + word.space for word in words) + last.text


def _words_of(document: Document, language: Language) -> tuple[str, list[Word]]:
    """What comes before the first word, and the words."""
    text, spans, parents = document.text, document.char_spans, document.parents
    assert text is not None and spans is not None
    starts = [*(start for start, _ in spans), len(text)]
    words = [Word(text[start:end], text[end : starts[index + 1]], index) for index, (start, end) in enumerate(spans)]
    for index in document.sentence_starts:
        words[index].is_sentence_start = True
    for before, word in pairwise(words):
        word.is_sentence_start |= before.text in _OPENERS and (before.text == ":" or not before.space)
    list_words = (language.and_word, ",")
    for entity in document.entities:  # a pronoun that opens a longer mention is a determiner, or the first of a list
        for mention in entity.mentions:
            if mention.first_word < mention.last_word and words[mention.first_word + 1].lower not in list_words:
                words[mention.first_word].modifies_next = True
    for word, parent in zip(words, parents or (), strict=False):
        if parent < word.index:
            word.modifies_next = False
    return text[: starts[0]], words
