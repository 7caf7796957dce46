"""What a resolver found in one text, in the terms of that text. Needs no torch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

from fairseq_coref.api import rewriting
from fairseq_coref.api.found import FoundEntity, FoundMention, FoundPronoun, Locator
from fairseq_coref.api.inputs import with_text
from fairseq_coref.api.main_mentions import main_mentions
from fairseq_coref.api.pronouns import language_of, pronoun_words
from fairseq_coref.documents import Document, Mention


class Chain(NamedTuple):
    """An entity in the words of `Result.document`."""

    mentions: list[Mention]  # in text order, each once
    main: Mention


class Result:
    """A text with its entities. A resolver makes these; `Result(document)` gives the same view of annotated text.

    Where the input was words, `text` is those words joined by spaces. Only `document` counts added zeros as words.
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
        self._given_mains = frozenset(mains or ())
        self._scores, self._anaphors = scores or {}, anaphors or {}
        self.links = links or {}  # internal: each mention's probabilities of earlier ones in its entity

    @property
    def text(self) -> str:
        return self._spelled.text or ""

    @cached_property
    def words(self) -> list[str]:
        added = self.document.added_words
        return [word for index, word in enumerate(self.document.words) if index not in added]

    @cached_property
    def entities(self) -> list[FoundEntity]:
        """In the order of their first mentions."""
        entities = []
        for number, (mentions, main) in enumerate(self.chains):
            found = {mention: self._locator.found(mention, number, self._scores.get(mention)) for mention in mentions}
            entities.append(FoundEntity(tuple(found.values()), found[main]))
        return entities

    @cached_property
    def chains(self) -> list[Chain]:
        """Internal: `entities` as the document has them. Main mentions are chosen only where none was given."""
        document = self._spelled
        given = [next(filter(self._given_mains.__contains__, each.mentions), None) for each in document.entities]
        lacking = [entity for entity, main in zip(document.entities, given, strict=True) if main is None]
        chosen = iter(main_mentions(document.with_entities(lacking), language_of(document)) if lacking else ())
        return [
            Chain(sorted(set(entity.mentions)), main or next(chosen))
            for entity, main in zip(document.entities, given, strict=True)
        ]

    @property
    def mentions(self) -> list[FoundMention]:
        """Those of all entities in text order; one that holds another comes before it."""
        placed = [
            ((mention.first_word, -mention.last_word), found)
            for chain, entity in zip(self.chains, self.entities, strict=True)
            for mention, found in zip(chain.mentions, entity.mentions, strict=True)
        ]
        return [found for _, found in sorted(placed, key=lambda pair: pair[0])]

    @property
    def pronouns(self) -> list[FoundPronoun]:
        """The personal pronouns in text order, those that refer to nothing too."""
        entities = {mention: number for number, chain in enumerate(self.chains) for mention in chain.mentions}
        pronouns = []
        for word in pronoun_words(self._spelled):
            if word not in self.document.empty_words:
                start, end = self._spelled.char_span(mention := Mention.span(word, word))
                about = self._locator.given_before[word], entities.get(mention), self._anaphors.get(word)
                pronouns.append(FoundPronoun(self.text[start:end], start, end, *about))
        return pronouns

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
            [chain.main for chain in self.chains],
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
        found = {"entities": [each.to_dict() for each in self.entities], "pronouns": list(map(asdict, self.pronouns))}
        return {"id": self.document.name, "text": self.text, "words": list(self.words), **found}

    def with_document(self, document: Document) -> Result:
        """Internal: the same scores and main mentions, for a document whose words have the same indices."""
        return Result(document, self._scores, self._anaphors, self._given_mains, self.links)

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
    def _locator(self) -> Locator:
        return Locator(self._spelled)
