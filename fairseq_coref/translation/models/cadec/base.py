"""All that CADec asks of its base. Each kind of base has a subclass of `FrozenBase`."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from fairseq.models.transformer import TransformerDecoderBase, TransformerModelBase
from torch import Tensor, nn

from fairseq_coref.translation.batches import Batch, shift_right
from fairseq_coref.translation.models.cadec.decoder import ContextDecoder, Shape
from fairseq_coref.translation.models.cadec.memory import MemoryProjection
from fairseq_coref.translation.vocabulary import Vocabulary

_STEPS_BETWEEN_SYNCS = 4


class FrozenBase(nn.Module, ABC):
    """A sentence-level model that is never trained and never drops out. States are (sentences, subwords, features)."""

    can_be_copied = False  # into the second decoder, which may then start at random instead
    source_features: int
    target_features: int
    frame = (0, 0)  # the states that the encoder makes before and after those of the sentence, for a prefix or a tag

    def __init__(self, model: Any, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.model, self.vocabulary = model.requires_grad_(False).eval(), vocabulary

    def train(self, mode: bool = True) -> "FrozenBase":
        return self

    @property
    @abstractmethod
    def shape(self) -> Shape:
        """Of the second decoder, unless flags change it."""

    @abstractmethod
    def encode(self, encoder_input: Batch) -> Tensor: ...

    @abstractmethod
    def encoding(self, states: Tensor, is_real: Tensor) -> Any:
        """Source states in the form that the base's decoder takes."""

    @abstractmethod
    def last_states(self, translations: Tensor, states: Tensor, is_real: Tensor) -> Tensor:
        """The decoder's, as it predicts each subword of a translation."""

    @abstractmethod
    def read(self, translations: Tensor, last_states: Tensor) -> Tensor:
        """The target memory's features: each subword's last state, and its embedding."""

    @abstractmethod
    def second_decoder(self, shape: Shape) -> nn.Module: ...

    def stacked_encoding(self, states: Tensor, is_real: Tensor) -> Any:
        """The current sentence for a second decoder that runs on top of the base's. Others need none."""
        return None

    def source_mask(self, sources: Tensor) -> Tensor:
        """Which of the states of these ids are real."""
        return sources != self.vocabulary.pad

    def remembered(self, states: Tensor) -> Tensor:
        """Source states as they enter the memory."""
        return states

    @torch.autocast("cpu", enabled=False)  # bf16 kernels are compiled for each shape, and every step has new ones
    def sample(self, states: Tensor, is_real: Tensor, temperature: float, max_subwords: int) -> Tensor:
        """Right-padded translations that end in EOS. Temperature 0 is greedy."""
        decoder, pad, eos = self.model.decoder, self.vocabulary.pad, self.vocabulary.eos
        max_subwords = min(max_subwords, decoder.max_positions())
        subwords = torch.full((len(states), max_subwords + 1), eos, device=states.device)
        rows = torch.arange(len(states), device=states.device)  # those still being written
        encoding, cache = self.encoding(states.to(next(self.parameters()).dtype), is_real), dict[str, Any]()
        for step in range(1, max_subwords):
            logits, _ = decoder(subwords[rows, :step], encoding, cache, alignment_layer=-1)
            probs = self.model.get_normalized_probs((logits / (temperature or 1), None), log_probs=False)[:, 0]
            probs[:, pad] = 0
            subwords[rows, step] = _draw(probs) if temperature else probs.argmax(-1)
            if step % _STEPS_BETWEEN_SYNCS == 0:
                unfinished = (subwords[rows, 1 : step + 1] != eos).all(-1).nonzero()[:, 0]
                if not len(unfinished):
                    break
                if len(unfinished) < len(rows):
                    rows, encoding = rows[unfinished], self.model.encoder.reorder_encoder_out(encoding, unfinished)
                    decoder.reorder_incremental_state_scripting(cache, unfinished)
        is_after_end = (subwords == eos).cumsum(-1)[:, :-1] > 1
        return subwords[:, 1:].masked_fill(is_after_end, pad)[:, : int((~is_after_end).sum(-1).max())]


