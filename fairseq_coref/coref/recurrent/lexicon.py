"""Fixed word vectors: reading their text files, and what a checkpoint keeps of them besides the numbers."""

from __future__ import annotations

import logging
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_coref.documents import read_lines
from fairseq_coref.errors import FormatError

log = logging.getLogger(__name__)

MAX_VECTOR_DIM = 8192

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class WordTable:
    """The words of one file of vectors. Row 0 of its matrix is for unknown words."""

    words: str  # one to a line
    dim: int
    for_lstm: bool
    for_head: bool

    @property
    def num_rows(self) -> int:
        return self.words.count("\n") + 2


@dataclass(frozen=True)
class Lexicon:
    tables: list[WordTable]
    cached_dim: int = 0  # of the contextual layers, if they come from a cache
    cached_layers: int = 0

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Lexicon:
        return cls([WordTable(**table) for table in state["tables"]], state["cached_dim"], state["cached_layers"])


def read_vectors(path: str, max_words: int) -> tuple[list[str], Vectors]:
    """The first `max_words` words of a GloVe, word2vec or fastText text file, and their vectors at length 1."""
    rows = _split_lines(path)
    first = next(rows, None)
    if first is None:
        raise FormatError(path, None, "has no word vectors")
    has_header = len(first[1]) == 2 and all(map(str.isdecimal, first[1]))
    promised, dim = map(int, first[1]) if has_header else (None, len(first[1]) - 1)
    if not 1 <= dim <= MAX_VECTOR_DIM:
        raise FormatError(path, first[0], f"expected a word and 1 to {MAX_VECTOR_DIM} numbers, but found {dim} numbers")

    vectors: dict[str, Vectors] = {}
    count = 0
    for number, parts in rows if has_header else chain([first], rows):
        if len(vectors) == max_words:
            log.warning("%s: keeping its first %d words; --max-vectors keeps more", path, max_words)
            promised = None
            break
        word, vector = _parse(path, number, parts, dim)
        vectors.setdefault(word, vector)
        count += 1
    if not vectors or promised not in (None, count):
        raise FormatError(path, first[0], f"promises {promised} vectors, but the file has {count}")
    if len(vectors) < count:
        log.warning("%s: %d words are repeated, and keep their first vector", path, count - len(vectors))
    matrix = np.stack(list(vectors.values()))
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1e-12)
    return list(vectors), matrix


def _split_lines(path: str) -> Iterator[tuple[int, list[str]]]:
    """Only plain spaces and tabs part the fields: fastText's words may hold other white space."""
    for number, line in enumerate(read_lines(path), start=1):
        if parts := list(filter(None, line.replace("\t", " ").split(" "))):
            yield number, parts


def _parse(path: str, number: int, parts: list[str], dim: int) -> tuple[str, Vectors]:
    """Some of GloVe's words hold spaces, as ". . ." does."""
    words = parts[:-dim]
    if not words or (len(words) > 1 and _is_number(words[-1])):
        raise FormatError(path, number, f"expected a word and {dim} numbers, but found {len(parts) - 1} after it")
    try:
        with np.errstate(over="ignore"):
            vector = np.array(parts[-dim:], dtype=np.float32)
    except ValueError:
        faulty = next(part for part in parts[-dim:] if not _is_number(part))
        raise FormatError(path, number, f"expected a word and {dim} numbers, but {faulty[:40]!r} is none") from None
    if not np.isfinite(vector).all():
        raise FormatError(path, number, "the vector has a value that is not finite")
    return unicodedata.normalize("NFC", " ".join(words)), vector


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
