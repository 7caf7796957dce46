"""Raw parallel text to a folder for `--task coref_translation`."""

import contextlib
import json
import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock
from tqdm import tqdm

from fairseq_coref.api._corpora import ContrastiveCorpus, Corpus, ParallelCorpus, Split, digest, file_digest, survey
from fairseq_coref.api._vocabulary import SubwordOptions, settle_subwords
from fairseq_coref.api._workers import ChunkJob, run_chunks
from fairseq_coref.augment import MAX_CONTEXT, PreparedFolder, is_prepared
from fairseq_coref.augment.chunks import CHUNK_SENTENCES, Chunk, ChunkEncoder, cut_into_chunks, merge_chunks
from fairseq_coref.augment.prepared import FORMAT_VERSION, MANIFEST, SIDE_FOLDER, SUBWORDS
from fairseq_coref.errors import InputError
from fairseq_coref.output import atomic_path

__all__ = ["SubwordOptions", "prepare"]

log = logging.getLogger(__name__)

AnyPath = str | os.PathLike[str]
_CHUNKS_FOLDER = ".chunks"
_LOCK = ".lock"


def prepare(
    output: AnyPath,
    source_lang: str,
    target_lang: str,
    splits: Mapping[str, Sequence[AnyPath]],
    *,
    contrastive: Mapping[str, AnyPath] | None = None,
    subwords: SubwordOptions | None = None,
    context: int | None = None,
    resolver: AnyPath | None = None,
    device: str | None = None,
    workers: int = 1,
    num_shards: int = 1,
    shard_id: int = 0,
) -> PreparedFolder | None:
    """Prepare `splits`, each a list of corpora named `PREFIX[:BOUNDARIES]`. Subwords are learned from `train`.

    Calling it again resumes, or adds splits to the folder; `subwords` and `context` default to the folder's own.
    Returns the folder, or `None` while other shards are unfinished.
    """
    output, languages, contrastive = Path(output), (source_lang, target_lang), contrastive or {}
    _check_request(output, languages, [*splits, *contrastive], workers, num_shards, shard_id)
    context = _settle_context(output, context)
    resolver_digest = file_digest(resolver) if resolver else None
    corpora: dict[str, list[Corpus]] = {
        **{name: [ParallelCorpus(each, languages, not resolver) for each in names] for name, names in splits.items()},
        **{name: [ContrastiveCorpus(path, not resolver)] for name, path in contrastive.items()},
    }
    surveyed = {name: Split(name, members, [survey(each) for each in members]) for name, members in corpora.items()}

    output.mkdir(parents=True, exist_ok=True)
    lock = FileLock(output / _LOCK)  # shards learn subwords, and merge, one at a time
    with lock:
        source_subwords, target_subwords = settle_subwords(output, languages, subwords, surveyed.get("train"))
    job = ChunkJob(ChunkEncoder(source_subwords, target_subwords, context, source_lang), resolver, device)
    finished = True
    for split in surveyed.values():
        fingerprint = digest([each.digest for each in split.surveys], context, resolver_digest, CHUNK_SENTENCES)
        build = _SplitBuild(output, languages, split, fingerprint)
        if not build.is_merged():
            build.encode(job, workers, num_shards, shard_id)
        with lock:
            finished &= build.merge(job.encoder, is_resolved=resolver is not None)
    if not finished:
        return None
    with contextlib.suppress(OSError):  # it may be gone, or hold another command's work
        (output / _CHUNKS_FOLDER).rmdir()
    return PreparedFolder(output)


