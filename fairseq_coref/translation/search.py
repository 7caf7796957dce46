"""Beam search and scoring from encodings that are already made, with fairseq's generator doing the search."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoderDecoderModel as Model
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator
from torch import Tensor

from fairseq_coref.translation.batches import pad, shift_right
from fairseq_coref.translation.examples import Ids, SentenceExample
from fairseq_coref.translation.vocabulary import Vocabulary

Hypothesis = dict[str, Any]  # fairseq's: tokens, score, positional_scores, attention, alignment; and our is_cut

_BEAM_ARGUMENTS = {"beam": "beam_size", "lenpen": "len_penalty", "unkpen": "unk_penalty"} | {
    name: name for name in ("max_len_a", "max_len_b", "min_len")
}


@dataclass
class Encoded:
    """A batch that is ready for the decoders of an ensemble."""

    examples: Sequence[SentenceExample]
    models: Sequence[Model]
    encodings: list[Any]  # for each model, what its decoder takes as `encoder_out`
    contexts: Sequence[Ids] | None = None  # for each example, the subwords that its decoder reads first

    @property
    def device(self) -> torch.device:
        return next(self.models[0].parameters()).device


class SteeredEnsemble(EnsembleModel):
    """Gives each sentence its own context and length limits, where fairseq's depend on the rest of the batch."""

    def __init__(self, models: Sequence[Model], vocabulary: Vocabulary, banned: Sequence[int]) -> None:
        super().__init__(models)
        self._pad, self._eos, self._banned = vocabulary.pad, vocabulary.eos, list(banned)
        self._symbols = len(vocabulary.target_dictionary)

    def steer(self, encodings: list[Any], contexts: Tensor, limits: Tensor) -> None:
        """`contexts` is (sentences, subwords). `limits` is (sentences, 2): the first and the last step for EOS."""
        self._encodings, self._contexts, self._limits = encodings, contexts, limits
        catches_up = all(getattr(model.decoder, "catches_up", False) for model in self.models)
        self._skipped_steps = int((contexts != self._pad).sum(1).min()) if catches_up else 0
        self._open_steps = range(int(limits[:, 0].max()), int(limits[:, 1].min()))

    def forward_encoder(self, net_input: dict[str, Tensor]) -> list[Any]:
        return self.__dict__.pop("_encodings")

    def reorder_encoder_out(self, encoder_outs: list[Any], new_order: Tensor) -> list[Any]:
        self._contexts, self._limits = self._contexts[new_order], self._limits[new_order]
        return super().reorder_encoder_out(encoder_outs, new_order)

    def forward_decoder(self, tokens: Tensor, *arguments: Any) -> tuple[Tensor, Tensor | None]:
        step = tokens.size(1) - 1
        if step < self._skipped_steps:  # all rows are forced, and the decoder can read these subwords at once, later
            log_probs = torch.full((len(tokens), self._symbols), -math.inf, device=tokens.device)
            return log_probs.scatter_(1, self._contexts[:, step, None], 0), None
        log_probs, attention = super().forward_decoder(tokens, *arguments)  # (beams, vocabulary)
        if self._banned:
            log_probs[:, self._banned] = -math.inf
        if step in self._open_steps:
            return log_probs, attention
        subwords = torch.arange(log_probs.size(1), device=log_probs.device)
        first_end, last_end = self._limits.split(1, dim=1)
        log_probs.masked_fill_(torch.where(subwords == self._eos, step < first_end, step >= last_end), -math.inf)
        if step < self._contexts.size(1):
            forced = self._contexts[:, step, None]
            log_probs = torch.where(forced == self._pad, log_probs, torch.where(subwords == forced, 0.0, -math.inf))
        return log_probs, attention


MakeGenerator = Callable[[SteeredEnsemble, Dictionary, Mapping[str, Any]], SequenceGenerator]


def beam_generator(ensemble: SteeredEnsemble, dictionary: Dictionary, settings: Mapping[str, Any]) -> SequenceGenerator:
    """Plain beam search, whatever else the settings ask for."""
    arguments = {ours: settings[name] for name, ours in _BEAM_ARGUMENTS.items() if name in settings}
    is_normalized = not settings.get("unnormalized")
    return SequenceGenerator(ensemble, dictionary, **{"beam_size": 5, **arguments}, normalize_scores=is_normalized)


@dataclass(frozen=True)
class Searches:
    """Makes a search over any models. `settings` go by the names of `fairseq-generate`'s flags."""

    vocabulary: Vocabulary
    banned: Sequence[int]
    settings: Mapping[str, Any]
    make_generator: MakeGenerator

    def over(self, models: Sequence[Model], is_plain: bool = False) -> "Search":
        make = beam_generator if is_plain else self.make_generator
        ensemble = SteeredEnsemble(models, self.vocabulary, self.banned)
        return Search(make(ensemble, self.vocabulary.target_dictionary, self.settings), self.vocabulary)


