"""The pretrained decoder. The output projection is a third of its work, so it runs only where it counts."""

from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor

from fairseq_coref.translation.models.huggingface.network import Change, DecoderCache, Encoding, Network

_CACHE = "pretrained"
_ROWS_AT_ONCE = 64  # of logits in fp32; more would leave a CPU's cache


class PretrainedDecoder(FairseqIncrementalDecoder):
    """The weights are registered with the model, since encoder and decoder share some."""

    catches_up = True  # incremental decoding may skip steps

    def __init__(self, network: Network, dictionary: Dictionary, max_positions: int) -> None:
        super().__init__(dictionary)
        self.network, self._max_positions = network, max_positions

    def max_positions(self) -> int:
        return self._max_positions

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoding,
        incremental_state: dict[str, Any] | None = None,
        predicted: Tensor | None = None,
        refine: Change | None = None,
        **_: Any,
    ) -> tuple[Tensor, None]:
        """Logits for all subwords, for the next one, or as (1, subwords, vocabulary) for the flat indices `predicted`.

        `refine` changes the last states on their way to the output projection.
        """
        cache = None
        if incremental_state is not None:
            cache = incremental_state[_CACHE] = incremental_state.get(_CACHE) or DecoderCache()
            prev_output_tokens = prev_output_tokens[:, cache.subwords :]

        def before_head(states: Tensor) -> Tensor:
            states = states if refine is None else refine(states)
            if predicted is not None:
                return _chosen(states, predicted)
            return states if cache is None else states[:, -1:]

        return self.network.decode(prev_output_tokens, encoder_out, before_head, cache), None

    def reorder_incremental_state_scripting(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        if _CACHE in incremental_state:
            incremental_state[_CACHE].select(new_order)

    def last_states(self, inputs: Tensor, encoding: Encoding) -> Tensor:
        kept = []

        def keep(states: Tensor) -> Tensor:
            kept.append(states)
            return states[:1, :1]

        self.network.decode(inputs, encoding, keep)
        return kept[0]

    def project(self, states: Tensor, encoding: Encoding, predicted: Tensor | None) -> Tensor:
        """The logits for last states. One subword goes through the model, which may scale or shift its logits."""
        first = Encoding(encoding.states[:1, :1], encoding.is_real[:1, :1])
        states = states if predicted is None else _chosen(states, predicted)
        return self.network.decode(states.new_zeros(1, 1, dtype=torch.long), first, lambda _: states)

    def score(
        self, inputs: Tensor, targets: Tensor, is_scored: Tensor, encoding: Encoding, refine: Change = lambda same: same
    ) -> Tensor:
        """The log-probabilities of `targets`, or 0 where they are not scored. What all candidates share is read once.

        The arguments are (examples, candidates, subwords), on the CPU. `refine` gets the last states of what is shared,
        and then those of the rest, if there is any.
        """
        examples, candidates, subwords = targets.shape
        if candidates == 1:
            return self._log_probs(inputs[:, 0], targets.mT, is_scored[:, 0], encoding, None, refine).mT
        shared = int((inputs == inputs[:, :1]).flatten(0, 1).all(0).cumprod(0).sum())
        cache = DecoderCache()
        stem = inputs[:, 0, :shared], targets[..., :shared].mT, is_scored[..., :shared].any(1)
        log_probs = self._log_probs(*stem, encoding, cache, refine).mT
        if shared == subwords:
            return log_probs
        rows = torch.arange(examples, device=log_probs.device).repeat_interleave(candidates)
        cache.select(rows)
        inputs, targets, is_scored = (each[..., shared:].flatten(0, 1) for each in (inputs, targets, is_scored))
        rest = self._log_probs(inputs, targets[..., None], is_scored, encoding.select(rows), cache, refine)
        return torch.cat([log_probs, rest.view(examples, candidates, -1)], dim=-1)

    def _log_probs(
        self,
        inputs: Tensor,
        choices: Tensor,
        is_scored: Tensor,
        encoding: Encoding,
        cache: DecoderCache | None,
        refine: Change,
    ) -> Tensor:
        """For each of the `choices` (rows, subwords, choices)."""
        device = encoding.states.device
        scored, flat = is_scored.flatten().nonzero()[:, 0].to(device), choices.flatten(0, 1).to(device)
        (logits,) = self.network.decode(inputs.to(device), encoding, lambda last: _chosen(refine(last), scored), cache)
        parts = logits.split(_ROWS_AT_ONCE) if logits.is_cpu else [logits]
        totals = torch.cat([part.float().logsumexp(-1, keepdim=True) for part in parts])
        log_probs = torch.zeros(flat.shape, device=device)
        return log_probs.index_copy_(0, scored, logits.gather(1, flat[scored]) - totals).view(choices.shape)


def _chosen(states: Tensor, indices: Tensor) -> Tensor:
    return states.flatten(0, 1).index_select(0, indices)[None]
