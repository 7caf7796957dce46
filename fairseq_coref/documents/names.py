"""Documents' names: how the formats spell them, and what they tell."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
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


def names_of_files(paths: Iterable[str]) -> dict[str, str]:
    """A name for each file's unnamed documents: its stem, with as many folders as tell it apart, or else its suffix."""
    lasts = {path: _choices(path)[:2] for path in paths}
    counts = Counter(name for each in lasts.values() for name in set(each))
    choices = {path: _choices(path) for path, each in lasts.items() if any(counts[name] > 1 for name in each)}
    owners: dict[str, set[str]] = defaultdict(set)
    for each in choices.values():
        for name in each:
            owners[name].add(each[-1])
    return {
        path: next((name for name in choices.get(path, ()) if len(owners[name]) == 1), stem)
        for path, (stem, _) in lasts.items()
    }


def _choices(path: str) -> list[str]:
    """The names that a file could go by, in the order of preference. The last is its whole path."""
    *folders, name = PurePath(os.path.abspath(path).encode(errors="replace").decode()).parts[1:] or [""]  # noqa: PTH100
    lasts = [PurePath(name.removesuffix(".gz")).stem.strip("<>"), name]
    return ["/".join([*folders[start:], last]) for start in range(len(folders), -1, -1) for last in lasts]


def comparable_name(name: str) -> str:
    """The same string for a document in any format: other tools write `(NAME); part 000` as `NAME_0`."""
    return name.removesuffix("_0").removesuffix("_0")  # NAME may end so itself


def genre_from_name(name: str) -> str | None:
    match = _ONTONOTES.match(name) or _GUM.match(name)
    return match[1] if match else None
