"""Turns users' files into text. They may be gzipped. A byte-order mark decides the encoding, else it is UTF-8."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import webencodings

from fairseq_coref.errors import FormatError

MAX_LINE_CHARS = 100_000_000  # a line of JSON can hold a whole book
_BLOCK_BYTES = 1 << 18
_BOM = "\ufeff"
_MARKED = ("utf-8", "utf-16-le", "utf-16-be")
_DAMAGE = re.compile("[\0\udc80-\udcff]")
_ARCHIVE_NAME = re.compile(r"\.(zip|tar|tar\.gz|tgz|xz|bz2|zst)$", re.IGNORECASE)


def read_lines(path: str | os.PathLike[str]) -> Iterator[str]:
    """The lines of a file, or of standard input for `-`, without their endings."""
    return split_lines(read_blocks(path), display_name(path))


def display_name(path: str | os.PathLike[str]) -> str:
    return "<stdin>" if os.fspath(path) == "-" else os.fspath(path)


def read_blocks(path: str | os.PathLike[str], keep_mark: bool = False, keep_damage: bool = False) -> Iterator[str]:
    """A file's text in blocks, unchanged but for a leading byte-order mark, unless `keep_mark`.

    With `keep_damage`, bytes that are no text stay in it, for `refuse_damage` to find in one record and not in all.
    """
    name = display_name(path)
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer if os.fspath(path) == "-" else stack.enter_context(Path(path).open("rb"))
        peekable = io.BufferedReader(file)
        stack.callback(peekable.detach)  # standard input stays open
        stream = gzip.GzipFile(fileobj=peekable) if peekable.peek().startswith(b"\x1f\x8b") else peekable
        try:
            if keep_mark and stream.peek(3).startswith(tuple(_BOM.encode(each) for each in _MARKED)):
                yield _BOM
            yield from decode(iter(lambda: stream.read(_BLOCK_BYTES), b""), name, keep_damage)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise FormatError(name, None, f"the gzip file is damaged or cut short ({error})") from None


def whole_text(blocks: Iterable[str], name: str) -> str:
    kept, size = [], 0
    for block in blocks:
        kept.append(block)
        if (size := size + len(block)) > MAX_LINE_CHARS:
            raise FormatError(name, None, f"the text is longer than {MAX_LINE_CHARS:,} characters")
    return "".join(kept)


def decode(blocks: Iterable[bytes], name: str, keep_damage: bool = False) -> Iterator[str]:
    """The text of the bytes of the file `name`."""
    line = 1
    try:
        for text in webencodings.iter_decode(blocks, "utf-8", errors="surrogateescape" if keep_damage else "strict")[0]:
            if not keep_damage and "\0" in text:
                refuse_damage(text, name, line)
            line += text.count("\n")
            yield text
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
        raise _bad_byte(name, line, error.object[error.start], error.encoding) from None


def refuse_damage(text: str, name: str, first_line: int = 1) -> None:
    if found := _DAMAGE.search(text):
        raise _bad_byte(name, first_line + text.count("\n", 0, found.start()), ord(found[0]) & 0xFF, "utf-8")


def _bad_byte(name: str, line: int, byte: int, encoding: str) -> FormatError:
    cause = f"byte 0x{byte:02x} is not valid {encoding.upper()}"
    if (byte, encoding) == (0, "utf-8"):
        cause = "has a NUL byte, so it is binary data, UTF-32, or UTF-16 without a byte-order mark"
    advice = "unpack the archive first" if _ARCHIVE_NAME.search(name) else "save the file as UTF-8"
    return FormatError(name, line, f"{cause}; {advice}")


def split_lines(blocks: Iterable[str], name: str) -> Iterator[str]:
    """Cut at LF and CRLF, or at CR in a file that starts with no other ending. Unicode's separators stay text."""
    ending = None
    unfinished: list[str] = []
    unfinished_chars = finished_lines = 0
    for block in blocks:
        if ending is None and "\n" in block:
            ending = "\n"
        elif ending is None and "\r" in block.rstrip("\r"):
            ending = "\r"
        *lines, tail = block.split(ending or "\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, unfinished_chars = [], 0
            finished_lines += len(lines)
            for line in lines:
                yield line.rstrip("\r").removeprefix(_BOM)  # files joined by `cat` keep their marks
        unfinished.append(tail)
        unfinished_chars += len(tail)
        if unfinished_chars > MAX_LINE_CHARS:
            raise FormatError(name, finished_lines + 1, f"the line is longer than {MAX_LINE_CHARS:,} characters")
    if unfinished_chars:
        yield "".join(unfinished).rstrip("\r").removeprefix(_BOM)
