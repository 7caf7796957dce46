"""The inputs of `prepare`: finding a corpus's files, and checking them before any slow work begins."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fairseq_coref.augment import PreparedFolder
from fairseq_coref.augment.corpus.cluster_files import attach_clusters
from fairseq_coref.augment.corpus.sentences import (
    BOUNDARIES,
    Sentence,
    detect_boundaries,
    read_sentences,
    with_clusters,
)
from fairseq_coref.contrastive.antecedents import window_of
from fairseq_coref.contrastive.line_sets import files_of
from fairseq_coref.contrastive.sets import read_examples
from fairseq_coref.documents.folders import find_file
from fairseq_coref.errors import AnyPath, FormatError, InputError
from fairseq_coref.hashing import file_digest
from fairseq_coref.pretrained.names import identify

log = logging.getLogger(__name__)

_SUSPICIOUS_DOCUMENT_SENTENCES = 150
_BOUNDARY_NOTES = {
    "docids": "from its .docids file",
    "blank": "ended by blank lines",
    "eos": "one a line, with _eos between sentences",
    "groups": "groups of four lines; add :sentences to its name if the lines are unrelated",
    "sentences": "each line alone",
}


class ParallelCorpus:
    """`PREFIX` or `PREFIX:BOUNDARIES`. Any of its files may be gzipped."""

    is_contrastive = False

    def __init__(self, name: AnyPath, languages: tuple[str, str], read_clusters: bool) -> None:
        prefix, _, boundaries = os.fspath(name).rpartition(":")
        if boundaries not in BOUNDARIES:
            prefix, boundaries = os.fspath(name), ""
        self.name = prefix
        self._source, self._target = (self._require(language) for language in languages)
        self._docids = self._require("docids") if boundaries == "docids" else find_file(f"{prefix}.docids")
        cluster_files = (f"{prefix}.clusters.{format}" for format in ("jsonl", "conllu", "conll"))
        self._clusters = find_file(*cluster_files) if read_clusters else None
        self._boundaries = boundaries or ("docids" if self._docids else detect_boundaries(self._source))
        self.files = list(filter(None, [self._source, self._target, self._docids, self._clusters]))
        self.has_clusters = self._clusters is not None
        self.note = _BOUNDARY_NOTES[self._boundaries] + (f"; clusters from {self._clusters}" if self._clusters else "")

    def sentences(self) -> Iterator[Sentence]:
        sentences = self.pairs()
        return attach_clusters(sentences, self._clusters, self._source) if self._clusters else sentences

    def pairs(self) -> Iterator[Sentence]:
        """Without clusters."""
        return read_sentences(self._source, self._target, self._boundaries, self._docids)

    def _require(self, suffix: str) -> Path:
        if path := find_file(f"{self.name}.{suffix}"):
            return path
        hint = "a corpus is named by what comes before the language, as data/train for data/train.en"
        if ":" in Path(self.name).name:
            hint = f"after a colon may come one of {', '.join(BOUNDARIES)}"
        raise InputError(f"{self.name}.{suffix}: no such file, gzipped or not; {hint}")


class ContrastiveCorpus:
    """A contrastive set, each example a document. Context without a known translation gets an empty one."""

    is_contrastive = True
    note = "one for each contrastive example"  # where its documents come from

    def __init__(self, path: AnyPath, read_clusters: bool) -> None:
        self.name, self.files = os.fspath(path), contrastive_files(path)
        self._examples = read_examples(path)
        self.has_clusters = read_clusters and any(example.clusters is not None for example in self._examples)

    def sentences(self) -> Iterator[Sentence]:
        for line, example in enumerate(self._examples, start=1):
            unknown = [""] * (len(example.source_context) - len(example.target_context))
            pairs = zip(example.source_context, [*unknown, *example.target_context], strict=True)
            document = [Sentence(*pair, position, line, is_context=True) for position, pair in enumerate(pairs)]
            document.append(
                Sentence(example.source, example.candidates[0], len(document), line, (), example.candidates)
            )
            yield from with_clusters(document, (self.has_clusters and window_of(example).clusters) or ())


ParallelText = ParallelCorpus | ContrastiveCorpus


def contrastive_files(path: AnyPath) -> list[Path]:
    """The set, and the context files that it keeps beside it."""
    return [Path(path), *Path(path).parent.glob("contrapro.context.*"), *files_of(Path(path))]


class Survey(NamedTuple):
    sentences: int
    text_digest: str
    digest: str  # of everything that is stored


def survey(corpus: ParallelText) -> Survey:
    """Read a corpus to its end, which finds its faults."""
    text, annotation = hashlib.sha256(), hashlib.sha256()
    sentences = documents = empty = 0
    for sentence in corpus.sentences():
        sentences += 1
        documents += sentence.position == 0
        empty += not (sentence.source.strip() and sentence.target.strip())
        text.update(f"{sentence.source}\n{sentence.target}\n".encode())
        annotation.update(repr((sentence.position, sentence.mentions, sentence.candidates)).encode())
    if not sentences:
        raise FormatError(corpus.name, None, "the corpus has no sentences")
    log.info("%s: %s pairs in %s documents (%s)", corpus.name, f"{sentences:,}", f"{documents:,}", corpus.note)
    if corpus.note.startswith(_BOUNDARY_NOTES["blank"]) and sentences > _SUSPICIOUS_DOCUMENT_SENTENCES * documents:
        log.warning(
            "%s: its documents are very long; if the blank lines are strays, add :groups to its name", corpus.name
        )
    if empty and not corpus.is_contrastive:
        log.warning(
            "%s: %s pairs have an empty side; they keep their lines, but are not trained on", corpus.name, empty
        )
    return Survey(sentences, text.hexdigest(), digest(text.hexdigest(), annotation.hexdigest()))


@dataclass(frozen=True)
class Split:
    name: str
    corpora: list[ParallelText]
    surveys: list[Survey]

    def __post_init__(self) -> None:
        if any(corpus.has_clusters for corpus in self.corpora):
            for corpus in (corpus for corpus in self.corpora if not corpus.has_clusters):
                log.warning("%s: has no cluster file, unlike other corpora of %s", corpus.name, self.name)

    @property
    def size(self) -> int:
        return sum(each.sentences for each in self.surveys)

    @property
    def is_contrastive(self) -> bool:
        return self.corpora[0].is_contrastive

    def sentences(self) -> Iterator[Sentence]:
        for corpus in self.corpora:
            yield from corpus.sentences()

    def has_text_of(self, folder: PreparedFolder) -> bool:
        """Whether the folder's split holds these sentences, documents and candidates, and trains on all of them."""
        stored, encode = folder.split(self.name), folder.target_tokenizer.encode
        if (len(stored), stored.is_contrastive) != (self.size, self.is_contrastive):
            return False
        examples = set(stored.example_sentences.tolist())
        return all(
            (*sentence[:3], sentence.is_context)
            == (stored.source_text(row), stored.target_text(row), stored.positions[row], row not in examples)
            and [encode(text).ids for text in sentence.candidates] == [ids.tolist() for ids in stored.candidates(row)]
            for row, sentence in enumerate(self.sentences())
        )


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def model_digest(model: AnyPath) -> str:
    """Of a checkpoint, of the files of an exported or a ready model, or of a name on the hub."""
    path, is_on_hub, _ = identify(model)
    if path.is_dir():
        return digest(*(file_digest(file) for file in sorted(path.iterdir()) if file.is_file()))
    return digest(os.fspath(model)) if is_on_hub else file_digest(path)
