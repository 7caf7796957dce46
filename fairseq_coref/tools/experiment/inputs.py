"""The files that a training reads, and digests that tell when one has changed."""

import argparse
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fairseq_coref.documents import ReadOptions, find_split
from fairseq_coref.documents.folders import files_to_read, with_texts
from fairseq_coref.documents.lines import read_blocks
from fairseq_coref.errors import InputError
from fairseq_coref.hashing import file_digest
from fairseq_coref.pretrained.names import identify

_SUBSETS = {"--train-subset": "train", "--valid-subset": "valid", "--target-text": ""}
_MODELS = ("--finetune-from-model", "--pretrained-encoder", "--word-vectors", "--head-vectors", "--layer-cache")


def digest_of_input(data: Path, flag: str, name: str) -> str | None:
    """A missing file or a model on the hub has none. A corpus's is of its text, which gzipping again leaves as is."""
    if flag not in _SUBSETS:
        path = identify(name).path
        return digest_of_bytes(path) if path.exists() else None
    is_text = flag == "--target-text"
    with suppress(InputError, FileNotFoundError):  # the training says what is wrong, if it needs the file
        text_path = data / name if (data / name).exists() else Path(name)
        path = text_path if is_text else find_split(data, name)
        digest = hashlib.sha256()
        files = files_to_read(path, ReadOptions(accept_raw_text=is_text)) if path.is_dir() else [path]
        for file in with_texts(files):
            for block in read_blocks(file):
                digest.update(block.encode())
        return digest.hexdigest()[:16]
    return None


def digest_of_bytes(path: Path) -> str:
    """Of a file, or of all under a folder that are not hidden."""
    inside = (each for each in path.rglob("*") if not any(part[0] == "." for part in each.relative_to(path).parts))
    return file_digest(*filter(Path.is_file, [path, *sorted(inside)]))[:16]


def named_inputs(flags: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag that names files, with one of those names."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in (*_SUBSETS, *_MODELS):
        parser.add_argument(flag, dest=flag, nargs="?", const="", default=_SUBSETS.get(flag, ""))
    given, others = parser.parse_known_args(flags)
    named, switches = vars(given), {flag.partition("=")[0] for flag in others}
    if "--disable-validation" in switches or ("--hold-out" in switches and named["--valid-subset"] == "valid"):
        del named["--valid-subset"]
    for flag, names in named.items():
        yield from ((flag, name) for name in names.split(",") if name)