class Search:
    """`generator` must have been built on a `SteeredEnsemble`."""

    def __init__(self, generator: SequenceGenerator, vocabulary: Vocabulary) -> None:
        self._generator, self._pad = generator, vocabulary.pad
        self._max_len_a, self._max_len_b = generator.max_len_a, generator.max_len_b

    def __call__(self, encoded: Encoded) -> list[list[Hypothesis]]:
        """Each example's hypotheses, best first, without the context."""
        generator, examples, device = self._generator, encoded.examples, encoded.device
        contexts = encoded.contexts or [np.empty(0, dtype=np.int64)] * len(examples)
        starts = np.array([len(context) for context in contexts])
        lengths = np.array([len(example.sentence) for example in examples])
        caps = (self._max_len_a * lengths + self._max_len_b) * np.array([example.room for example in examples])
        longest = lengths if generator.match_source_len else caps
        last_ends = np.minimum(starts + np.maximum(longest.astype(int), generator.min_len), generator.max_len - 1)
        limits = torch.from_numpy(np.stack([starts + generator.min_len, last_ends], axis=1))
        generator.max_len_a, generator.max_len_b = 0, int(last_ends.max())
        generator.model.steer(encoded.encodings, pad(contexts, self._pad).to(device), limits.to(device))

        sizes = torch.from_numpy(lengths).to(device)
        prefixes = [example.prefix for example in examples if example.prefix is not None]
        results = generator.generate(
            encoded.models,
            {"net_input": {"src_tokens": sizes[:, None], "src_lengths": sizes}},  # read for their shape only
            prefix_tokens=pad(prefixes, self._pad).to(device) if prefixes else None,
        )
        results = [self._without_context(each, start) for each, start in zip(results, starts.tolist(), strict=True)]
        for hypotheses, cap in zip(results, (last_ends - starts).tolist(), strict=True):
            for each in hypotheses:
                each["is_cut"] = len(each["tokens"]) > cap and not generator.match_source_len
        return results

    def _without_context(self, hypotheses: list[Hypothesis], start: int) -> list[Hypothesis]:
        if not start:
            return [{**each, "attention": None} for each in hypotheses]  # which would add up over a long document
        penalty = self._generator.len_penalty if self._generator.normalize_scores else 0
        cut = [_hypothesis(each["tokens"][start:], each["positional_scores"][start:], penalty) for each in hypotheses]
        order = torch.stack([each["score"] for each in cut]).argsort(descending=True, stable=True)
        return [cut[rank] for rank in order.tolist()]


def score_targets(encoded: Encoded, vocabulary: Vocabulary) -> list[list[Hypothesis]]:
    """One hypothesis for each target of each example. All examples must have equally many targets."""
    count = len(encoded.examples[0].targets)
    contexts = encoded.contexts or [np.empty(0, dtype=np.int64)] * len(encoded.examples)
    pairs = [(context, ids) for context, each in zip(contexts, encoded.examples, strict=True) for ids in each.targets]
    targets = pad([np.concatenate(pair) for pair in pairs], vocabulary.pad)
    is_scored = pad([np.arange(len(context) + len(ids)) >= len(context) for context, ids in pairs], False)
    by_example = [each.unflatten(0, (-1, count)) for each in (shift_right(targets, vocabulary), targets, is_scored)]
    per_model = [
        _log_probs(model, encoding, *by_example)
        for model, encoding in zip(encoded.models, encoded.encodings, strict=True)
    ]
    log_probs = (torch.stack(per_model).logsumexp(0) - math.log(len(per_model))).cpu()  # (rows, subwords)

    scored = [
        _hypothesis(torch.from_numpy(ids), row[len(context) : len(context) + len(ids)], length_penalty=1)
        for (context, ids), row in zip(pairs, log_probs, strict=True)
    ]
    return [scored[start : start + count] for start in range(0, len(scored), count)]


def _log_probs(model: Model, encoding: Any, inputs: Tensor, targets: Tensor, is_scored: Tensor) -> Tensor:
    """From (examples, candidates, subwords) on the CPU, to (rows, subwords). A decoder may know a quicker way."""
    if hasattr(model.decoder, "score"):
        return model.decoder.score(inputs, targets, is_scored, encoding).flatten(0, 1)
    device = next(model.parameters()).device
    rows = torch.arange(len(targets), device=device).repeat_interleave(targets.size(1))
    inputs, targets = (each.flatten(0, 1).to(device) for each in (inputs, targets))
    output = model.decoder(inputs, encoder_out=model.encoder.reorder_encoder_out(encoding, rows))
    return model.get_normalized_probs(output, log_probs=True).gather(-1, targets[..., None])[..., 0]


def _hypothesis(subwords: Tensor, log_probs: Tensor, length_penalty: float) -> Hypothesis:
    score = log_probs.sum() / len(subwords) ** length_penalty
    return {"tokens": subwords, "score": score, "positional_scores": log_probs, "attention": None, "alignment": None}
