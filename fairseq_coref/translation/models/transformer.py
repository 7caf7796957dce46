"""`--arch transformer_coref`: fairseq's transformer, whose encoder can read cluster labels.

Annotation and concatenation need no part of their own. Without `--input-labels` the weights are stock fairseq's.
"""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import (
    TransformerConfig,
    TransformerEncoderBase,
    TransformerModel,
    base_architecture,
)
from omegaconf import DictConfig, OmegaConf
from torch import Tensor, nn

from fairseq_coref.augment import MARKER_SYMBOLS
from fairseq_coref.translation.models.building import FineTunable, require_spec
from fairseq_coref.translation.spec import TranslatorSpec

_SIDE_OPTIONS = ("layers", "embed_dim", "ffn_embed_dim", "attention_heads", "normalize_before", "learned_pos")
STRUCTURE = (
    *(f"{side}_{option}" for side in ("encoder", "decoder") for option in _SIDE_OPTIONS),
    *("decoder_input_dim", "decoder_output_dim", "share_all_embeddings", "share_decoder_input_output_embed"),
    *("activation_fn", "no_scale_embedding", "layernorm_embedding", "no_token_positional_embeddings"),
    *("no_decoder_final_norm", "cross_self_attention"),
)
_MARKER_SPREAD = 0.3  # of a new marker around the mean embedding, in standard deviations


def permute_labels(labels: Tensor, orders: Tensor) -> Tensor:
    """Reorder the last axis of (sentences, subwords, label_dim) by `orders`, of shape (sentences, label_dim)."""
    return labels.gather(-1, orders[:, None].expand_as(labels))


def random_orders(sentences: int, label_dim: int, device: torch.device) -> Tensor:
    """fairseq seeds torch from the update number, so these differ in every epoch and repeat after resuming."""
    return torch.rand(sentences, label_dim, device=device).argsort(-1)


class LabelledEmbedding(nn.Module):
    """Concatenates embedding and labels, and projects back. A subword without a label starts out unchanged."""

    def __init__(self, dim: int, label_dim: int) -> None:
        super().__init__()
        self.projection = nn.Linear(dim + label_dim, dim, bias=False)
        nn.init.normal_(self.projection.weight, std=dim**-0.5)
        nn.init.eye_(self.projection.weight[:, :dim])

    def forward(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        if self.training:
            labels = permute_labels(labels, random_orders(len(labels), labels.size(-1), labels.device))
        return self.projection(torch.cat([embeddings, labels.to(embeddings.dtype)], dim=-1))


class CorefEncoder(TransformerEncoderBase):
    labelled_embedding: LabelledEmbedding | None

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor | None = None,
        return_all_hiddens: bool = False,
        token_embeddings: Tensor | None = None,
        src_labels: Tensor | None = None,
    ) -> dict[str, list[Tensor]]:
        if self.labelled_embedding is not None:
            token_embeddings = self.labelled_embedding(self.embed_tokens(src_tokens), src_labels)
        return super().forward(src_tokens, src_lengths, return_all_hiddens, token_embeddings)


@register_model("transformer_coref")
class CorefTransformer(FineTunable, TransformerModel):
    @classmethod
    def build_model(cls, args: Namespace | DictConfig, spec: TranslatorSpec) -> "CorefTransformer":
        require_spec(spec, "transformer_coref")
        if isinstance(args, DictConfig):
            options: Any = OmegaConf.to_container(args)
            args = Namespace(**options)
        args.max_source_positions, args.max_target_positions = spec.max_positions
        model = super().build_model(args, spec)
        dim, label_dim = args.encoder_embed_dim, spec.inputs.label_dim
        model.encoder.labelled_embedding = LabelledEmbedding(dim, label_dim) if spec.inputs.input_labels else None
        return model

    @classmethod
    def build_encoder(cls, args: Any, src_dict: Any, embed_tokens: nn.Embedding) -> CorefEncoder:
        return CorefEncoder(TransformerConfig.from_namespace(args), src_dict, embed_tokens)

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        prev_output_tokens: Tensor,
        src_labels: Tensor | None = None,
        **decoder_options: Any,
    ) -> tuple[Tensor, dict[str, Any]]:
        encoded = self.encoder(src_tokens, src_lengths, src_labels=src_labels)
        return self.decoder(prev_output_tokens, encoder_out=encoded, **decoder_options)

    def completed_weights(self, saved: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """New labels count for nothing. New markers lie near the mean embedding, which is an unlikely output."""
        weights = dict(saved)
        for name, own in self.state_dict().items():
            if name.startswith("encoder.labelled_embedding."):
                weights.setdefault(name, torch.eye(*own.shape))
            elif name.endswith(("embed_tokens.weight", "output_projection.weight")) and name in saved:
                rows = saved[name].float()
                if len(own) == len(rows) + len(MARKER_SYMBOLS):
                    # The same numbers for each name of a shared embedding.
                    noise = torch.randn(len(MARKER_SYMBOLS), rows.size(1), generator=torch.Generator().manual_seed(0))
                    weights[name] = torch.cat([rows, rows.mean(0) + _MARKER_SPREAD * rows.std() * noise])
        return weights


def _register_variant(name: str, layers: int, dim: int, ffn_dim: int, heads: int, dropout: float) -> None:
    """Sizes that flags can override. The decoder follows the encoder, and all are pre-norm, as in the thesis."""

    def fill_in(args: Any) -> None:
        def default(option: str, value: Any) -> None:
            setattr(args, option, getattr(args, option, value))

        sizes = {"layers": layers, "embed_dim": dim, "ffn_embed_dim": ffn_dim, "attention_heads": heads}
        for option, value in {**sizes, "normalize_before": True}.items():
            default(f"encoder_{option}", value)
            default(f"decoder_{option}", layers if option == "layers" else getattr(args, f"encoder_{option}"))
        default("dropout", dropout)
        base_architecture(args)

    register_model_architecture("transformer_coref", name)(fill_in)


_register_variant("transformer_coref", layers=6, dim=512, ffn_dim=2048, heads=8, dropout=0.1)
_register_variant("transformer_coref_deep", layers=12, dim=512, ffn_dim=2048, heads=8, dropout=0.1)  # the thesis's #1
_register_variant("transformer_coref_wide", layers=6, dim=768, ffn_dim=2048, heads=8, dropout=0.1)  # #2
_register_variant("transformer_coref_big", layers=12, dim=768, ffn_dim=2048, heads=12, dropout=0.2)  # #3
_register_variant("transformer_coref_tiny", layers=2, dim=64, ffn_dim=128, heads=4, dropout=0.1)
