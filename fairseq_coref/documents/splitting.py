"""Splits and folds by document. The parts of one OntoNotes text, and documents of one name, stay together."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

from fairseq_coref.documents.builder import ReadOptions
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.folders import files_to_read, with_texts
from fairseq_coref.documents.formats.detection import FORMATS
from fairseq_coref.documents.names import name_and_part
from fairseq_coref.documents.reading import read_documents
from fairseq_coref.errors import InputError

Splits = dict[str, list[Document]]
_SPLIT_FILE = re.compile(rf"(\w[\w-]*)(?:{'|'.join(re.escape(each.suffixes[0]) for each in FORMATS.values())})")
_USUAL_NAMES = ("train", "dev", "valid", "test")


def make_splits(documents: Sequence[Document], shares: Mapping[str, Fraction], seed: int | None) -> Splits:
    """Deal out texts in proportion to `shares`, at least one to each split. Without a seed they keep their order."""
    texts = _texts(documents, seed)
    splits, start = {}, 0
    for name, size in zip(shares, _sizes(len(texts), list(shares.values())), strict=True):
        splits[name] = _in_order(documents, texts[start : start + size])
        start += size
    return splits


def make_folds(documents: Sequence[Document], fold_count: int, seed: int | None) -> list[Splits]:
    """Fold N tests on slice N, validates on the next and trains on the rest."""
    texts = _texts(documents, seed)
    _require(len(texts), fold_count, "folds")
    slices = [texts[len(texts) * n // fold_count : len(texts) * (n + 1) // fold_count] for n in range(fold_count)]
    folds = []
    for fold in range(fold_count):
        test, dev, *rest = slices[fold:] + slices[:fold]
        parts = {"train": [text for each in rest for text in each], "dev": dev, "test": test}
        folds.append({name: _in_order(documents, part) for name, part in parts.items()})
    return folds


def _texts(documents: Sequence[Document], seed: int | None) -> list[list[int]]:
    """Each text's documents. A hash shuffles them alike in any input order, format and release of Python."""
    texts = defaultdict(list)
    for index, document in enumerate(documents):
        texts[name_and_part(document.name)[0]].append(index)
    if seed is None:
        return list(texts.values())
    return [texts[name] for name in sorted(texts, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())]


def _sizes(total: int, shares: list[Fraction]) -> list[int]:
    _require(total, len(shares), "splits")
    exact = [total * share / sum(shares) for share in shares]
    sizes = [max(1, int(each)) for each in exact]
    while surplus := sum(sizes) - total:
        if surplus > 0:
            sizes[sizes.index(max(sizes))] -= 1
        else:
            sizes[max(range(len(sizes)), key=lambda index: exact[index] - sizes[index])] += 1
    return sizes


def _require(text_count: int, needed: int, kind: str) -> None:
    if text_count < needed:
        raise InputError(f"{needed} {kind} need as many documents of different names, but the input has {text_count}")


def _in_order(documents: Sequence[Document], texts: list[list[int]]) -> list[Document]:
    return [documents[index] for index in sorted(index for text in texts for index in text)]


def stale_files(
    folder: Path, outputs: Collection[Path], inputs: Collection[Path], corpus: Sequence[Document], overwrite: bool
) -> list[Path]:
    """What an earlier split left in `folder`. Its test file would hold documents that are now trained on.

    That is all, other than `outputs` and `inputs`, that is named like a split and holds a part of `corpus`.

    Raises:
        InputError: for a file that may be left from an earlier split, but may as well be the user's own.
    """
    spared = {path.resolve() for path in (*outputs, *inputs)}
    names = {*_USUAL_NAMES, *map(_split_name, outputs)}
    files = [*folder.glob("*"), *(path for path in folder.glob("*/*") if path.parent.name.isdigit())]
    files = [
        path for path in files if _SPLIT_FILE.fullmatch(path.name) and path.exists() and path.resolve() not in spared
    ]
    texts = set(map(_text_of, corpus)) if files else set()
    stale, doubtful = [], []
    for path in sorted(files):
        try:
            options = ReadOptions(skip_faulty_brackets=True)
            are_known = [_text_of(document) in texts for document in read_documents(path, options)]
        except InputError:  # `split` wrote no such file
            continue
        if _split_name(path) in names and all(are_known):
            stale.append(path)
        elif any(are_known) and (_split_name(path) in names or sum(are_known) < len(corpus)):
            doubtful.append(path)
    if doubtful and (overwrite or stale or any(path.exists() for path in outputs)):
        raise InputError(
            f"{doubtful[0]}: has documents that the new split deals out again; move it, or write elsewhere"
        )
    return stale


def document_files(folder: Path) -> set[Path]:
    """Those that hold the documents of a split that is a folder. It may have other files too."""
    try:
        return set(map(Path, with_texts(files_to_read(folder, ReadOptions()))))
    except InputError:
        return set()


def _split_name(path: Path) -> str:
    return path.name.partition(".")[0]


def _text_of(document: Document) -> str:
    """The same in every format."""
    return "".join("".join(document.real_words).split())
