"""`--arch pretrained_seq2seq`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Optional

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, register_model
from torch import Tensor

from fairseq_coref.errors import InputError
from fairseq_coref.flags import check_ranges, flag
from fairseq_coref.translation.batches import Batch, predicted_targets
from fairseq_coref.translation.description import ARCH
from fairseq_coref.translation.models.building import FineTunable, require_spec
from fairseq_coref.translation.models.huggingface.additions import SourceAdditions
from fairseq_coref.translation.models.huggingface.decoder import PretrainedDecoder
from fairseq_coref.translation.models.huggingface.network import Encoding, Network
from fairseq_coref.translation.options import InputOptions
from fairseq_coref.translation.spec import TranslatorSpec
from fairseq_coref.translation.vocabulary import Vocabulary

# ruff: noqa: UP045  (fairseq cannot parse `int | None`)


@dataclass
class PretrainedConfig(FairseqDataclass):
    pretrained_model: Optional[str] = flag(None, "a hub name or a folder (default: the one the data was prepared for)")
    dropout: Optional[float] = flag(None, "every dropout probability of the model (default: its own)")
    freeze_embeddings: bool = flag(False, "do not train the embeddings and the output projection")
    lora_rank: int = flag(0, "train adapters of this rank in place of the pretrained weights", 0)
    lora_alpha: Optional[float] = flag(None, "adapters are scaled by this over their rank (default: twice the rank)")
    lora_targets: Optional[str] = flag(None, "the layers that get adapters, such as q,v (default: all linear ones)")


class PretrainedEncoder(FairseqEncoder):
    def __init__(self, network: Network, options: InputOptions, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary.source_dictionary)
        self.network, self._max_positions = network, options.max_source_positions
        self.additions = SourceAdditions(network.source_embedding.embedding_dim, options, vocabulary)

    def max_positions(self) -> int:
        return self._max_positions

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None, **features: Any) -> Encoding:
        return self.network.encode(*self.additions(src_tokens, **features))

    def reorder_encoder_out(self, encoder_out: Encoding, new_order: Tensor) -> Encoding:
        return encoder_out.select(new_order)


@register_model(ARCH, dataclass=PretrainedConfig)
class PretrainedSeq2Seq(FineTunable, FairseqEncoderDecoderModel):
    def __init__(self, cfg: PretrainedConfig, network: Network, options: InputOptions, vocabulary: Vocabulary) -> None:
        decoder = PretrainedDecoder(network, vocabulary.target_dictionary, options.max_target_positions)
        super().__init__(PretrainedEncoder(network, options, vocabulary), decoder)
        self.network, self.transformer = network, network.transformer
        self._merge: Callable[[], object] | None = None
        if cfg.freeze_embeddings:
            for part in (self.transformer.get_input_embeddings(), network.source_embedding, network.target_embedding):
                part.requires_grad_(False)
            network.head.requires_grad_(False)
        if cfg.lora_rank:
            self._merge = _add_adapters(self.transformer, cfg.lora_rank, cfg.lora_alpha, cfg.lora_targets)

    @classmethod
    def build_model(cls, cfg: PretrainedConfig, spec: TranslatorSpec) -> "PretrainedSeq2Seq":
        require_spec(spec, ARCH)
        _check_flags(cfg)
        assert spec.pretrained is not None
        network = Network(spec.pretrained.build(cfg.dropout), *spec.vocabulary.pretrained_tokenizers)
        return cls(cfg, network, spec.inputs, spec.vocabulary)

    def forward(
        self, src_tokens: Tensor, prev_output_tokens: Tensor, predicted: Tensor | None = None, **features: Any
    ) -> tuple[Tensor, None]:
        return self.decoder(prev_output_tokens, self.encoder(src_tokens, **features), predicted=predicted)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "PretrainedSeq2Seq":
        """Every cast passes here. As in transformers, layers that overflow in fp16, such as T5's `wo`, stay in fp32."""
        wide = set(self.transformer._keep_in_fp32_modules or ())
        kept = {id(weight) for name, weight in self.transformer.named_parameters() if wide & set(name.split("."))}

        def convert(tensor: Tensor) -> Tensor:
            converted = fn(tensor)
            return tensor.to(converted.device) if id(tensor) in kept and converted.dtype == torch.float16 else converted

        return super()._apply(convert, recurse)

    def get_targets(self, sample: Batch, net_output: Any) -> Tensor:
        return predicted_targets(sample)

    def completed_weights(self, saved: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Additions and adapters that the checkpoint lacks stay as they are: no-ops."""
        weights = dict(saved)
        for name, weight in self.state_dict().items():
            unadapted = name.replace(".base_layer.", ".")  # its name before its layer got an adapter
            if name not in weights and unadapted in weights:
                weights[name] = weights.pop(unadapted)
            elif name.startswith("encoder.additions.") or ".lora_" in name:
                weights.setdefault(name, weight)
        return weights

    def merge_adapters(self) -> None:
        if self._merge is not None:
            self._merge()
            self._merge = None

    def make_generation_fast_(self, **options: Any) -> None:
        self.merge_adapters()
        self.requires_grad_(True)  # autocast keeps its bf16 copy only of such weights, and casts others at every step
        self.eval()


def _check_flags(cfg: PretrainedConfig) -> None:
    if cfg.dropout is not None and not 0 <= cfg.dropout < 1:
        raise InputError(f"--dropout must be at least 0 and below 1, not {cfg.dropout}")
    check_ranges(cfg, PretrainedConfig)
    if cfg.lora_alpha is not None and cfg.lora_alpha <= 0:
        raise InputError(f"--lora-alpha must be above 0, not {cfg.lora_alpha}")
    if not cfg.lora_rank and (cfg.lora_alpha or cfg.lora_targets):
        raise InputError("--lora-alpha and --lora-targets need --lora-rank")


def _add_adapters(transformer: Any, rank: int, alpha: float | None, targets: str | None) -> Callable[[], object]:
    """In place, as no-ops, with all else frozen. Returns the function that folds them into the weights."""
    try:
        import peft
    except ImportError:
        raise InputError("a model with --lora-rank needs peft: pip install peft") from None

    modules = targets.split(",") if targets else "all-linear"
    config = peft.LoraConfig(r=rank, lora_alpha=alpha or 2 * rank, target_modules=modules)  # type: ignore[arg-type]
    head = transformer.get_output_embeddings()
    try:
        tuner = peft.LoraModel(transformer, config, "default")
    except ValueError as error:
        raise InputError(f"--lora-targets {targets}: {str(error).splitlines()[0]}") from error
    if transformer.get_output_embeddings() is not head:
        raise InputError(f"--lora-targets {targets}: the output projection takes no adapter")
    return tuner.merge_and_unload
