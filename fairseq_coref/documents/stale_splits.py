"""Finds what an earlier split left in a folder. Its test file would hold documents that are now trained on."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.detection import CORPUS_FORMATS
from fairseq_coref.documents.options import ReadOptions
from fairseq_coref.documents.reading import read_documents
from fairseq_coref.errors import FormatError, InputError

_SPLIT_FILE = re.compile(rf"\w[\w-]*\.(?:{'|'.join(CORPUS_FORMATS)})")
_USUAL_NAMES = ("train", "dev", "valid", "test")


def stale_files(
    folder: Path, outputs: Collection[Path], inputs: Collection[Path], corpus: Sequence[Document], overwrite: bool
) -> list[Path]:
    """The files, other than `outputs` and `inputs`, that are named like a split and hold only documents of `corpus`.

    Raises:
        InputError: for a file that may be left from an earlier split, but may as well be the user's own.
    """
    spared = {path.resolve() for path in (*outputs, *inputs)}
    names = {*_USUAL_NAMES, *(path.stem for path in outputs)}
    files = [*folder.glob("*"), *(path for path in folder.glob("*/*") if path.parent.name.isdigit())]
    files = [
        path for path in files if _SPLIT_FILE.fullmatch(path.name) and path.is_file() and path.resolve() not in spared
    ]
    texts = set(map(_text_of, corpus)) if files else set()
    stale, doubtful = [], []
    for path in sorted(files):
        try:
            options = ReadOptions(skip_faulty_brackets=True)
            are_known = [_text_of(document) in texts for document in read_documents(path, options)]
        except FormatError:  # `split` wrote no such file
            continue
        if path.stem in names and all(are_known):
            stale.append(path)
        elif any(are_known) and (path.stem in names or sum(are_known) < len(corpus)):
            doubtful.append(path)
    if doubtful and (overwrite or stale or any(path.exists() for path in outputs)):
        raise InputError(
            f"{doubtful[0]}: has documents that the new split deals out again; move it, or write elsewhere"
        )
    return stale


def _text_of(document: Document) -> str:
    """The same in every format."""
    return "".join("".join(document.real_words).split())
