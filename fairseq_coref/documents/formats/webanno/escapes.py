"""The backslashes of WebAnno TSV."""

import re

_LETTERS = {"\t": "t", "\n": "n", "\r": "r", "\f": "f", "\b": "b"}
_CONTROLS = {letter: control for control, letter in _LETTERS.items()}
_NEEDS_ESCAPE = re.compile(r"[\\\x00-\x0a\x0c-\x1f]")
_ESCAPED = re.compile(r"""\\([tnrfb\\\[\]|_;*"'\x00-\x1f]|->)|((?:\\u[0-9a-fA-F]{4})+)""")  # the last as in version 3.1


def escape_text(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: "\\" + _LETTERS.get(found[0], found[0]), text)


def unescape(text: str) -> str:
    """For a sentence, a token or a value, in any version of the format."""
    return _ESCAPED.sub(_unescaped, text)


def _unescaped(found: re.Match[str]) -> str:
    if found[2]:
        return bytes.fromhex(found[2].replace("\\u", "")).decode("utf-16-be", "replace")
    return _CONTROLS.get(found[1], found[1])
