"""A document as the integers that the network reads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.pieces import Indices, PieceTokenizer, cut_blocks
from fairseq_coref.documents import Document, Mention

GENRE_SLOTS = 64  # slot 0 stands for an unknown genre; the spare ones serve corpora that are trained on later


@dataclass(frozen=True)
class Example:
    """A block is a segment, or half of one where segments overlap."""

    piece_ids: Indices  # (pieces)
    word_pieces: Indices  # (words) how many pieces each has
    word_sentence: Indices  # (words)
    word_block: Indices  # (words)
    word_speaker: Indices  # (words)
    word_form: Indices  # (words) equal for words that differ only in case
    genre: int
    mentions: Indices  # (mentions, 3) first word, last word and entity, in the order of `marked_mentions`

    @property
    def num_words(self) -> int:
        return len(self.word_pieces)

    @property
    def block_pieces(self) -> Indices:
        return np.bincount(self.word_block, self.word_pieces).astype(np.int64)

    def crop(self, first_block: int, num_blocks: int) -> Example:
        """A run of blocks, with the mentions that lie wholly inside it."""
        start, stop = np.searchsorted(self.word_block, [first_block, first_block + num_blocks])
        inside = (self.mentions[:, 0] >= start) & (self.mentions[:, 1] < stop)
        return Example(
            self.piece_ids[self.word_pieces[:start].sum() : self.word_pieces[:stop].sum()],
            self.word_pieces[start:stop],
            self.word_sentence[start:stop],
            self.word_block[start:stop] - first_block,
            self.word_speaker[start:stop],
            self.word_form[start:stop],
            self.genre,
            self.mentions[inside] - [start, start, 0],
        )


class Featurizer:
    """Turns documents into examples for one model."""

    def __init__(self, tokenizer: PieceTokenizer, cfg: NetworkConfig, genres: Sequence[str]) -> None:
        self.tokenizer = tokenizer
        self.blocks_per_segment = 2 if cfg.overlap_segments else 1
        self._capacity = (cfg.segment_pieces - len(tokenizer.prefix + tokenizer.suffix)) // self.blocks_per_segment
        self._genre_slots: dict[str | None, int] = {genre: slot for slot, genre in enumerate(genres, start=1)}

    def __call__(self, document: Document) -> Example:
        piece_ids, word_pieces = self.tokenizer.split(document.words, self._capacity)
        block_starts = cut_blocks(word_pieces, document.sentence_starts, self._capacity)
        words = np.arange(len(document.words))
        mentions = [(*span, entity) for span, entity, _ in marked_mentions(document)]
        return Example(
            piece_ids,
            word_pieces,
            word_sentence=np.searchsorted(document.sentence_starts, words, side="right") - 1,
            word_block=np.searchsorted(block_starts, words, side="right") - 1,
            word_speaker=_number(document.speakers) if document.speakers else np.zeros_like(words),
            word_form=_number(word.casefold() for word in document.words),
            genre=self._genre_slots.get(document.genre, 0),
            mentions=np.array(mentions, dtype=np.int64).reshape(-1, 3),
        )


def marked_mentions(document: Document) -> list[tuple[tuple[int, int], int, Mention]]:
    """The document's own mentions in text order, each with the span that stands for it and its entity's number.

    A discontinuous mention is stood for by its piece around the head. A span in several entities stays in the first.
    """
    marked: dict[tuple[int, int], tuple[int, Mention]] = {}
    for number, entity in enumerate(document.entities, start=1):
        for mention in entity.mentions:
            head_word = document.head_of(mention) if mention.is_discontinuous else mention.first_word
            span = next((piece for piece in mention.word_ranges if head_word <= piece[1]), mention.word_ranges[-1])
            marked.setdefault(span, (number, mention))
    return [(span, *marked[span]) for span in sorted(marked)]


def _number(values: Iterable[str]) -> Indices:
    numbers: dict[str, int] = {}
    return np.fromiter((numbers.setdefault(value, len(numbers)) for value in values), np.int64)
