"""The errors that a user can mend. Commands print them as one line, without a traceback."""

from os import PathLike

AnyPath = str | PathLike[str]


class InputError(Exception):
    """A file, flag or model that was given cannot be used."""


class FormatError(InputError):
    """A file's content is faulty. Lines count from 1; `None` blames the file as a whole."""

    def __init__(self, path: AnyPath, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.cause}"


class SentenceTooLongError(InputError):
    """Documents and sentences count from 1."""

    def __init__(self, document: int, sentence: int, subwords: int, limit: int) -> None:
        super().__init__(document, sentence, subwords, limit)
        self.document, self.sentence = document, sentence
        self.cause = f"has {subwords:,} subwords, but the model takes {limit:,}; split it into sentences"

    def __str__(self) -> str:
        return f"sentence {self.sentence} of document {self.document} {self.cause}"


def check_version(path: AnyPath, version: int, ours: int) -> None:
    if version > ours:
        raise FormatError(path, None, f"has format {version}, which is newer than ours ({ours}); upgrade fairseq_coref")


def describe(error: InputError | OSError) -> str:
    """The one line that a command prints for `error`."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())
