"""Contextual layers from an HDF5 file, laid out as for Lee et al.'s ELMo cache.

A group for each document, named by its `doc_key` with ":" for "/", holds a dataset (words, dim, layers) for each
sentence, named by its number from 0.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_coref.coref.examples import Example
from fairseq_coref.coref.recurrent.lexicon import Vectors
from fairseq_coref.documents import Document, comparable_name
from fairseq_coref.errors import FormatError


def layer_shape(path: str) -> tuple[int, int]:
    """The size and the number of the layers, as the first sentence has them."""
    with _opened(path) as file:
        sentence = next((group["0"] for group in file.values() if hasattr(group, "keys") and "0" in group), None)
        if len(getattr(sentence, "shape", ())) != 3:
            raise FormatError(path, None, "expected DOCUMENT/0 to be a dataset of (words, dim, layers)")
        return sentence.shape[1:]  # type: ignore[union-attr]


def check_document(path: str, document: Document, shape: tuple[int, int]) -> None:
    """Refuse a document that the cache lacks, or has with other words, before any work is done on it."""
    with _opened(path) as file:
        group = _group(file, path, document.name)
        for number, (start, stop) in enumerate(document.sentence_ranges):
            found, expected = getattr(group.get(str(number)), "shape", "nothing"), (stop - start, *shape)
            if found != expected:
                raise FormatError(
                    path, None, f"{group.name}/{number}: expected the shape {expected}, but found {found}"
                )


def read_layers(path: str, example: Example) -> Vectors:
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
