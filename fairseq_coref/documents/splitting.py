"""Splits and folds by document. The parts of one OntoNotes text, and documents of one name, stay together."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.names import name_and_part
from fairseq_coref.errors import InputError

Splits = dict[str, list[Document]]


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
