"""Naming each sentence that may lose something in fairseq's own commands, which print subwords as they are."""

import logging
from collections.abc import Sequence

from torch import Tensor

from fairseq_coref.augment.subwords.masking import Masker

log = logging.getLogger(__name__)


class Watch:
    """Sentences have the numbers of the `S-` and `D-` lines."""

    def __init__(self, masker: Masker) -> None:
        self._masker, self._lines_read = masker, 0
        self._buffer: dict[tuple[int, ...], list[int]] = {}

    def check_source(self, number: int, text: str) -> None:
        if lacking := dict.fromkeys(text[char] for char in sorted(self._masker.lacking(text))):
            log.warning("sentence %d: %r may be lost; `fairseq-coref translate` keeps it", number, "".join(lacking))

    def read_lines(self, lines: Sequence[str], subwords: Sequence[Tensor]) -> None:
        """A buffer of `fairseq-interactive`, whose batches come without numbers."""
        self._buffer = {}
        for number, (line, ids) in enumerate(zip(lines, subwords, strict=True), start=self._lines_read):
            self.check_source(number, line)
            self._buffer.setdefault(tuple(ids.tolist()), []).append(number)
        self._lines_read += len(lines)

    def take_number(self, subwords: Tensor) -> int | None:
        """Of a line of the buffer. Equal lines get theirs in turn."""
        numbers = self._buffer.get(tuple(subwords.tolist()))
        return numbers.pop(0) if numbers else None

    def name_cut(self, number: int | None) -> None:
        name = "a sentence" if number is None else f"sentence {number}"
        log.warning("%s: its translation is cut off at the length cap", name)
