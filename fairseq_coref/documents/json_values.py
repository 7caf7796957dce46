"""Parses the JSON of users' files, with errors that name the file and the line."""

import json
import re
from itertools import chain
from typing import Any

from fairseq_coref.documents.lines import read_blocks
from fairseq_coref.errors import AnyPath, FormatError

MAX_NESTING = 100
HALF_PAIR = "a JSON string holds half of a surrogate pair, which is not a character"
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(path: AnyPath) -> dict[str, Any]:
    """A file that holds one object."""
    content = parse_json("".join(read_blocks(path)), path)
    if not isinstance(content, dict):
        raise FormatError(path, None, "expected a JSON object")
    return content


def parse_json(text: str, path: AnyPath, first_line: int = 1) -> Any:
    """The one value in `text`, which starts on `first_line` of its file."""
    value, end = parse_next(text, len(text) - len(text.lstrip()), path, first_line)
    if surplus := text[end:].lstrip():
        line = first_line + text.count("\n", 0, -len(surplus))
        raise FormatError(path, line, "is not valid JSON: more follows the first value")
    return value


def parse_next(text: str, start: int, path: AnyPath, first_line: int, keep_half_pairs: bool = False) -> tuple[Any, int]:
    """The value at `start`, and where it ends."""
    try:
        value, end = json.JSONDecoder().raw_decode(text, start)
        _check_nesting(value)
        if keep_half_pairs or not SURROGATE.search(text, start, end) or not has_half_pair(value):
            return value, end
        cause = HALF_PAIR
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise FormatError(path, first_line + error.lineno - 1, cause) from None
    except RecursionError:
        cause = f"the JSON is nested more than {MAX_NESTING} deep"
    except ValueError:
        cause = "a JSON number has too many digits"
    raise FormatError(path, first_line + text.count("\n", 0, start), cause)


def has_half_pair(value: Any) -> bool:
    try:
        (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).encode()
    except UnicodeEncodeError:
        return True
    return False


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        members = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [each for each in chain.from_iterable(members) if isinstance(each, (dict, list))]):
            return
    raise RecursionError
