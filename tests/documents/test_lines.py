import codecs
import gzip
import io
import re
import sys
import unicodedata
import zipfile

import pytest

from fairseq_coref.documents import lines, read_lines
from fairseq_coref.errors import FormatError
from tests.documents.samples import SAMPLES, read

SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "spaces": lambda text: text.replace("\t", "   "),
    "one space": lambda text: text.replace("\t", " "),
    "two tabs": lambda text: text.replace("\t", "\t\t"),
    "spaces around tabs": lambda text: text.replace("\t", " \t "),
    "spaces before the last tab": lambda text: re.sub(r"\t(?=.*\t)", "  ", text),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "blank lines": lambda text: "\n \n" + text.replace("\n\n", "\n\n\t\n\n") + "\n\n",
    "no last newline": lambda text: text.rstrip(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("way", SAVED)
def test_how_a_file_was_saved_changes_nothing(tmp_path, format, way):
    assert read(tmp_path, SAVED[way](SAMPLES[format])) == read(tmp_path, SAMPLES[format])


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("way", ["bom", "no last newline"])
def test_files_joined_by_cat(tmp_path, format, way):
    assert read(tmp_path, SAVED[way](SAMPLES[format]) * 2) == read(tmp_path, SAMPLES[format]) * 2


@pytest.mark.parametrize(
    "content, expected",
    [
        (b"", []),
        (b"\n", [""]),
        (b"a\r\n\r\nb", ["a", "", "b"]),
        (b"a\rb\r", ["a", "b"]),
        ("a\rb\u2028c\x85d\x0ce\nf\n".encode(), ["a\rb\u2028c\x85d\x0ce", "f"]),
    ],
)
def test_what_ends_a_line(tmp_path, content, expected):
    (tmp_path / "file").write_bytes(content)
    assert list(read_lines(tmp_path / "file")) == expected


def test_blocks_may_end_anywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 5)
    expected = ["año" * count for count in range(1, 12)]
    (tmp_path / "file").write_bytes("\r\n".join(expected).encode())
    assert list(read_lines(tmp_path / "file")) == expected


def test_standard_input_may_be_gzipped(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a\nb\n"))))
    assert list(read_lines("-")) == ["a", "b"]
    assert not sys.stdin.closed


def test_an_archive_must_be_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "corpus.zip", "w") as archive:
        archive.writestr("a.conll", SAMPLES["conll"])
    with pytest.raises(FormatError, match="unpack the archive first"):
        list(read_lines(tmp_path / "corpus.zip"))


@pytest.mark.parametrize(
    "content, message",
    [
        ("a\nb\ncafé au lait\n".encode("latin-1"), "file:3: byte 0xe9 is not valid UTF-8"),
        (b"one line of text\n" * 9 + b"\0", "file:10: has a NUL byte"),
        (gzip.compress(b"a\n" * 100, mtime=0)[:-9], "file: the gzip file is damaged or cut short"),
        ("a\nb\n".encode("utf-16-le"), "file:1: .* UTF-16 without a byte-order mark; save the file as UTF-8"),
        ("a\nb\n".encode("utf-32"), "file:1: .* UTF-32"),
        ("a\nb\nc".encode("utf-16")[:-1], "file:3: byte 0x63 is not valid UTF-16"),
        (gzip.compress(b"a\n" + b"b" * 2000, mtime=0), "file:2: the line is longer than 1,000 characters"),
    ],
)
def test_faulty_bytes_are_named(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(lines, "MAX_LINE_CHARS", 1000)
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(FormatError, match=message):
        list(read_lines(tmp_path / "file"))
