"""Text files as people save them: gzipped or not, UTF-8 or UTF-16, with any byte-order mark and line ending."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any

from fairseq_coref.errors import FormatError

MAX_LINE_CHARS = 100_000_000  # a line of JSON can hold a whole book
_BLOCK_BYTES = 1 << 18
_BOM = "\ufeff"
_MARKED_ENCODINGS = {  # UTF-32's little-endian mark starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_ARCHIVES = {  # name: (offset, signature)
    "a tar": (257, (b"ustar\x00", b"ustar  \x00")),
    "a zip": (0, (b"PK\x03\x04",)),
    "an xz": (0, (b"\xfd7zXZ",)),
    "a bzip2": (4, (b"1AY&SY",)),
}


def read_lines(path: str | os.PathLike[str]) -> Iterator[str]:
    """The lines of a file, or of standard input for `-`, without their endings."""
    return split_lines(read_blocks(path), display_name(path))


def display_name(path: str | os.PathLike[str]) -> str:
    return "<stdin>" if os.fspath(path) == "-" else os.fspath(path)


def read_blocks(path: str | os.PathLike[str]) -> Iterator[str]:
    """A file's text in pieces, unchanged but for a leading byte-order mark."""
    name = display_name(path)
    with ExitStack() as stack:
        stream: IO[bytes] | gzip.GzipFile
        stream = sys.stdin.buffer if os.fspath(path) == "-" else stack.enter_context(Path(path).open("rb"))
        start = stream.read(2)
        stream = io.BufferedReader(_Rewound(start, stream))
        if start == b"\x1f\x8b":
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        try:
            yield from _decode(iter(lambda: stream.read(_BLOCK_BYTES), b""), name)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise FormatError(name, None, f"the gzip file is damaged or cut short ({error})") from None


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
        *lines, rest = block.split(ending or "\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, unfinished_chars = [], 0
            finished_lines += len(lines)
            for line in lines:
                yield line.rstrip("\r").removeprefix(_BOM)  # files joined by `cat` keep their marks
        unfinished.append(rest)
        unfinished_chars += len(rest)
        if unfinished_chars > MAX_LINE_CHARS:
            raise FormatError(name, finished_lines + 1, f"the line is longer than {MAX_LINE_CHARS:,} characters")
    if unfinished_chars:
        yield "".join(unfinished).rstrip("\r").removeprefix(_BOM)


def _decode(blocks: Iterator[bytes], name: str) -> Iterator[str]:
    first = next(blocks, b"")
    for archive, (offset, signatures) in _ARCHIVES.items():
        if first.startswith(signatures, offset):
            raise FormatError(name, None, f"is {archive} archive; unpack it first")
    encoding = _find_encoding(first)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    for index, block in enumerate(chain([first], blocks, [b""])):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
            cause = f"byte 0x{error.object[error.start]:02x} is not valid {encoding.upper()}; save the file as UTF-8"
            raise FormatError(name, line, cause) from None
        if "\0" in text:
            raise FormatError(name, line + text.count("\n", 0, text.index("\0")), "has a NUL byte, so it is not text")
        line += text.count("\n")
        yield text if index else text.removeprefix(_BOM)


def _find_encoding(start: bytes) -> str:
    for mark, encoding in _MARKED_ENCODINGS.items():
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero byte that it puts on the same side of every ASCII character.
    even_zeros, odd_zeros = start[:4096:2].count(0), start[1:4096:2].count(0)
    if abs(even_zeros - odd_zeros) > max(min(even_zeros, odd_zeros) * 4, len(start[:4096]) // 32):
        return "utf-16-be" if even_zeros > odd_zeros else "utf-16-le"
    return "utf-8"


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, which a pipe cannot do by seeking."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