class TransformerBase(FrozenBase):
    """fairseq's transformer, whose decoder the second one can copy."""

    can_be_copied = True

    def __init__(self, model: TransformerModelBase, vocabulary: Vocabulary) -> None:
        super().__init__(model, vocabulary)
        self.source_features = model.encoder.embed_tokens.embedding_dim
        self.target_features = model.decoder.output_embed_dim + model.decoder.embed_tokens.embedding_dim

    @property
    def shape(self) -> Shape:
        cfg = self.model.cfg
        return Shape(
            dim=cfg.decoder.embed_dim,
            ffn_dim=cfg.decoder.ffn_embed_dim,
            heads=cfg.decoder.attention_heads,
            layers=cfg.decoder.layers,
            pre_norm=cfg.decoder.normalize_before,
            activation=str(cfg.activation_fn),
            dropout=cfg.dropout,
            attention_dropout=cfg.attention_dropout,
            activation_dropout=cfg.activation_dropout,
        )

    def encode(self, encoder_input: Batch) -> Tensor:
        return self.model.encoder(**encoder_input)["encoder_out"][0].transpose(0, 1)

    def encoding(self, states: Tensor, is_real: Tensor) -> dict[str, list[Tensor]]:
        unused: dict[str, list[Tensor]] = {
            name: [] for name in ("encoder_embedding", "encoder_states", "src_tokens", "src_lengths")
        }
        return {"encoder_out": [states.transpose(0, 1)], "encoder_padding_mask": [~is_real], **unused}

    def last_states(self, translations: Tensor, states: Tensor, is_real: Tensor) -> Tensor:
        inputs = shift_right(translations, self.vocabulary)
        return self.model.decoder.extract_features(inputs, self.encoding(states, is_real), alignment_layer=-1)[0]

    def read(self, translations: Tensor, last_states: Tensor) -> Tensor:
        decoder = self.model.decoder
        embeddings = decoder.embed_scale * decoder.embed_tokens(translations)
        return torch.cat([last_states, embeddings.to(last_states.dtype)], dim=-1)

    def second_decoder(self, shape: Shape) -> ContextDecoder:
        return ContextDecoder(shape, self.vocabulary.target_dictionary, _TargetEmbedding(self.model.decoder))

    def copy_into(self, decoder: ContextDecoder, source_memory: MemoryProjection) -> None:
        """Give the second decoder the base decoder's weights, wherever it has the same part in the same size."""
        weights = self.model.decoder.state_dict()
        with torch.no_grad():
            for name, parameter in decoder.named_parameters():
                if name in weights and weights[name].shape == parameter.shape:
                    parameter.copy_(weights[name])
            for layer, *pair in zip(self.model.decoder.layers, source_memory.keys, source_memory.values, strict=False):
                for ours, theirs in zip(pair, (layer.encoder_attn.k_proj, layer.encoder_attn.v_proj), strict=True):
                    ours.get_parameter("weight")[:, : self.source_features] = theirs.weight
                    ours.get_parameter("bias").copy_(theirs.bias)


class _TargetEmbedding(nn.Module):
    """The input to the base decoder's first layer. The modules are shared with it."""

    def __init__(self, decoder: TransformerDecoderBase) -> None:
        super().__init__()
        # Checkpoints know the embedding by the name `pieces`.
        self.scale, self.pieces, self.positions = decoder.embed_scale, decoder.embed_tokens, decoder.embed_positions
        self.projection = decoder.project_in_dim or nn.Identity()
        self.norm = decoder.layernorm_embedding or nn.Identity()

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """The official fairseq stores a placeholder with its sinusoids, and later ones do not."""
        if hasattr(self.positions, "_float_tensor"):
            state_dict.setdefault(f"{name}.positions._float_tensor", torch.zeros(1))

    def forward(self, subwords: Tensor, incremental_state: dict[str, Any] | None) -> Tensor:
        x = self.projection(self.scale * self.pieces(subwords if incremental_state is None else subwords[:, -1:]))
        if self.positions is not None:
            x = x + self.positions(subwords, incremental_state=incremental_state)
        return self.norm(x)


def _draw(probs: Tensor) -> Tensor:
    """One index for each row. `torch.multinomial` would draw a random number for every entry."""
    cumulative = probs.cumsum(-1)
    thresholds = torch.rand_like(cumulative[:, -1:]) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, thresholds, right=True)[:, 0].clamp(max=probs.size(-1) - 1)
