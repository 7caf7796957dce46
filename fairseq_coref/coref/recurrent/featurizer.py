"""What the recurrent models read of a document: rows of word vectors, characters, and any cached layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.examples import Example, Featurizer
from fairseq_coref.coref.recurrent import cache
from fairseq_coref.coref.recurrent.lexicon import Lexicon
from fairseq_coref.coref.subwords import Indices
from fairseq_coref.coref.transformer import EncoderFiles
from fairseq_coref.documents import Document

WORD_BYTES = 24  # characters are read as UTF-8, so any script works; a longer word keeps its two ends


class WordFeaturizer(Featurizer):
    def __init__(self, files: EncoderFiles | None, cfg: NetworkConfig, genres: Sequence[str], lexicon: Lexicon) -> None:
        super().__init__(files, cfg, genres)
        self._rows = [{word: row for row, word in enumerate(t.words.split("\n"), start=1)} for t in lexicon.tables]
        self._cache: str = getattr(cfg, "layer_cache", "")
        self._cached_shape = (lexicon.cached_dim, lexicon.cached_layers) if lexicon.cached_layers else None

    def __call__(self, document: Document) -> Example:
        example, words = super().__call__(document), document.words
        if self._cached_shape and words:
            cache.check_document(self._cache, document, self._cached_shape)
        rows = [[table.get(word) or table.get(word.lower(), 0) for table in self._rows] for word in words]
        characters = np.frombuffer(b"".join(map(_padded_bytes, words)), dtype=np.uint8)
        inputs: dict[str, Any] = {
            "vector_rows": np.array(rows, dtype=np.int64).reshape(len(words), len(self._rows)),
            "characters": characters.reshape(len(words), WORD_BYTES),
            "sentence_word": np.arange(len(words)) - np.array(document.sentence_starts, int)[example.word_sentence],
        }
        return replace(example, word_inputs=inputs)

    def batch_inputs(self, examples: Sequence[Example]) -> dict[str, Any]:
        inputs = super().batch_inputs(examples)
        inputs["step_word"], inputs["step_sentences"] = _pack(examples)
        if self._cached_shape:
            inputs["layers"] = np.concatenate([cache.read_layers(self._cache, example) for example in examples])
        return inputs


def _padded_bytes(word: str) -> bytes:
    data, half = word.encode(errors="replace"), WORD_BYTES // 2
    return data[:half] + data[-half:] if len(data) > WORD_BYTES else data.ljust(WORD_BYTES, b"\0")


def _pack(examples: Sequence[Example]) -> tuple[Indices, list[int]]:
    """The words in the order of the LSTM's steps, longest sentence first, and how many sentences each step has.

    A sentence that is too long for a segment is read in parts.
    """
    is_start = np.concatenate([np.diff(each.word_sentence + each.word_block, prepend=-1) > 0 for each in examples])
    sentence, starts = is_start.cumsum() - 1, np.flatnonzero(is_start)
    step = np.arange(len(sentence)) - starts[sentence]
    return np.lexsort((sentence, -np.bincount(sentence)[sentence], step)), np.bincount(step).tolist()
