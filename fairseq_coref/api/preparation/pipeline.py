"""Raw parallel text to a folder for `--task coref_translation`."""

import contextlib
import json
import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock
from tqdm import tqdm

from fairseq_coref.api.preparation.corpora import (
    ContrastiveCorpus,
    ParallelCorpus,
    ParallelText,
    Split,
    digest,
    model_digest,
    survey,
)
from fairseq_coref.api.preparation.vocabulary import SubwordOptions, settle_tokenizers
from fairseq_coref.api.preparation.workers import ChunkJob, run_chunks
from fairseq_coref.augment import MAX_CONTEXT, PreparedFolder, Resolving, is_prepared
from fairseq_coref.augment.corpus.chunks import (
    CHUNK_SENTENCES,
    SELECTION_CHUNK_SENTENCES,
    Chunk,
    ChunkEncoder,
    cut_into_chunks,
    merge_chunks,
)
from fairseq_coref.augment.corpus.prepared import FORMAT_VERSION, MANIFEST, SIDE_FOLDER, SUBWORDS
from fairseq_coref.augment.corpus.selection import Selection, Selector
from fairseq_coref.augment.gender import NounLexicon
from fairseq_coref.augment.linking import LEAST_CHANCE
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.languages import LANGUAGES, language, translator_source
from fairseq_coref.output import refuse_overwriting_inputs, write_lines
from fairseq_coref.pretrained.names import model_files, public_name

log = logging.getLogger(__name__)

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
    resolving: Resolving | None = None,
    selection: Selection | None = None,
    rest_translator: AnyPath | None = None,
    device: str | None = None,
    precision: str | None = None,
    workers: int = 1,
    num_shards: int = 1,
    shard_id: int = 0,
) -> PreparedFolder | None:
    """Prepare `splits`, each a list of corpora named `PREFIX[:BOUNDARIES]`. Subwords are learned from `train`.

    Calling it again resumes, or adds splits to the folder; `subwords`, `context` and `resolving` default to the
    folder's own. `selection` picks sentences of `train`, and `rest_translator` translates those that are trained on
    without being picked. Returns the folder, or `None` while other shards are unfinished.
    """
    output, languages, contrastive = Path(output), (source_lang, target_lang), contrastive or {}
    _check_request(output, languages, [*splits, *contrastive], workers, num_shards, shard_id)
    context = _settle_context(output, context)
    resolving = _settle_resolving(output, resolving, resolver is not None)
    resolver_digest = model_digest(resolver) if resolver else None
    corpora: dict[str, list[ParallelText]] = {
        **{name: [ParallelCorpus(each, languages, not resolver) for each in names] for name, names in splits.items()},
        **{name: [ContrastiveCorpus(path, not resolver)] for name, path in contrastive.items()},
    }
    inputs = [file for members in corpora.values() for corpus in members for file in corpus.files]
    models = [resolver, rest_translator, *([*subwords.models, *subwords.dictionaries] if subwords else ())]
    refuse_overwriting_inputs(_written_files(output, corpora), [*inputs, *model_files(*models)])
    surveyed = {name: Split(name, members, [survey(each) for each in members]) for name, members in corpora.items()}
    selector = _make_selector(selection, rest_translator, surveyed.get("train"), resolver, resolving, languages)
    kept = [] if resolver else [name for name, split in surveyed.items() if _keeps_its_clusters(output, split)]

    output.mkdir(parents=True, exist_ok=True)
    lock = FileLock(output / _LOCK)  # shards learn subwords, and merge, one at a time
    with lock:
        source_tokenizer, target_tokenizer = settle_tokenizers(output, languages, subwords, surveyed.get("train"))
    encoder = ChunkEncoder(source_tokenizer, target_tokenizer, context, source_lang, resolving=resolving)
    job = ChunkJob(encoder, resolver, device, precision, languages=languages)
    finished, origin = True, _describe_resolver(resolver, resolving)
    for split in surveyed.values():
        if split.name in kept:
            log.info("%s: its text is the same, so it keeps its clusters", split.name)
            continue
        is_selected = selector is not None and split.name == "train"
        job.encoder = replace(job.encoder, selector=selector if is_selected else None)
        job.translator_path = rest_translator if is_selected else None
        chunk_size = SELECTION_CHUNK_SENTENCES if is_selected else CHUNK_SENTENCES
        inputs_and_sizes = [each.digest for each in split.surveys], context, resolver_digest, chunk_size
        build, in_fp32 = (
            _SplitBuild(output, languages, split, digest(*inputs_and_sizes, *_unusual_settings(each)), chunk_size)
            for each in (job, replace(job, precision="fp32"))
        )
        if precision is None and in_fp32.is_merged():  # no default would do better
            continue
        if not build.is_merged():
            build.encode(job, workers, num_shards, shard_id)
        with lock:
            finished &= build.merge(job.encoder, origin)
    if not finished:
        return None
    with contextlib.suppress(OSError):  # it may be gone, or hold another command's work
        (output / _CHUNKS_FOLDER).rmdir()
    return PreparedFolder(output)


