"""What the frozen base makes of a training batch. It can be kept, since it is the same in every epoch."""

from collections.abc import Callable, Hashable, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairseq_coref.translation.batches import Batch
from fairseq_coref.translation.models.cadec.base import FrozenBase

Rows = Tensor | slice
Make = Callable[[Rows], tuple[Tensor, Tensor]]  # some sentences' padded values, and which of their places are real


class Kept:
    """One tensor for each key, until `max_bytes` are full. Nothing is evicted: every epoch would then miss it all."""

    def __init__(self, max_bytes: float) -> None:
        self.max_bytes, self.bytes = max_bytes, 0
        self._values: dict[Hashable, Tensor] = {}

    def rows(self, keys: Sequence[Hashable], make: Make, device: torch.device) -> list[Tensor]:
        """Each key's values without padding. `make` gets the rows of those that are not kept."""
        missing = {key: row for row, key in enumerate(keys) if key not in self._values}
        made: dict[Hashable, Tensor] = {}
        if missing:
            padded, is_real = make(torch.tensor([*missing.values()], device=device))
            values = padded[is_real]
            made = dict(zip(missing, values.split(is_real.sum(1).tolist()), strict=True))
            if self.bytes + values.nbytes <= self.max_bytes:
                self._values |= made
                self.bytes += values.nbytes
        return [made[key] if key in made else self._values[key] for key in keys]


class Reading:
    """The base at work on a group of sentences. Without `kept`, it takes no keys, and so nothing leaves the device."""

    def __init__(self, base: FrozenBase, encoder_input: Batch, kept: Kept | None) -> None:
        self._base, self._kept = base, kept
        sources = encoder_input["src_tokens"]
        self.is_real = base.source_mask(sources)
        self._sources = self._keys(sources) if kept else []

        def encode(rows: Rows) -> tuple[Tensor, Tensor]:
            chosen = {name: value[rows] for name, value in encoder_input.items()} if kept else encoder_input
            return base.encode(chosen), self.is_real[rows]

        self.states = self._states(lambda: self._sources, encode, self.is_real)

    def last_states(self, translations: Tensor) -> Tensor:
        """The decoder's, as it predicts each subword of the translations."""
        is_real = translations != self._base.vocabulary.pad

        def decode(rows: Rows) -> tuple[Tensor, Tensor]:
            return self._base.last_states(translations[rows], self.states[rows], self.is_real[rows]), is_real[rows]

        return self._states(lambda: [*zip(self._sources, self._keys(translations), strict=True)], decode, is_real)

    def drafts(self, write: Callable[[Rows], Tensor], kind: str, references: Tensor | None = None) -> Tensor:
        """One draft of each kind is kept for a sentence, or for it and its reference if `write` copies from those."""
        if self._kept is None:
            return write(slice(None))
        pad = self._base.vocabulary.pad

        def make(rows: Rows) -> tuple[Tensor, Tensor]:
            drafts = write(rows)
            return drafts, drafts != pad

        copied = [b""] * len(self._sources) if references is None else self._keys(references)
        keys = [(kind, *pair) for pair in zip(self._sources, copied, strict=True)]
        return pad_sequence(self._kept.rows(keys, make, self.states.device), True, pad)

    def _keys(self, sentences: Tensor) -> list[bytes]:
        return [row[row != self._base.vocabulary.pad].tobytes() for row in sentences.cpu().numpy()]

    def _states(self, keys: Callable[[], Sequence[Hashable]], make: Make, is_real: Tensor) -> Tensor:
        if self._kept is None:
            return make(slice(None))[0]
        values = torch.cat(self._kept.rows(keys(), make, is_real.device))
        return values.new_zeros(*is_real.shape, values.size(1)).masked_scatter_(is_real[..., None], values)
