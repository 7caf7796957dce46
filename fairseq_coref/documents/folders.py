"""Finds the corpus files in a folder."""

import logging
import os
import re
from pathlib import Path

from fairseq_coref.documents.formats import detect_format, format_from_name
from fairseq_coref.documents.lines import read_blocks
from fairseq_coref.documents.options import ReadOptions
from fairseq_coref.errors import FormatError, InputError

log = logging.getLogger(__name__)

_SYNONYMS = {"valid": ("dev", "development", "devel", "validation", "val"), "dev": ("development", "devel")}
_NEVER_CORPORA = ("_skel", ".md", ".py", ".sh")  # OntoNotes' skeletons have every column but the words
_JSON_TEXT_FIELD = re.compile(r'"(?:sentences|tokens|cased_words|text)"|"(?:words|document)"\s*:\s*\[')
_LISTED_FILES = 8


def find_split(folder: str | os.PathLike[str], name: str) -> Path:
    """The file or subfolder that holds a split.

    `name` is its whole name, or that without suffixes, or a part between dots, dashes or underscores. `valid` also
    finds `dev`.
    """
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{folder}: {'is not a' if root.exists() else 'no such'} folder; give the corpus's folder")
    if name and ((exact := root / name).is_file() or (exact.is_dir() and _holds_corpus(exact))):
        return exact
    entries = [each for each in sorted(root.iterdir()) if not each.name.startswith(".")]
    for pattern in [r"^{}\.", r"(?:^|[._-]){}(?:\.|$)", r"(?:^|[._-]){}(?:[._-]|$)"]:
        for spelling in [name, *_SYNONYMS.get(name, ())]:
            fits = re.compile(pattern.format(re.escape(spelling))).search
            found = [each for each in entries if fits(each.name) and _holds_corpus(each)]
            if len(found) > 1:
                raise InputError(f"{folder}: the split {name!r} fits several files; name one of {_listed(found, root)}")
            if found:
                return found[0]
    corpora = [each for each in entries if _holds_corpus(each)]
    present = f"it has {_listed(corpora, root)}" if corpora else "it has no corpus files"
    raise InputError(f"{folder}: no file or subfolder for the split {name!r}; {present}")


def files_to_read(folder: Path, options: ReadOptions) -> list[Path]:
    """The corpus files under a folder, in order of name; or its `.txt` files, if it has none and raw text will do."""
    files = _files_under(folder)
    chosen = [] if options.format == "text" else [file for file in files if _is_corpus_file(file)]
    if not chosen and (options.accept_raw_text or options.format == "text"):
        chosen = [file for file in files if file.name.lower().endswith((".txt", ".txt.gz"))]
    if not chosen:
        raise InputError(f"{folder}: holds no corpus files{' and no .txt files' if options.accept_raw_text else ''}")
    # OntoNotes has most documents twice, with gold and with automatic parses.
    twins = {
        file.with_name(file.name.replace("gold_conll", "auto_conll")) for file in chosen if "gold_conll" in file.name
    }
    chosen = [file for file in chosen if file not in twins]
    if others := sorted(set(files) - set(chosen)):
        log.info("%s: reading %d of %d files, not %s", folder, len(chosen), len(files), _listed(others, folder))
    return chosen


def _files_under(folder: Path) -> list[Path]:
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


def _holds_corpus(path: Path) -> bool:
    return any(map(_is_corpus_file, _files_under(path) if path.is_dir() else [path]))


def _is_corpus_file(path: Path) -> bool:
    """A name that promises a corpus is believed, so that a damaged one is reported. `.json` promises nothing."""
    name = path.name.lower().removesuffix(".gz")
    if format_from_name(name) and not name.endswith(".json"):
        return True
    if name.endswith(_NEVER_CORPORA) or not path.is_file():
        return False
    try:
        start = next(read_blocks(path), "")
    except FormatError:
        return False
    format = detect_format(start)
    return format is not None and (format != "jsonl" or bool(_JSON_TEXT_FIELD.search(start)))


def _listed(paths: list[Path], root: Path) -> str:
    names = ", ".join(str(path.relative_to(root)) for path in paths[:_LISTED_FILES])
    return f"{names} and {len(paths) - _LISTED_FILES} more" if len(paths) > _LISTED_FILES else names
