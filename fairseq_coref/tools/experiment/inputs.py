"""The files that a training reads, and digests that tell when one has changed."""

import argparse
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fairseq_coref.documents import ReadOptions, find_split
from fairseq_coref.documents.folders import files_to_read
from fairseq_coref.documents.lines import read_blocks
from fairseq_coref.errors import InputError
from fairseq_coref.hashing import file_digest
from fairseq_coref.pretrained.names import identify

_SUBSETS = {"--train-subset": "train", "--valid-subset": "valid", "--target-text": ""}
_MODELS = ("--finetune-from-model", "--pretrained-encoder", "--word-vectors", "--head-vectors", "--layer-cache")


class Inputs:
    """Each file is read once, however many runs name it."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._digests: dict[tuple[str, str], str | None] = {}

    def digests(self, flags: Sequence[str]) -> dict[str, str]:
        """The digest of each file that the flags name. A missing file or a model on the hub has none."""
        found = {}
        for flag, name in _named(flags):
            if (flag, name) not in self._digests:
                self._digests[flag, name] = self._of_corpus(flag, name) if flag in _SUBSETS else _of_model(name)
            if digest := self._digests[flag, name]:
                found[f"{flag} {name}"] = digest
        return found

    def _of_corpus(self, flag: str, name: str) -> str | None:
        """The digest of the text, not of the bytes, which change when a file is gzipped again."""
        is_text = flag == "--target-text"
        with suppress(InputError, FileNotFoundError):  # the training says what is wrong, if it needs the file
            if is_text:
                path = self._data / name if (self._data / name).exists() else Path(name)
            else:
                path = find_split(self._data, name)
            digest = hashlib.sha256()
            for file in files_to_read(path, ReadOptions(accept_raw_text=is_text)) if path.is_dir() else [path]:
                for block in read_blocks(file):
                    digest.update(block.encode())
            return digest.hexdigest()[:16]
        return None


def digest_of_bytes(path: Path) -> str:
    """Of a file, or of all under a folder that are not hidden."""
    inside = (each for each in path.rglob("*") if not any(part[0] == "." for part in each.relative_to(path).parts))
    return file_digest(*filter(Path.is_file, [path, *sorted(inside)]))[:16]


def _of_model(name: str) -> str | None:
    path = identify(name).path
    return digest_of_bytes(path) if path.exists() else None


def _named(flags: Sequence[str]) -> Iterator[tuple[str, str]]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in (*_SUBSETS, *_MODELS):
        parser.add_argument(flag, dest=flag, nargs="?", const="", default=_SUBSETS.get(flag, ""))
    given, others = parser.parse_known_args(flags)
    named, switches = vars(given), {flag.partition("=")[0] for flag in others}
    if "--disable-validation" in switches or ("--hold-out" in switches and named["--valid-subset"] == "valid"):
        del named["--valid-subset"]
    for flag, names in named.items():
        yield from ((flag, name) for name in names.split(",") if name)
