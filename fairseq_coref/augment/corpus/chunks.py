"""A corpus is prepared in chunks. Each is encoded and saved alone, so that work can be shared and resumed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_coref.augment.alignment import AlignedMention, align, aligned_vectors
from fairseq_coref.augment.corpus.prepared import table_stem
from fairseq_coref.augment.corpus.rows import RowWriter
from fairseq_coref.augment.corpus.selection import CONTEXT, PICKED, REST, Selector
from fairseq_coref.augment.corpus.sentences import Sentence, as_passage, group_documents
from fairseq_coref.augment.passage import Passage
from fairseq_coref.augment.resolution import PLAINLY, Resolver, Resolving, resolve_windows
from fairseq_coref.augment.subwords.models import Tokenizer
from fairseq_coref.augment.window import MAX_CONTEXT
from fairseq_coref.output import atomic_path

CHUNK_SENTENCES = 250  # a resolver on a CPU takes some seconds for these
SELECTION_CHUNK_SENTENCES = 5000  # few of them reach the resolver or the translator, whose batches should be full
_TABLES = {
    "source": np.int32,
    "target": np.int32,
    "source_text": np.uint8,
    "target_text": np.uint8,
    "position": np.int32,
    "mentions": np.int32,
    "candidates": np.int32,
    "vectors": np.uint16,  # the bits of float16
    "role": np.uint8,
}


class Chunk(NamedTuple):
    lead_in: list[Sentence]  # the context of the first sentence; it belongs to the chunk before
    sentences: list[Sentence]

    def windows(self, context: int) -> Iterator[Passage]:
        for number, document in enumerate(group_documents(self.lead_in + self.sentences)):
            yield from as_passage(document).windows(context, first_sentence=0 if number else len(self.lead_in))


def cut_into_chunks(sentences: Iterable[Sentence], size: int | None = None) -> Iterator[Chunk]:
    """Chunks of equal size, whatever the documents' lengths."""
    stream = iter(sentences)
    before: list[Sentence] = []
    while chunk := list(islice(stream, size or CHUNK_SENTENCES)):
        yield Chunk(before[len(before) - min(chunk[0].position, MAX_CONTEXT) :], chunk)
        before = chunk


@dataclass(frozen=True)
class ChunkEncoder:
    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer
    context: int
    language: str
    resolver: Resolver | None = None
    resolving: Resolving = PLAINLY
    selector: Selector | None = None
    translate: Callable[[list[str]], list[str]] | None = None  # new targets for the unpicked training sentences

    def save(self, chunk: Chunk, path: Path) -> None:
        rows = self._encode(chunk)
        arrays = {}
        for table, dtype in _TABLES.items():
            arrays[table] = np.fromiter(chain.from_iterable(rows[table]), dtype)
            arrays[f"{table}_sizes"] = np.array([len(row) for row in rows[table]], np.int32)
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def _encode(self, chunk: Chunk) -> dict[str, list[Sequence[int]]]:
        source, target = self.source_tokenizer, self.target_tokenizer
        encode_source = lru_cache(2 * MAX_CONTEXT)(source.encode)
        windows = self._windows(chunk)
        roles = self._roles(chunk, windows)
        rows: dict[str, list[Sequence[int]]] = {table: [] for table in _TABLES}
        for sentence, window, role in zip(self._retranslated(chunk.sentences, roles), windows, roles, strict=True):
            is_read = window.clusters and role != CONTEXT
            mentions = align(window, [encode_source(text) for text in window.sentences]) if is_read else []
            candidates = [target.encode(text).ids for text in sentence.candidates]
            rows["source"].append([*encode_source(sentence.source).ids, source.eos_id])
            rows["target"].append([*target.encode(sentence.target).ids, target.eos_id])
            rows["source_text"].append(sentence.source.encode())
            rows["target_text"].append(sentence.target.encode())
            rows["position"].append([sentence.position])
            rows["mentions"].append(list(chain.from_iterable(mentions)))
            rows["vectors"].append(np.array(aligned_vectors(window, mentions), "<f2").view("<u2").ravel().tolist())
            rows["role"].append([role])
            rows["candidates"].append(
                [len(candidates), *map(len, candidates), *chain(*candidates)] if candidates else []
            )
        return rows

    def _windows(self, chunk: Chunk) -> list[Passage]:
        """Every sentence's window. Those that can only serve as context are not resolved."""
        windows = list(chunk.windows(self.context))
        wanted = [number for number, sentence in enumerate(chunk.sentences) if self._may_be_example(sentence)]
        resolved = resolve_windows([windows[n] for n in wanted], self.resolver, self.language, self.resolving)
        for number, window in zip(wanted, resolved, strict=True):
            windows[number] = window
        return windows

    def _may_be_example(self, sentence: Sentence) -> bool:
        if self.selector is None:
            return not sentence.is_context
        return self.selector.may_be_picked(sentence) or self.selector.may_be_rest(sentence)

    def _roles(self, chunk: Chunk, windows: list[Passage]) -> list[int]:
        if self.selector is None:
            return [CONTEXT if sentence.is_context else PICKED for sentence in chunk.sentences]
        targets = [sentence.target for sentence in chunk.lead_in + chunk.sentences]
        return [
            self.selector.role(sentence, window, targets[stop - len(window.sentences) : stop])
            for stop, (sentence, window) in enumerate(
                zip(chunk.sentences, windows, strict=True), len(chunk.lead_in) + 1
            )
        ]

    def _retranslated(self, sentences: list[Sentence], roles: list[int]) -> list[Sentence]:
        if self.translate is None:
            return sentences
        pairs = list(zip(sentences, roles, strict=True))
        translations = iter(self.translate([sentence.source for sentence, role in pairs if role == REST]))
        return [
            each._replace(target=next(translations) or each.target) if role == REST else each for each, role in pairs
        ]


def merge_chunks(
    paths: Iterable[Path],
    folder: Path,
    split: str,
    languages: tuple[str, str],
    encoder: ChunkEncoder,
    is_contrastive: bool,
) -> dict[str, int]:
    """Write a split's tables, and return its counts."""
    id_type = np.uint16 if max(len(encoder.source_tokenizer), len(encoder.target_tokenizer)) <= 1 << 16 else np.int32
    is_kept = {"candidates": is_contrastive, "vectors": encoder.resolving.vectors, "role": bool(encoder.selector)}
    tables = {**_TABLES, "source": id_type, "target": id_type}
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        writers = {
            table: stack.enter_context(closing(RowWriter(table_stem(folder, split, table, languages), dtype)))
            for table, dtype in tables.items()
            if is_kept.get(table, True)
        }
        for path in paths:
            with np.load(path) as arrays:
                counts.update(
                    sentences=len(arrays["position"]),
                    documents=arrays["position"].tolist().count(0),
                    windows_with_clusters=int(np.count_nonzero(arrays["mentions_sizes"])),
                    source_pieces=len(arrays["source"]),
                    target_pieces=len(arrays["target"]),
                    source_unknown=arrays["source"].tolist().count(encoder.source_tokenizer.unknown_id),
                    target_unknown=arrays["target"].tolist().count(encoder.target_tokenizer.unknown_id),
                )
                for table, writer in writers.items():
                    writer.extend(arrays[table], arrays[f"{table}_sizes"])
                if encoder.selector:
                    roles = arrays["role"].tolist()
                    counts.update(picked=roles.count(PICKED), rest=roles.count(REST))
                if encoder.resolving.vectors and (mentions := len(arrays["mentions"]) // len(AlignedMention._fields)):
                    counts["vector_dim"] = len(arrays["vectors"]) // mentions
    return dict(counts)