def _describe_resolver(resolver: AnyPath | None, resolving: Resolving) -> dict[str, str | None]:
    """The entries of a split's summary that name its resolver."""
    if not resolver:
        return {"resolver": None}
    origin: dict[str, str | None] = {"resolver": public_name(os.fspath(resolver))}
    if resolving.vectors:
        from fairseq_coref.api.resolver import Resolver

        origin["resolver_signature"] = Resolver.load(resolver, device="cpu").signature()
    return origin


def _written_files(output: Path, splits: Iterable[str]) -> Iterator[Path]:
    """The existing files that this run may replace."""
    patterns = [MANIFEST, *([] if (output / SUBWORDS).is_file() else ["dict.*.txt"])]
    patterns += [
        f"{place}{name}.*.{kind}" for place in ("", f"{SIDE_FOLDER}/") for name in splits for kind in ("bin", "idx")
    ]
    return (path for pattern in patterns for path in output.glob(pattern))


def _keeps_its_clusters(output: Path, split: Split) -> bool:
    """For a run without a resolver: whether the folder has this split with clusters that the run could not make."""
    stored, given = _summaries(output).get(split.name, {}), [corpus.has_clusters for corpus in split.corpora]
    if not stored.get("has_clusters") or all(given) or (any(given) and not stored.get("resolver")):
        return False
    if any(given) or not split.has_text_of(PreparedFolder(output)):
        raise InputError(
            f"{output}: {split.name!r} has clusters, which replacing it would lose; "
            "give --resolver or cluster files, or choose another folder"
        )
    return True


def _make_selector(
    selection: Selection | None,
    translator: AnyPath | None,
    train: Split | None,
    resolver: AnyPath | None,
    resolving: Resolving,
    languages: tuple[str, str],
) -> Selector | None:
    if translator is not None and not (selection and selection.rest):
        raise InputError("--rest-translator needs --select, and a --rest above 0")
    if selection is None:
        return None
    if train is None or train.is_contrastive:
        raise InputError("--select picks among the sentences of --train, which is not given")
    if resolver is None and not any(corpus.has_clusters for corpus in train.corpora):
        raise InputError("--select needs clusters; give --resolver, or a cluster file beside the corpus")
    source, target = translator_source(languages[0]), language(languages[1])
    if not (source.replaceable or resolving.pronouns):
        raise InputError(f"--select knows no pronouns of the language {languages[0]!r}; list them in --pronouns")
    if not selection.gender:
        return Selector(selection, source, resolving.pronouns)
    if source.it is None or target.agreement is None:
        known = " or ".join(code for code, each in LANGUAGES.items() if each.agreement)
        raise InputError(f"--select-gender knows only en to {known}, not {' to '.join(languages)}")
    lexicon = NounLexicon((each[:2] for each in train.sentences()), target.agreement)
    return Selector(selection, source, resolving.pronouns, lexicon)


def _unusual_settings(job: ChunkJob) -> Iterator[object]:
    """The settings that differ from their defaults, so that a fingerprint outlasts a release that adds one."""
    if job.encoder.resolving != Resolving():
        yield job.encoder.resolving.to_dict()
    if job.encoder.resolving.pronouns and job.resolver_path:
        yield LEAST_CHANCE
    if job.encoder.selector:
        options = asdict(job.encoder.selector.options)
        if not options["every_pronoun"]:
            del options["every_pronoun"]
        yield options, job.translator_path and model_digest(job.translator_path)
    precision = job.precision or ("the resolver's own" if job.resolver_path else "fp32")
    if precision != "fp32" and (job.resolver_path or job.translator_path):
        yield precision


