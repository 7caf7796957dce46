"""`--arch cadec`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Optional

import torch
import torch.nn.functional as F
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, register_model
from torch import Tensor, nn

from fairseq_coref.errors import InputError
from fairseq_coref.flags import check_ranges, flag
from fairseq_coref.translation.batches import Batch, predicted_targets
from fairseq_coref.translation.models.building import rebuild_model, require_spec
from fairseq_coref.translation.models.cadec.base import FrozenBase, TransformerBase
from fairseq_coref.translation.models.cadec.decoder import Memories, Shape
from fairseq_coref.translation.models.cadec.drafts import Drafter
from fairseq_coref.translation.models.cadec.memory import MemoryProjection, Sentences, one_hot_scale
from fairseq_coref.translation.models.cadec.reading import Kept, Reading
from fairseq_coref.translation.models.cadec.stacked import PretrainedBase, StackedDecoder
from fairseq_coref.translation.models.transformer import permute_labels, random_orders
from fairseq_coref.translation.options import InputOptions
from fairseq_coref.translation.spec import TranslatorSpec

# ruff: noqa: UP045  (fairseq cannot parse `int | None`)

_Init: Any = ChoiceEnum(["base", "random"])
# A copy of the base's attention would spread over all sentences. This head start keeps it on the current one at first.
_WARM_CONTEXT_BIAS = -3.0


@dataclass
class CadecConfig(FairseqDataclass):
    base_checkpoint: Optional[str] = flag(None, "the model to refine: ours, stock fairseq's or Hugging Face's")
    cadec_layers: Optional[int] = flag(None, "depth of the second decoder (default: the base's; 2 if pretrained)", 1)
    cadec_init: _Init = flag("base", "start the second decoder as a copy of the base's, or at random")
    dropout: Optional[float] = flag(None, "dropout probability (default: the base's)")
    attention_dropout: Optional[float] = flag(None, "dropout of attention weights (default: the base's)")
    activation_dropout: Optional[float] = flag(None, "dropout within the feed-forward part (default: the base's)")
    draft_sampled_share: float = flag(0.5, "share of training drafts that are samples instead of references", 0, 1)
    draft_temperature: float = flag(0.5, "temperature of those samples", 0)
    draft_sample_noise: float = flag(0.1, "share of a sampled draft's subwords that is replaced", 0, 1)
    draft_reference_noise: float = flag(0.2, "share of a reference draft's subwords that is replaced", 0, 1)
    keep_base_gb: float = flag(0.0, "keep the base's states, and one draft a sentence, in up to this many GB", 0)


class MemoryEncoder(FairseqEncoder):
    """The frozen base, and the projections from its states to the two memories."""

    def __init__(self, base: FrozenBase, shape: Shape, options: InputOptions, context_bias: float) -> None:
        super().__init__(base.vocabulary.source_dictionary)
        self.base, self.options = base, options
        self.label_scale = one_hot_scale(shape.dim)
        sizes = shape.dim, shape.heads, shape.layers, options.context
        label_dim = options.label_dim if options.output_labels else 0
        self.source = MemoryProjection(base.source_features + label_dim, *sizes, context_bias)
        self.target = MemoryProjection(base.target_features, *sizes, context_bias=0)

    def forward(
        self, sources: Sequence[Sentences], targets: Sequence[Sentences], examples: int, current: tuple[Tensor, Tensor]
    ) -> Memories:
        """`current` is each example's own sentence: the base's states, and which of them are real."""
        encoding = self.base.stacked_encoding(*current)
        return Memories(self.source(sources, examples), self.target(targets, examples), current=encoding)

    def labelled(self, states: Tensor, labels: Tensor | None) -> Tensor:
        """The features of source subwords."""
        states = self.base.remembered(states)
        if labels is None or not self.options.output_labels:
            return states
        return torch.cat([states, F.pad(labels, (0, 0, *self.base.frame)).to(states.dtype) * self.label_scale], dim=-1)

    def reorder_encoder_out(self, encoder_out: Memories, new_order: Tensor) -> Memories:
        """Rows only multiply, or swap within an example, or leave with their example; only the last moves memory."""
        source, target, rows, current = encoder_out
        current = current and current.select(new_order)
        examples = len(source.bias)
        if len(new_order) >= examples * rows:
            return Memories(source, target, len(new_order) // examples, current)
        kept = new_order[::rows] // rows
        return Memories(source.select(kept), target.select(kept), rows, current)


@register_model("cadec", dataclass=CadecConfig)
class Cadec(FairseqEncoderDecoderModel):
    def __init__(self, cfg: CadecConfig, base: FrozenBase, options: InputOptions) -> None:
        changes = {name: getattr(cfg, name) for name in ("dropout", "attention_dropout", "activation_dropout")}
        changes["layers"] = cfg.cadec_layers
        shape = base.shape._replace(**{name: value for name, value in changes.items() if value is not None})
        is_warm = str(cfg.cadec_init) == "base" and base.can_be_copied
        encoder = MemoryEncoder(base, shape, options, _WARM_CONTEXT_BIAS if is_warm else 0)
        super().__init__(encoder, base.second_decoder(shape))
        self.drafter = Drafter(
            cfg.draft_sampled_share, cfg.draft_temperature, cfg.draft_sample_noise, cfg.draft_reference_noise
        )
        self._is_warm = is_warm
        self._kept = Kept(cfg.keep_base_gb * 1e9) if cfg.keep_base_gb else None

    @classmethod
    def build_model(cls, cfg: CadecConfig, spec: TranslatorSpec) -> "Cadec":
        require_spec(spec, "cadec")
        check_ranges(cfg, CadecConfig)
        assert spec.base_config is not None
        base = (PretrainedBase if spec.pretrained else TransformerBase)(
            rebuild_model(spec.base_config, spec), spec.vocabulary
        )
        if str(cfg.cadec_init) != "base" and not base.can_be_copied:
            raise InputError("on a pretrained base, the second pass always starts as the base; leave out --cadec-init")
        if cfg.keep_base_gb and (spec.inputs.input_labels or spec.inputs.vector_dim):
            raise InputError("--keep-base-gb needs a base that reads neither labels nor mention vectors")
        return cls(cfg, base, spec.inputs)

    @property
    def base(self) -> FrozenBase:
        return self.encoder.base

    def forward(
        self, prev_output_tokens: Tensor, sentences: Sequence[Batch], **decoder_options: Any
    ) -> tuple[Tensor, None]:
        """`sentences` are groups from `CadecCollater`. The first holds each example's current sentence, in order."""
        examples, options = len(prev_output_tokens), self.encoder.options
        orders = random_orders(examples, options.label_dim, prev_output_tokens.device) if self.training else None
        with torch.no_grad():
            read = [self._read(group, orders, is_current=not number) for number, group in enumerate(sentences)]
            sources, targets, (current, *_) = zip(*read, strict=True)
            if self._kept and isinstance(self.decoder, StackedDecoder):
                decoder_options["base_states"] = current.last_states(sentences[0]["translations"])
        memories = self.encoder(sources, targets, examples, (current.states, current.is_real))
        return self.decoder(prev_output_tokens, memories, **decoder_options)

    def get_targets(self, sample: Batch, net_output: Any) -> Tensor:
        return predicted_targets(sample)

    def max_positions(self) -> tuple[int, int]:
        return self.base.model.max_positions()

    def max_decoder_positions(self) -> int:
        return self.base.model.max_decoder_positions()

    def _read(self, group: Batch, orders: Tensor | None, is_current: bool) -> tuple[Sentences, Sentences, Reading]:
        """Run the base over both sides. One order of labels serves all sentences of an example."""
        base, encoder_input, labels = self.base, group["encoder_input"], group["labels"]
        if labels is not None and orders is not None:
            labels = permute_labels(labels, orders[group["examples"]])
        if self.encoder.options.input_labels:
            encoder_input = {**encoder_input, "src_labels": labels}
        reading, translations = Reading(base, encoder_input, self._kept), group["translations"]
        if is_current:
            translations = self._drafts(reading, translations)
        features = base.read(translations, reading.last_states(translations))
        places = group["examples"], group["distances"]
        return (
            Sentences(self.encoder.labelled(reading.states, labels), reading.is_real, *places),
            Sentences(features, translations != base.vocabulary.pad, *places),
            reading,
        )

    def _drafts(self, reading: Reading, references: Tensor) -> Tensor:
        base, drafter, states, is_real = self.base, self.drafter, reading.states, reading.is_real
        if not self.training:
            return reading.drafts(lambda rows: drafter.for_validation(base, states[rows], is_real[rows]), "validation")
        return reading.drafts(
            lambda rows: drafter.for_training(base, states[rows], is_real[rows], references[rows]),
            "training",
            references if drafter.sampled_share < 1 else None,
        )

    def start_as_base(self) -> None:
        """Once the base has its weights, copy them where they fit.

        What the base has no weights for adds nothing at first, except labels: from zero they would find no use.
        """
        if not self._is_warm:
            return
        for layer in self.decoder.layers:
            for output in (
                layer.self_attn.out_proj,
                layer.encoder_attn.out_proj,
                layer.target_attn.out_proj,
                layer.fc2,
            ):
                nn.init.zeros_(output.weight)
                nn.init.zeros_(output.bias)
        for projection in (*self.encoder.source.keys, *self.encoder.source.values):
            nn.init.zeros_(projection.weight[:, -self.encoder.source.distances :])
        self.encoder.base.copy_into(self.decoder, self.encoder.source)
