"""Tells benchmarks from corpora: a file by its content, and the files of a folder or an archive by their names."""

import logging
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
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
    options = options or ReadOptions()
    corpora: dict[str, list[Document]] = {}
    benchmarks: list[Benchmark] = []
    winobias_documents: list[Document] = []

    def add_file(path: str) -> None:
        """It is opened once, since it may be a pipe."""
        if path.endswith((".tar", ".tar.gz", ".tgz")) and (documents := list(_winobias_in_archive(path))):
            winobias_documents.extend(documents)
            return
        name, unread = display_name(path), read_blocks(path)
        start = next(unread, "")
        blocks, first_lines = chain([start], unread), start.splitlines()
        if find_header(first_lines, "Pronoun-offset") or find_header(first_lines, "A-coref"):
            benchmarks.append(read_gap([*split_lines(blocks, name)], name))
        elif find_header(first_lines, "sentid") and not detect_format(start):
            benchmarks.append(read_winogender([*split_lines(blocks, name)], name))
        elif find_header(first_lines, "occupation(0)") or find_header(first_lines, "bls_pct_female"):
            raise FormatError(name, None, "is a part of Winogender without its sentences; give all_sentences.tsv")
        elif winobias.BRACKETED_START.match(start) or winobias.BRACKETED_FILE.fullmatch(Path(path).name):
            winobias_documents.extend(winobias.read_bracketed(split_lines(blocks, name), name))
        else:
            corpora[path] = list(read_content(blocks, name, options))

    for path in dict.fromkeys(paths):
        files = [] if options.format else _benchmark_files(Path(path), options) if is_folder(path) else [path]
        for file in files:
            add_file(str(file))
        if not files:
            corpora[path] = list(read_documents(path, options))
    documents = chain(winobias_documents, *filter(winobias.is_winobias, corpora.values()))
    return corpora, [*benchmarks, *winobias.by_split(documents)]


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
