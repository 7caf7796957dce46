"""What a resolver found in one text, in the terms of that text. Needs no torch."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from fairseq_coref.api import rewriting
from fairseq_coref.api.inputs import with_text
from fairseq_coref.api.main_mentions import main_mentions
from fairseq_coref.api.pronouns import pronoun_words
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.document import NO_SPEAKER


@dataclass(frozen=True)
class FoundMention:
    """`result.text[start_char:end_char]`, or `result.words[first_word : last_word + 1]`."""

    text: str
    start_char: int
    end_char: int
    first_word: int
    last_word: int
    sentence: int
    entity: int  # its place in `result.entities`
    score: float | None  # the probability that it corefers with its main mention; None where no model gave one
    speaker: str | None = None


@dataclass(frozen=True)
class FoundEntity:
    """The mentions of one referent in text order, and the one that names it best."""

    mentions: tuple[FoundMention, ...]
    main: FoundMention

    def __repr__(self) -> str:
        return f"FoundEntity(main={self.main.text!r}, mentions={[mention.text for mention in self.mentions]!r})"


@dataclass(frozen=True)
class FoundPronoun:
    """A personal pronoun, be it in an entity or not."""

    text: str
    start_char: int
    end_char: int
    word: int
    entity: int | None  # its place in `result.entities`
    antecedent_probability: float | None  # that an earlier mention refers to the same; None where no model gave one


class Result:
    """A text with its entities. A resolver makes these; `Result(document)` gives the same view of annotated text.

    Where the input was words, `text` is those words joined by spaces.
    """

    def __init__(
        self,
        document: Document,
        scores: Mapping[Mention, float] | None = None,
        anaphors: Mapping[int, float] | None = None,
        mains: Iterable[Mention] | None = None,
        links: Mapping[Mention, Mapping[Mention, float]] | None = None,
    ) -> None:
        self.document = document
        self._votes = None if mains is None else dict.fromkeys(mains, 1.0)
        self._scores, self._anaphors = scores or {}, anaphors or {}
        self.links = links or {}  # internal: each mention's probabilities of earlier ones in its entity

    @property
    def text(self) -> str:
        return self._spelled.text or ""

    @property
    def words(self) -> list[str]:
        return self.document.words

    @cached_property
    def entities(self) -> list[FoundEntity]:
        """In the order of their first mentions."""
        entities = []
        for number, main in enumerate(self._mains):
            found = {mention: self._found(mention, number) for mention in self._spelled.entities[number].mentions}
            entities.append(FoundEntity(tuple(found[mention] for mention in sorted(found)), found[main]))
        return entities

    @property
    def mentions(self) -> list[FoundMention]:
        """Those of all entities in text order; one that holds another comes before it."""
        mentions = (mention for entity in self.entities for mention in entity.mentions)
        return sorted(mentions, key=lambda mention: (mention.first_word, -mention.last_word))

    @property
    def pronouns(self) -> list[FoundPronoun]:
        """The personal pronouns in text order, those that refer to nothing too."""
        entities = {each.first_word: each.entity for each in self.mentions if each.first_word == each.last_word}
        spans = {word: self._spelled.char_span(Mention.span(word, word)) for word in pronoun_words(self._spelled)}
        return [
            FoundPronoun(self.text[start:end], start, end, word, entities.get(word), self._anaphors.get(word))
            for word, (start, end) in spans.items()
        ]

    @property
    def clusters(self) -> list[list[str]]:
        return [[mention.text for mention in entity.mentions] for entity in self.entities]

    @property
    def char_clusters(self) -> list[list[tuple[int, int]]]:
        """Start and end, the end exclusive."""
        return [[(mention.start_char, mention.end_char) for mention in entity.mentions] for entity in self.entities]

    @property
    def word_clusters(self) -> list[list[tuple[int, int]]]:
        """First and last word, inclusive."""
        return [[(mention.first_word, mention.last_word) for mention in entity.mentions] for entity in self.entities]

    def rewrite(
        self,
        min_score: float | None = None,
        pronouns: Mapping[str, str] | None = None,
        protected: Iterable[tuple[int, int]] = (),
        layout: str | None = None,
    ) -> rewriting.Rewriting:
        """The text with names in place of its third-person pronouns, and the edits. In doubt, a pronoun stays.

        Args:
            min_score: The least score of an edit, from 0 to 1. Annotated text has no scores, and counts as sure.
            pronouns: Takes the place of the language's rules. It maps each word to replace to a template, in which
                `{}` stands for the name: `{"hän": "{}", "hänen": "{}n"}`.
            protected: Stretches of `text` that stay as they are, as start and end, the end exclusive.
            layout: "markdown" or "html", if the text is that. Its code, addresses and markup then stay. By default
                it is the layout that the document was read in.
        """
        certainty = rewriting.Certainty(self._scores, self._anaphors, self.links)
        return rewriting.rewrite(
            self._spelled,
            self._mains,
            certainty,
            min_score=min_score,
            templates=pronouns,
            protected=protected,
            layout=layout or self.document.layout,
        )

    def replace_pronouns(self, pronouns: Mapping[str, str] | None = None, min_score: float | None = None) -> str:
        """The text that `rewrite` gives."""
        return self.rewrite(min_score, pronouns).text

    def to_dict(self) -> dict[str, Any]:
        """The document's id, text, words, entities and pronouns as plain data, ready for `json.dumps`."""
        entities = [{"main": asdict(each.main), "mentions": [*map(asdict, each.mentions)]} for each in self.entities]
        found = {"entities": entities, "pronouns": list(map(asdict, self.pronouns))}
        return {"id": self.document.name, "text": self.text, "words": list(self.words), **found}

    def __str__(self) -> str:
        """The text with its mentions in brackets, in colour if standard output is a terminal."""
        from fairseq_coref.api.view import to_ansi

        return to_ansi(self.document)

    def __repr__(self) -> str:
        start = self.text if len(self.text) <= 60 else f"{self.text[:57]}..."
        return f"<Result {start!r}: {len(self._spelled.entities)} entities>"

    def _repr_html_(self) -> str:
        from fairseq_coref.api.view import to_snippet

        return to_snippet(self.document)

    @cached_property
    def _spelled(self) -> Document:
        entities = sorted((each for each in self.document.entities if each.mentions), key=lambda e: min(e.mentions))
        return with_text(self.document).with_entities(entities)

    @cached_property
    def _mains(self) -> list[Mention]:
        return main_mentions(self._spelled, votes=self._votes)

    def _found(self, mention: Mention, entity: int) -> FoundMention:
        start, end = self._spelled.char_span(mention)
        sentence = bisect_right(self.document.sentence_starts, mention.first_word) - 1
        words = mention.first_word, mention.last_word
        speakers, score = self.document.speakers, self._scores.get(mention)
        speaker = speakers[mention.first_word] if speakers and speakers[mention.first_word] != NO_SPEAKER else None
        return FoundMention(self.text[start:end], start, end, *words, sentence, entity, score, speaker)