class _SplitBuild:
    """One split's way through chunks to tables. The fingerprint covers all that its content depends on."""

    def __init__(self, output: Path, languages: tuple[str, str], split: Split, fingerprint: str) -> None:
        self._output, self._languages, self._split, self._fingerprint = output, languages, split, fingerprint
        self._folder = output / _CHUNKS_FOLDER / split.name / fingerprint
        self._paths = [self._folder / f"{number}.npz" for number in range(-(-split.size // CHUNK_SENTENCES))]

    def is_merged(self) -> bool:
        return _summaries(self._output).get(self._split.name, {}).get("fingerprint") == self._fingerprint

    def encode(self, job: ChunkJob, workers: int, num_shards: int, shard_id: int) -> None:
        sizes = {
            path: min(CHUNK_SENTENCES, self._split.size - number * CHUNK_SENTENCES)
            for number, path in enumerate(self._paths)
            if number % num_shards == shard_id
        }
        missing = {path for path in sizes if not path.is_file()}
        done = sum(size for path, size in sizes.items() if path not in missing)
        if done:
            log.info("%s: resuming after %s pairs", self._split.name, f"{done:,}")

        def chunks() -> Iterator[tuple[Chunk, Path]]:
            pairs = zip(cut_into_chunks(self._split.sentences()), self._paths, strict=True)
            return ((chunk, path) for chunk, path in pairs if path in missing)

        if missing:
            with tqdm(
                desc=self._split.name, total=sum(sizes.values()), initial=done, unit=" pairs", mininterval=1
            ) as bar:
                for size in run_chunks(job, chunks(), min(workers, len(missing))):
                    bar.update(size)

    def merge(self, encoder: ChunkEncoder, is_resolved: bool) -> bool:
        """Write the tables if all chunks are there, and say whether the split is ready."""
        if self.is_merged():
            return True
        name = self._split.name
        if missing := sum(not path.is_file() for path in self._paths):
            log.info("%s: %s chunks are left to other shards; the last one to end completes the split", name, missing)
            return False
        summaries = _summaries(self._output)
        if summaries.pop(name, None):  # a split is listed only while its tables are whole
            log.info("%s: replacing the split, since its text, clusters or resolver changed", name)
            self._write_manifest(encoder.context, summaries)
        (self._output / SIDE_FOLDER).mkdir(exist_ok=True)
        vocab_size = max(len(encoder.source_subwords), len(encoder.target_subwords))
        summaries[name] = {
            **merge_chunks(self._paths, self._output, name, self._languages, vocab_size, self._split.is_contrastive),
            "has_clusters": is_resolved or any(corpus.has_clusters for corpus in self._split.corpora),
            "is_contrastive": self._split.is_contrastive,
            "fingerprint": self._fingerprint,
        }
        self._write_manifest(encoder.context, summaries)
        shutil.rmtree(self._folder.parent)
        return True

    def _write_manifest(self, context: int, summaries: dict[str, dict[str, Any]]) -> None:
        source_lang, target_lang = self._languages
        manifest = {
            "version": FORMAT_VERSION,
            "source_lang": source_lang,
            "target_lang": target_lang,
            "context": context,
        }
        with atomic_path(self._output / MANIFEST) as scratch:
            scratch.write_text(json.dumps({**manifest, "splits": summaries}, indent=2) + "\n", encoding="utf-8")


def _summaries(output: Path) -> dict[str, dict[str, Any]]:
    return PreparedFolder(output).split_summaries if is_prepared(output) else {}


def _check_request(
    output: Path, languages: tuple[str, str], names: list[str], workers: int, num_shards: int, shard_id: int
) -> None:
    if not names:
        raise InputError("nothing to prepare; give --train, --valid, --test, --split or --contrastive")
    for name in names:
        if not re.fullmatch(r"[\w-]+", name) or names.count(name) > 1:
            raise InputError(f"{name!r}: each split needs its own name, of letters, digits, _ and -")
    if languages[0] == languages[1] or not all(re.fullmatch(r"\w+", language) for language in languages):
        raise InputError("the languages need two different names, of letters, digits and _")
    if workers < 1 or not 0 <= shard_id < num_shards:
        raise InputError("--workers must be at least 1, and --shard-id from 0 to one less than --num-shards")
    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: is a file; name a folder to write")
    is_ours = (output / SUBWORDS).exists() or (output / _LOCK).exists()
    if not is_ours and any(output.glob("dict.*.txt")):
        raise InputError(f"{output}: holds dictionaries that `prepare` did not write; choose another folder")


def _settle_context(output: Path, context: int | None) -> int:
    if context is not None and not 0 <= context <= MAX_CONTEXT:
        raise InputError(f"--context must be from 0 to {MAX_CONTEXT}, not {context}")
    if not is_prepared(output):
        return MAX_CONTEXT if context is None else context
    stored = PreparedFolder(output).context
    if context not in (None, stored):
        raise InputError(f"{output}: was prepared with --context {stored}; choose another folder")
    return stored
