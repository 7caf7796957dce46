"""What the recurrent models read of a document: rows of word vectors, characters, and any cached layers.

Those lie in an HDF5 file, as in Lee et al.'s ELMo cache: a group for each document, named by its `doc_key` with ":" for
"/", holds a dataset (words, dim, layers) for each sentence, named by its number from 0.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.examples import Example, Featurizer
from fairseq_coref.coref.recurrent.lexicon import Lexicon, Vectors
from fairseq_coref.coref.subwords import Indices
from fairseq_coref.coref.transformer import EncoderFiles
from fairseq_coref.documents import Document, comparable_name
from fairseq_coref.errors import FormatError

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
            _check_document(self._cache, document, self._cached_shape)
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
            inputs["layers"] = np.concatenate([_read_layers(self._cache, example) for example in examples])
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


def layer_shape(path: str) -> tuple[int, int]:
    """The size and the number of the layers, as the first sentence has them."""
    with _opened(path) as file:
        sentence = next((group["0"] for group in file.values() if hasattr(group, "keys") and "0" in group), None)
        if len(getattr(sentence, "shape", ())) != 3:
            raise FormatError(path, None, "expected DOCUMENT/0 to be a dataset of (words, dim, layers)")
        return sentence.shape[1:]  # type: ignore[union-attr]


def _check_document(path: str, document: Document, shape: tuple[int, int]) -> None:
    """Refuse a document that the cache lacks, or has with other words, before any work is done on it."""
    with _opened(path) as file:
        group = _group(file, path, document.name)
        for number, (start, stop) in enumerate(document.sentence_ranges):
            found, expected = getattr(group.get(str(number)), "shape", "nothing"), (stop - start, *shape)
            if found != expected:
                raise FormatError(
                    path, None, f"{group.name}/{number}: expected the shape {expected}, but found {found}"
                )


def _read_layers(path: str, example: Example) -> Vectors:
    """(words, dim, layers) of an example, which may begin and end inside a sentence."""
    with _opened(path) as file:
        group = _group(file, path, example.name)
        numbers = range(example.word_sentence[0], example.word_sentence[-1] + 1)
        layers = np.concatenate([group[str(number)][()] for number in numbers], dtype=np.float32)
    return layers[example.word_inputs["sentence_word"][0] :][: example.num_words]


def _group(file: Any, path: str, name: str) -> Any:
    for key in (name.replace("/", ":"), comparable_name(name).replace("/", ":")):
        if key and hasattr(file.get(key), "keys"):
            return file[key]
    raise FormatError(path, None, f"has no layers for the document {key}; give a --layer-cache that does")


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    """Opened for each use, since a handle survives neither forking nor pickling."""
    import h5py  # slow to import, and few models have such a cache

    if not Path(path).is_file():
        raise FormatError(path, None, "no such file; name the cache of contextual layers with --layer-cache")
    try:
        with h5py.File(path, "r") as file:
            yield file
    except OSError as error:
        raise FormatError(path, None, f"not an HDF5 file, or a damaged one ({error})") from error
