"""Tells benchmarks from corpora: a file by its content, and the files of a folder or an archive by their names."""

import logging
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePosixPath

from fairseq_coref.api.benchmarks import winobias
from fairseq_coref.api.benchmarks.benchmark import Benchmark
from fairseq_coref.api.benchmarks.gap import read_gap
from fairseq_coref.api.benchmarks.rows import find_header
from fairseq_coref.api.benchmarks.winogender import read_winogender
from fairseq_coref.documents import Document, ReadOptions, read_documents
from fairseq_coref.documents.folders import files_to_read
from fairseq_coref.documents.formats.detection import detect_format
from fairseq_coref.documents.lines import decode, display_name, read_blocks, split_lines
from fairseq_coref.documents.reading import is_folder, read_content
from fairseq_coref.errors import FormatError, InputError

log = logging.getLogger(__name__)

_PUBLISHED_NAME = re.compile(
    rf"(?:gap-\w+|all_sentences)\.tsv(?:\.gz)?|winobias\.tar\.gz|{winobias.BRACKETED_FILE.pattern}"
)
_MAX_MEMBER_BYTES = 20 * 2**20


def read_test_sets(
    paths: Iterable[str], options: ReadOptions | None = None
) -> tuple[dict[str, list[Document]], list[Benchmark]]:
    """The corpora by path, and the benchmarks. WinoBias in CoNLL files is both, with the same documents."""
    found = _Found(options or ReadOptions())
    for path in dict.fromkeys(paths):
        found.add(path)
    documents = chain(found.winobias_documents, *filter(winobias.is_winobias, found.corpora.values()))
    return found.corpora, [*found.benchmarks, *winobias.by_split(documents)]


@dataclass
class _Found:
    options: ReadOptions
    corpora: dict[str, list[Document]] = field(default_factory=dict)
    benchmarks: list[Benchmark] = field(default_factory=list)
    winobias_documents: list[Document] = field(default_factory=list)

    def add(self, path: str) -> None:
        if self.options.format is not None:
            self.corpora[path] = list(read_documents(path, self.options))
        elif is_folder(path) and (files := _benchmark_files(Path(path), self.options)):
            for file in files:
                self.add(str(file))
        elif is_folder(path):
            self.corpora[path] = list(read_documents(path, self.options))
        elif path.endswith((".tar", ".tar.gz", ".tgz")) and (documents := list(_winobias_in_archive(path))):
            self.winobias_documents += documents
        else:
            self._add_content(path)

    def _add_content(self, path: str) -> None:
        """The file is opened once, since it may be a pipe."""
        name, unread = display_name(path), read_blocks(path)
        start = next(unread, "")
        blocks, first_lines = chain([start], unread), start.splitlines()
        if find_header(first_lines, "Pronoun-offset") or find_header(first_lines, "A-coref"):
            self.benchmarks.append(read_gap([*split_lines(blocks, name)], name))
        elif find_header(first_lines, "sentid") and not detect_format(start):
            self.benchmarks.append(read_winogender([*split_lines(blocks, name)], name))
        elif find_header(first_lines, "occupation(0)") or find_header(first_lines, "bls_pct_female"):
            raise FormatError(name, None, "is a part of Winogender without its sentences; give all_sentences.tsv")
        elif winobias.BRACKETED_START.match(start) or winobias.BRACKETED_FILE.fullmatch(Path(path).name):
            self.winobias_documents += winobias.read_bracketed(split_lines(blocks, name), name)
        else:
            self.corpora[path] = list(read_content(blocks, name, self.options))


def _benchmark_files(folder: Path, options: ReadOptions) -> list[Path]:
    """There are none in a folder that holds a corpus."""
    named = (file for file in folder.rglob("*") if _PUBLISHED_NAME.fullmatch(file.name))
    files = sorted(file for file in named if not any(part.startswith(".") for part in file.relative_to(folder).parts))
    if not files:
        return []
    try:
        files_to_read(folder, options)
    except InputError:
        log.info("%s: reading %s", folder, ", ".join(str(file.relative_to(folder)) for file in files))
        return files
    return []


def _winobias_in_archive(path: str) -> Iterator[Document]:
    """From its CoNLL files, which the authors score."""
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.isfile() and winobias.CONLL_FILE.fullmatch(PurePosixPath(member.name).name):
                    name = f"{path}/{member.name}"
                    if member.size > _MAX_MEMBER_BYTES:
                        raise FormatError(name, None, f"is larger than {_MAX_MEMBER_BYTES:,} bytes")
                    if file := archive.extractfile(member):
                        yield from read_content(decode([file.read()], name), name, ReadOptions(format="conll"))
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise FormatError(path, None, f"the archive is damaged or cut short ({str(error).splitlines()[0]})") from None