class _SplitBuild:
    """Encodes a split in chunks, and merges them into tables. The fingerprint is a digest of inputs and settings."""

    def __init__(
        self, output: Path, languages: tuple[str, str], split: Split, fingerprint: str, chunk_size: int
    ) -> None:
        self._output, self._languages, self._split, self._fingerprint = output, languages, split, fingerprint
        self._folder = output / _CHUNKS_FOLDER / split.name / fingerprint
        self._chunk_size = chunk_size
        self._paths = [self._folder / f"{number}.npz" for number in range(-(-split.size // chunk_size))]

    def is_merged(self) -> bool:
        return _summaries(self._output).get(self._split.name, {}).get("fingerprint") == self._fingerprint

    def encode(self, job: ChunkJob, workers: int, num_shards: int, shard_id: int) -> None:
        sizes = {
            path: min(self._chunk_size, self._split.size - number * self._chunk_size)
            for number, path in enumerate(self._paths)
            if number % num_shards == shard_id
        }
        missing = {path for path in sizes if not path.is_file()}
        done = sum(size for path, size in sizes.items() if path not in missing)
        if done:
            log.info("%s: resuming after %s pairs", self._split.name, f"{done:,}")

        def chunks() -> Iterator[tuple[Chunk, Path]]:
            pairs = zip(cut_into_chunks(self._split.sentences(), self._chunk_size), self._paths, strict=True)
            return ((chunk, path) for chunk, path in pairs if path in missing)

        if missing:
            with tqdm(
                desc=self._split.name, total=sum(sizes.values()), initial=done, unit=" pairs", mininterval=1
            ) as bar:
                for size in run_chunks(job, chunks(), min(workers, len(missing))):
                    bar.update(size)

    def merge(self, encoder: ChunkEncoder, origin: Mapping[str, str | None]) -> bool:
        """Write the tables if all chunks are there, and say whether the split is ready."""
        if self.is_merged():
            return True
        name = self._split.name
        if missing := sum(not path.is_file() for path in self._paths):
            log.info("%s: %s chunks are left to other shards; the last one to end completes the split", name, missing)
            return False
        summaries = _summaries(self._output)
        if summaries.pop(name, None):  # a split is listed only while its tables are whole
            log.info("%s: replacing the split, since its text, clusters, models or settings changed", name)
            self._write_manifest(encoder, summaries)
        (self._output / SIDE_FOLDER).mkdir(exist_ok=True)
        summaries[name] = {
            **merge_chunks(self._paths, self._output, name, self._languages, encoder, self._split.is_contrastive),
            "has_clusters": bool(origin["resolver"]) or any(corpus.has_clusters for corpus in self._split.corpora),
            **origin,
            "is_contrastive": self._split.is_contrastive,
            "fingerprint": self._fingerprint,
        }
        self._write_manifest(encoder, summaries)
        shutil.rmtree(self._folder.parent)
        if summaries[name].get("picked") == 0:
            log.warning("%s: no sentence was picked; no pronoun has an antecedent of the kind that was asked for", name)
        return True

    def _write_manifest(self, encoder: ChunkEncoder, summaries: dict[str, dict[str, Any]]) -> None:
        source_lang, target_lang = self._languages
        manifest = {
            "version": FORMAT_VERSION,
            "source_lang": source_lang,
            "target_lang": target_lang,
            "context": encoder.context,
            "resolving": encoder.resolving.to_dict(),
        }
        write_lines(self._output / MANIFEST, [json.dumps({**manifest, "splits": summaries}, indent=2)])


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


def _settle_resolving(output: Path, resolving: Resolving | None, has_resolver: bool) -> Resolving:
    stored = PreparedFolder(output).resolving if is_prepared(output) else None
    if stored and resolving and stored != resolving:
        raise InputError(f"{output}: was prepared with other --pronouns or --mention-vectors; choose another folder")
    resolving = stored or resolving or Resolving()
    if resolving.vectors and not has_resolver:
        raise InputError(f"{output}: the folder's mention vectors need a --resolver for every split")
    return resolving
