"""Chunks: the units of preparation. Each is encoded alone and saved, which gives workers, shards and resuming."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_coref.augment.alignment import align
from fairseq_coref.augment.corpus import Sentence, as_passage, group_documents
from fairseq_coref.augment.passage import Passage
from fairseq_coref.augment.prepared import table_stem
from fairseq_coref.augment.resolution import Resolver, resolve_windows
from fairseq_coref.augment.rows import RowWriter
from fairseq_coref.augment.subwords import Subwords
from fairseq_coref.augment.window import MAX_CONTEXT
from fairseq_coref.output import atomic_path

CHUNK_SENTENCES = 250  # a resolver on a CPU takes some seconds for these
_TABLES = {
    "source": np.int32,
    "target": np.int32,
    "source_text": np.uint8,
    "target_text": np.uint8,
    "position": np.int32,
    "mentions": np.int32,
    "candidates": np.int32,
}
_COUNTS = (
    "sentences",
    "documents",
    "windows_with_clusters",
    "source_pieces",
    "target_pieces",
    "source_unknown",
    "target_unknown",
)


class Chunk(NamedTuple):
    lead_in: list[Sentence]  # the context of the first sentence; it belongs to the chunk before
    sentences: list[Sentence]

    def windows(self, context: int) -> Iterator[Passage]:
        for number, document in enumerate(group_documents(self.lead_in + self.sentences)):
            yield from as_passage(document).windows(context, first_sentence=0 if number else len(self.lead_in))


def cut_into_chunks(sentences: Iterable[Sentence]) -> Iterator[Chunk]:
    """Chunks of equal size, whatever the documents' lengths."""
    stream = iter(sentences)
    before: list[Sentence] = []
    while chunk := list(islice(stream, CHUNK_SENTENCES)):
        yield Chunk(before[len(before) - min(chunk[0].position, MAX_CONTEXT) :], chunk)
        before = chunk


@dataclass(frozen=True)
class ChunkEncoder:
    source_subwords: Subwords
    target_subwords: Subwords
    context: int
    language: str
    resolver: Resolver | None = None

    def save(self, chunk: Chunk, path: Path) -> None:
        rows = self._encode(chunk)
        arrays = {"counts": np.array(self._count(rows))}
        for table, dtype in _TABLES.items():
            arrays[table] = np.fromiter(chain.from_iterable(rows[table]), dtype)
            arrays[f"{table}_sizes"] = np.array([len(row) for row in rows[table]], np.int32)
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def _encode(self, chunk: Chunk) -> dict[str, list[Sequence[int]]]:
        source, target = self.source_subwords, self.target_subwords
        encode_source = lru_cache(2 * MAX_CONTEXT)(source.encode)
        windows = resolve_windows(chunk.windows(self.context), self.resolver, self.language)
        rows: dict[str, list[Sequence[int]]] = {table: [] for table in _TABLES}
        for sentence, window in zip(chunk.sentences, windows, strict=True):
            mentions = align(window, [encode_source(text) for text in window.sentences]) if window.clusters else []
            candidates = [target.encode(text).ids for text in sentence.candidates]
            rows["source"].append([*encode_source(sentence.source).ids, source.eos_id])
            rows["target"].append([*target.encode(sentence.target).ids, target.eos_id])
            rows["source_text"].append(sentence.source.encode())
            rows["target_text"].append(sentence.target.encode())
            rows["position"].append([sentence.position])
            rows["mentions"].append(list(chain.from_iterable(mentions)))
            rows["candidates"].append(
                [len(candidates), *map(len, candidates), *chain(*candidates)] if candidates else []
            )
        return rows

    def _count(self, rows: dict[str, list[Sequence[int]]]) -> list[int]:
        """The values of `_COUNTS`."""
        return [
            len(rows["source"]),
            rows["position"].count([0]),
            sum(map(bool, rows["mentions"])),
            sum(map(len, rows["source"])),
            sum(map(len, rows["target"])),
            sum(row.count(self.source_subwords.unknown_id) for row in rows["source"]),
            sum(row.count(self.target_subwords.unknown_id) for row in rows["target"]),
        ]


def merge_chunks(
    paths: Iterable[Path], folder: Path, split: str, languages: tuple[str, str], vocab_size: int, is_contrastive: bool
) -> dict[str, int]:
    """Write a split's tables, and return its counts."""
    id_type = np.uint16 if vocab_size <= 1 << 16 else np.int32
    tables = {**_TABLES, "source": id_type, "target": id_type}
    if not is_contrastive:
        del tables["candidates"]
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        writers = {
            table: stack.enter_context(closing(RowWriter(table_stem(folder, split, table, languages), dtype)))
            for table, dtype in tables.items()
        }
        for path in paths:
            with np.load(path) as arrays:
                counts.update(dict(zip(_COUNTS, arrays["counts"].tolist(), strict=True)))
                for table, writer in writers.items():
                    writer.extend(arrays[table], arrays[f"{table}_sizes"])
    return dict(counts)
