"""What is said of each entity."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from fairseq_coref.api.inputs import with_text
from fairseq_coref.api.pronouns import core_of, language_of
from fairseq_coref.api.results import Chain, Result
from fairseq_coref.api.speakers import roles_of
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.builder import compose, shorten
from fairseq_coref.documents.places import Place, Places
from fairseq_coref.documents.prose import Prose
from fairseq_coref.errors import InputError
from fairseq_coref.languages import Word
from fairseq_coref.languages.base import NAME_PARTICLES, Text

_READ_WORDS = 40  # of a mention; a longer one is cut short
_ZERO = "∅"


@dataclass(frozen=True)
class EntityRow:
    document: str
    entity: int  # its place in `result.entities`
    name: str
    other_names: dict[str, int]  # with their counts: proper names and then descriptions, the commonest first
    mentions: int
    pronouns: dict[str, int]  # with their counts, the commonest first
    first: Place

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for `json.dumps` or a data frame."""
        fields = asdict(self)
        place = fields.pop("first")
        return fields | place


def list_entities(annotated: Result | Document | Iterable[Result | Document]) -> list[EntityRow]:
    """A row for each entity. The documents keep their order, and in each the most mentioned entity comes first."""
    rows = []
    for each in [annotated] if isinstance(annotated, Result | Document | str) else annotated:
        if not isinstance(each, Result | Document):
            raise InputError(f"expected a resolver's results or annotated documents, not {shorten(each)}")
        rows += sorted(_Lister(each if isinstance(each, Result) else Result(each)).rows(), key=lambda r: -r.mentions)
    return rows


class _Lister:
    def __init__(self, result: Result) -> None:
        self._result, self._language = result, language_of(result.document)
        self._char_spans = with_text(result.document).char_spans or []
        self._places = Places(result.document)
        self._proses: dict[int, Prose] = {}  # by the number of the part
        roles = roles_of(result.document, only_known=True)
        self._speaker_of = {each.first_word: role.speaker for each, role in roles.items() if role.speaker is not None}

    def rows(self) -> Iterator[EntityRow]:
        for number, entity in enumerate(self._result.chains):
            cut = core_of(self._result.document, entity.mentions, self._language)
            cores = {mention: self._core(mention, cut) for mention in entity.mentions}
            calls, pronouns = self._count(cores.values())
            name = self._name(entity, cores[entity.main])
            others = {text: count for text, count in calls.items() if text.casefold() != name.casefold()}
            first = self._places[entity.mentions[0].first_word]
            yield EntityRow(self._result.document.name, number, name, others, len(entity.mentions), pronouns, first)

    def _core(self, mention: Mention, cut: Callable[[list[Word]], list[Word]]) -> list[Word]:
        core = cut(words := self._spoken(mention))
        has_mark = len(words) == len(core) + 1 and words[-1].lower == "'s" and cut == self._language.core  # no person
        return words if has_mark and self._language.ends_name(words[-1], self._all_words) else core

    @cached_property
    def _all_words(self) -> Text:
        return Text([Word(word, index=index) for index, word in enumerate(self._result.document.words)], self._language)

    def _name(self, entity: Chain, core: list[Word]) -> str:
        """Its main mention. If the entity is a speaker's "I", that speaker, unless the mention is another name."""
        main = self._text(core)
        words = (mention.first_word for mention in entity.mentions if mention.first_word == mention.last_word)
        speakers = {self._speaker_of[word] for word in words if word in self._speaker_of}
        if len(speakers) != 1:
            return main
        (speaker,) = speakers
        is_shorter = set(main.casefold().split()) < set(speaker.casefold().split())  # "Ben" for "Ben Carter"
        return main if _is_proper(main) and not (is_shorter or self._language.is_pronominal(core)) else speaker

    def _count(self, cores: Iterable[list[Word]]) -> tuple[dict[str, int], dict[str, int]]:
        """Its names and descriptions, each in its first spelling, and its pronouns."""
        calls, pronouns, spellings = Counter[str](), Counter[str](), dict[str, str]()
        for core in cores:
            text = self._text(core)
            if not core or self._language.is_pronominal(core):
                pronouns[text if text == "I" else text.lower()] += 1
            else:
                calls[spellings.setdefault(text.casefold(), text)] += 1
        ordered = sorted(calls.most_common(), key=lambda call: not _is_proper(call[0]))
        return dict(ordered), dict(pronouns.most_common())

    def _spoken(self, mention: Mention) -> list[Word]:
        document = self._result.document
        indices = mention.word_indices[:_READ_WORDS]
        return [Word(document.words[index], index=index) for index in indices if index not in document.empty_words]

    def _text(self, phrase: list[Word]) -> str:
        """As in the prose, on one line, without what lies between a mention's parts."""
        runs: list[list[int]] = []
        for word in phrase:
            if runs and self._result.document.empty_words.issuperset(range(runs[-1][-1] + 1, word.index)):
                runs[-1].append(word.index)
            else:
                runs.append([word.index])
        return compose(" ".join(piece for run in runs for piece in self._quoted(run[0], run[-1]).split())) or _ZERO

    def _quoted(self, first_word: int, last_word: int) -> str:
        number, part, first = self._places.locate(first_word)
        if not (part.layout and part.text and part.char_spans):
            return self._result.text[self._char_spans[first_word][0] : self._char_spans[last_word][1]]
        if number not in self._proses:
            self._proses[number] = Prose(part.text, part.layout)
        last_number, _, last = self._places.locate(last_word)
        end_char = part.char_spans[last if last_number == number else -1][1]
        return self._proses[number].quoted(part.char_spans[first][0], end_char)


def _is_proper(text: str) -> bool:
    return all(word[:1].isupper() or word in NAME_PARTICLES for word in text.split())
