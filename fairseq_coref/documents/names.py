"""Documents' names: how the formats spell them, and what they tell."""

import re
from pathlib import PurePath

_HEADER = re.compile(r"\((?P<name>.*)\)(?:\s*;.*)?|(?P<bare>.*)", re.DOTALL)
_PART = re.compile(r"; ?part (\d{1,9})$")
_ONTONOTES = re.compile(r"(bc|bn|mz|nw|pt|tc|wb)/")
_ONTONOTES_PART = re.compile(r"((?:bc|bn|mz|nw|pt|tc|wb)/.*_\d{4})_(0|[1-9]\d{0,2})")
_GUM = re.compile(r"(?:GUM|GENTLE)_([a-z]+)_")


def name_from_header(header: str) -> str | None:
    """The name in what follows `#begin document`, or None if there is only a placeholder.

    Part N of a text is `NAME_N`. Part 0 is plain `NAME`, as most corpora have no other part, except in OntoNotes.
    """
    part = _PART.search(header := header.strip())
    match = _HEADER.fullmatch(header[: part.start()] if part else header)
    assert match
    name = (match["name"] or match["bare"] or "").strip()
    if not name.strip("_"):
        return None
    numbered = f"{name}_{int(part[1])}" if part else name
    return numbered if part and (int(part[1]) or _ONTONOTES_PART.fullmatch(numbered)) else name


def name_and_part(name: str) -> tuple[str, int]:
    """What a CoNLL header must hold to be read as `name`."""
    match = _ONTONOTES_PART.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 0)


def name_from_key(key: str) -> str:
    """The name in a `doc_key`, which some converters fill with a whole CoNLL header."""
    return (name_from_header(key) or key) if _PART.search(key) else key


def name_from_file(path: str, index: int) -> str:
    """A name for the document at `index` of a file that gives it none."""
    stem = PurePath(path.removesuffix(".gz")).stem.strip("<>").encode(errors="replace").decode()
    return f"{stem}-{index + 1}" if index else stem


def comparable_name(name: str) -> str:
    """The same string for a document in any format: other tools write `(NAME); part 000` as `NAME_0`."""
    return name.removesuffix("_0").removesuffix("_0")  # NAME may end so itself


def genre_from_name(name: str) -> str | None:
    match = _ONTONOTES.match(name) or _GUM.match(name)
    return match[1] if match else None
