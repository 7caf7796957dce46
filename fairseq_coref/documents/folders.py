"""Finds the corpus files in a folder."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from fairseq_coref.documents.builder import ReadOptions
from fairseq_coref.documents.formats.brat.reader import text_file_of
from fairseq_coref.documents.formats.detection import (
    CORPUS_FORMATS,
    FORMATS,
    PAGE_SUFFIXES,
    TOOL_FORMATS,
    detect_format,
    format_from_name,
    has_json_words,
    is_named_as_text,
)
from fairseq_coref.documents.formats.foreign import refusal, tool_of_file
from fairseq_coref.documents.formats.webanno.projects import Selection, select_versions
from fairseq_coref.documents.lines import read_blocks
from fairseq_coref.errors import AnyPath, FormatError, InputError

log = logging.getLogger(__name__)

_SYNONYMS = {"valid": ("dev", "development", "devel", "validation", "val"), "dev": ("development", "devel")}
_NEVER_CORPORA = ("_skel", ".md", ".py", ".sh")  # OntoNotes' skeletons have every column but the words
_PAPERWORK = re.compile(r"(?:readme|licen[cs]e|copying|notice|changelog|citation)s?\b", re.IGNORECASE)
_LISTED_FILES = 8


def find_split(folder: AnyPath, name: str, accept_raw_text: bool = False) -> Path:
    """The file or subfolder that holds a split.

    `name` is its whole name, or that without suffixes, or a part between dots, dashes or underscores. `valid` also
    finds `dev`.
    """

    def holds(path: Path) -> bool:
        files = files_under(path) if accept_raw_text and path.is_dir() else [path] * accept_raw_text
        return any(is_named_as_text(file.name) for file in files) or _holds_corpus(path)

    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{folder}: {'is not a' if root.exists() else 'no such'} folder; give the corpus's folder")
    if name and ((exact := root / name).is_file() or (exact.is_dir() and holds(exact))):
        return exact
    entries = [each for each in sorted(root.iterdir()) if not each.name.startswith(".")]
    for pattern in [r"^{}\.", r"(?:^|[._-]){}(?:\.|$)", r"(?:^|[._-]){}(?:[._-]|$)"]:
        for spelling in [name, *_SYNONYMS.get(name, ())]:
            fits = re.compile(pattern.format(re.escape(spelling))).search
            found = [each for each in entries if fits(each.name) and holds(each)]
            if len(found) > 1:  # a tool's files may be the sources of the corpus
                found = [each for each in found if _holds_corpus(each, CORPUS_FORMATS)] or found
            if len(found) > 1:
                raise InputError(f"{folder}: the split {name!r} fits several files; name one of {_listed(found, root)}")
            if found:
                return found[0]
    corpora = [each for each in entries if holds(each)]
    present = f"it has {_listed(corpora, root)}" if corpora else "it has no corpus files"
    raise InputError(f"{folder}: no file or subfolder for the split {name!r}; {present}")


def find_file(*paths: AnyPath) -> Path | None:
    """The first of these that exists, gzipped or not."""
    return next(filter(Path.is_file, (Path(f"{path}{packing}") for path in paths for packing in ("", ".gz"))), None)


def files_to_read(folder: Path, options: ReadOptions) -> list[Path]:
    """The corpus files under a folder, and its texts if raw text will do, in order of name."""
    versions, files, _ = _without_spare_versions(folder, options)
    formats = {} if options.format == "text" else {file: _format_of(file) for file in files}
    takes_text = options.format == "text" or (options.accept_raw_text and not options.format)
    texts = {file for file in files if takes_text and is_named_as_text(file.name)}
    stems = {file.with_suffix("") for file in texts}
    is_asked_for = TOOL_FORMATS.keys() & {options.format}
    corpora = {file for file, format in formats.items() if format in (is_asked_for or CORPUS_FORMATS)}
    # Beside a corpus, a tool's files may be its sources. Beside a text, they are its annotation.
    others = [] if options.format else [file for file in files if file not in corpora]
    for file in [file for file in others if not corpora or file.with_suffix("") in stems]:
        if formats[file]:
            corpora.add(file)
            texts -= {file.with_suffix(".txt"), *with_texts([file])}
        elif tool := tool_of_file(file.name.lower().removesuffix(".gz"), _start_of(file)):
            raise FormatError(file, None, refusal(tool))
    chosen = sorted({*versions, *corpora, *(file for file in texts if not (corpora and _is_about_a_corpus(file)))})
    if not chosen:
        raise InputError(f"{folder}: holds no corpus files{' and no .txt, .md or .html files' if takes_text else ''}")
    # OntoNotes has most documents twice, with gold and with automatic parses.
    twins = {
        file.with_name(file.name.replace("gold_conll", "auto_conll")) for file in chosen if "gold_conll" in file.name
    }
    return [file for file in chosen if file not in twins]


def with_texts(files: Iterable[AnyPath]) -> Iterator[AnyPath]:
    """All that is read for these files: brat keeps a document's text apart."""
    for file in files:
        yield file
        if _is_brat(Path(file)) and (text := text_file_of(Path(file))).is_file():
            yield text


def warn_of_other_files(folder: Path, chosen: list[Path], options: ReadOptions) -> None:
    _, files, doubts = _without_spare_versions(folder, options)
    for doubt in doubts:
        log.warning("%s: %s", folder, doubt)
    annotated = list(filter(_is_brat, chosen))
    if empty := [file for file in annotated if not file.stat().st_size]:
        log.warning("%s: read as texts without mentions, since they are empty: %s", folder, _listed(empty, folder))
    read = set(with_texts(chosen))
    if others := [file for file in files if file not in read and not (annotated and file.suffix == ".conf")]:
        total = len(read) + len(others)
        log.warning("%s: reading %d of %d files, not %s", folder, len(read), total, _listed(others, folder))


def _without_spare_versions(folder: Path, options: ReadOptions) -> Selection:
    files = files_under(folder)
    return (
        select_versions(files, options.annotators) if options.format in (None, "webanno") else Selection([], files, [])
    )


def files_under(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files)


def _is_about_a_corpus(file: Path) -> bool:
    """For a text that lies beside one. A page there is what `view` wrote, or documentation."""
    return bool(_PAPERWORK.match(file.name)) or file.name.lower().removesuffix(".gz").endswith(PAGE_SUFFIXES)


def _holds_corpus(path: Path, formats: Collection[str] = FORMATS) -> bool:
    return any(_format_of(file) in formats for file in (files_under(path) if path.is_dir() else [path]))


def _format_of(path: Path) -> str | None:
    """A corpus suffix is enough, so that a damaged corpus is reported. Other files, `.json` too, go by content."""
    name = path.name.lower().removesuffix(".gz")
    if format_from_name(name) and not name.endswith(".json"):
        return format_from_name(name)
    if name.endswith(_NEVER_CORPORA):
        return None
    start = _start_of(path)
    format = None if tool_of_file(name, start) else detect_format(start, name, may_be_prose=True)
    return None if format == "jsonl" and not has_json_words(start) else format


def _is_brat(path: Path) -> bool:
    return path.name.removesuffix(".gz").endswith(".ann")


def _start_of(path: Path) -> str:
    """Nothing for a file that is not text."""
    try:
        return next(read_blocks(path), "") if path.is_file() else ""
    except FormatError:
        return ""


def _listed(paths: list[Path], root: Path) -> str:
    names = ", ".join(str(path.relative_to(root)) for path in paths[:_LISTED_FILES])
    return f"{names} and {len(paths) - _LISTED_FILES} more" if len(paths) > _LISTED_FILES else names
