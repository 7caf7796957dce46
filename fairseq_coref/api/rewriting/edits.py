"""A rewritten text, with the edits that made it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Edit:
    """`old_text[start_char:end_char]` became `new_text[new_start_char:new_end_char]`.

    It holds a pronoun, and any words that changed with it, as the verb of "they're" does.
    """

    old: str
    new: str
    score: float  # from 0 to 1, how sure the name is; 1 in annotated text
    entity: int  # its place in `result.entities`
    start_char: int
    end_char: int
    new_start_char: int
    new_end_char: int
    name_start_char: int  # in the old text, the mention that the name was taken from
    name_end_char: int


class Change(NamedTuple):
    """An edit whose place in the new text is not yet known."""

    start_char: int
    end_char: int
    new: str
    score: float
    entity: int
    name_start_char: int
    name_end_char: int


@dataclass(frozen=True)
class Rewriting:
    """The new text, and its edits in text order. No two of them overlap."""

    text: str
    edits: tuple[Edit, ...]

    @classmethod
    def of(cls, old_text: str, changes: Iterable[Change]) -> Rewriting:
        parts, edits, done, growth = [], [], 0, 0
        for start, end, new, score, entity, *name_span in changes:
            parts += [old_text[done:start], new]
            new_span = start + growth, start + growth + len(new)
            edits.append(Edit(old_text[start:end], new, score, entity, start, end, *new_span, *name_span))
            done, growth = end, new_span[1] - end
        return cls("".join(parts) + old_text[done:], tuple(edits))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for `json.dumps`."""
        return {"text": self.text, "edits": list(map(asdict, self.edits))}
