"""The folder that `fairseq-coref prepare` writes. docs/stored-folders.md describes its format."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_coref.augment.alignment import AlignedMention, build_window
from fairseq_coref.augment.corpus.rows import Rows
from fairseq_coref.augment.corpus.selection import CONTEXT
from fairseq_coref.augment.resolution import Resolving
from fairseq_coref.augment.subwords import tokenizer_from_state
from fairseq_coref.augment.subwords.models import Tokenizer
from fairseq_coref.augment.window import SubwordIds, Window
from fairseq_coref.documents import json_values
from fairseq_coref.errors import AnyPath, FormatError, InputError, check_version

FORMAT_VERSION = 1
MANIFEST = "prepared.json"
SUBWORDS = "subwords.json"
SIDE_FOLDER = "side"  # out of the way of fairseq, which guesses languages and splits from file names


def table_stem(folder: Path, split: str, table: str, languages: tuple[str, str]) -> Path:
    """Where a table lies. `source` and `target` are the files that stock fairseq reads."""
    if table in ("source", "target"):
        return folder / f"{split}.{'-'.join(languages)}.{languages[table == 'target']}"
    return folder / SIDE_FOLDER / f"{split}.{table}"


def is_prepared(path: AnyPath) -> bool:
    return (Path(path) / MANIFEST).is_file()


def read_tokenizers(folder: Path) -> tuple[Tokenizer, Tokenizer]:
    """The source's tokenizer and the target's."""
    states = read_json(folder / SUBWORDS, "source", "target")
    return tokenizer_from_state(states["source"]), tokenizer_from_state(states["target"])


class PreparedFolder:
    """Settings, tokenizers and splits."""

    def __init__(self, path: AnyPath) -> None:
        self.path = Path(path).absolute()
        if not is_prepared(path):
            raise InputError(f"{path}: has no {MANIFEST}; `fairseq-coref prepare` must make this folder, and finish")
        check_version(path, read_json(self.path / MANIFEST, "version")["version"], FORMAT_VERSION)
        manifest = read_json(self.path / MANIFEST, "source_lang", "target_lang", "context", "splits")
        self.source_lang: str = manifest["source_lang"]
        self.target_lang: str = manifest["target_lang"]
        self.context: int = manifest["context"]
        self.split_summaries: dict[str, dict[str, Any]] = manifest["splits"]
        self.resolving = Resolving.from_dict(manifest.get("resolving", {}))

    @property
    def vector_dim(self) -> int:
        """The size of the resolver's mention vectors; 0 if none are stored."""
        return max((summary.get("vector_dim", 0) for summary in self.split_summaries.values()), default=0)

    @property
    def resolver(self) -> str | None:
        """The name of the resolver that made the training data's clusters, if one did."""
        return self.split_summaries.get("train", {}).get("resolver")

    def resolver_signature(self, split: str) -> str | None:
        """Of the resolver that made a split's mention vectors, if it has any."""
        return self.split_summaries.get(split, {}).get("resolver_signature")

    @property
    def split_names(self) -> list[str]:
        return list(self.split_summaries)

    @cached_property
    def _tokenizers(self) -> tuple[Tokenizer, Tokenizer]:
        return read_tokenizers(self.path)

    @property
    def source_tokenizer(self) -> Tokenizer:
        return self._tokenizers[0]

    @property
    def target_tokenizer(self) -> Tokenizer:
        return self._tokenizers[1]

    def split(self, name: str) -> "PreparedSplit":
        if name not in self.split_summaries:
            raise InputError(f"{self.path}: has no split {name!r}, only {', '.join(self.split_names)}")
        return PreparedSplit(self, name)


class PreparedSplit:
    """Sentence pairs in document order. Ids come without EOS, but sizes count it, as fairseq's do."""

    def __init__(self, folder: PreparedFolder, name: str) -> None:
        def table(table: str) -> Rows:
            return Rows(table_stem(folder.path, name, table, (folder.source_lang, folder.target_lang)))

        self.context = folder.context
        self.has_clusters: bool = folder.split_summaries[name]["has_clusters"]
        self.is_contrastive: bool = folder.split_summaries[name]["is_contrastive"]
        self._source, self._target = table("source"), table("target")
        self._source_text, self._target_text = table("source_text"), table("target_text")
        self._positions, self._mentions = table("position"), table("mentions")
        self._candidates = table("candidates") if self.is_contrastive else None
        self._roles = table("role") if "picked" in folder.split_summaries[name] else None
        self._vector_dim = folder.split_summaries[name].get("vector_dim", 0)
        self._vectors = table("vectors") if self._vector_dim else None

    def __len__(self) -> int:
        return len(self._source)

    @property
    def source_sizes(self) -> NDArray[np.int32]:
        return self._source.sizes

    @property
    def target_sizes(self) -> NDArray[np.int32]:
        return self._target.sizes

    @property
    def positions(self) -> NDArray[np.int32]:
        """Each sentence's place in its document, from 0."""
        return self._positions.values

    @property
    def example_sentences(self) -> NDArray[np.intp]:
        """The sentences to train on or to score. The others are only context.

        That is all of them, or those that were selected, or in a contrastive split the last of each document.
        """
        if self._candidates is not None:
            return np.flatnonzero(self._candidates.sizes)
        return np.arange(len(self)) if self._roles is None else np.flatnonzero(self._roles.values != CONTEXT)

    def source(self, sentence: int) -> SubwordIds:
        return self._source[sentence][:-1].astype(np.int64)

    def target(self, sentence: int) -> SubwordIds:
        return self._target[sentence][:-1].astype(np.int64)

    def source_text(self, sentence: int) -> str:
        return self._source_text[sentence].tobytes().decode()

    def target_text(self, sentence: int) -> str:
        return self._target_text[sentence].tobytes().decode()

    def window(self, sentence: int) -> Window:
        members = range(sentence - min(int(self.positions[sentence]), self.context), sentence + 1)
        mentions = self._mentions[sentence].reshape(-1, len(AlignedMention._fields)).tolist()
        texts = [self.source_text(member) for member in members] if mentions else []
        vectors = self._vectors[sentence].view(np.float16).reshape(-1, self._vector_dim) if self._vectors else ()
        return build_window([self.source(member) for member in members], texts, mentions, vectors)

    def candidates(self, sentence: int) -> list[SubwordIds]:
        """The translations to choose from, the correct one first."""
        if self._candidates is None or not self._candidates.sizes[sentence]:
            return []
        row = self._candidates[sentence].astype(np.int64)  # their number, their lengths, their ids
        return np.split(row[1 + row[0] :], np.cumsum(row[1 : row[0]]))


def read_json(path: Path, *keys: str) -> dict[str, Any]:
    content = json_values.read_json(path)
    if any(key not in content for key in keys):
        raise FormatError(path, None, "is damaged; prepare the data again")
    return content
