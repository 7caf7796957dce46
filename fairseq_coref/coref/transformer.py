"""Hugging Face encoders: fetching one, and building it again from what a checkpoint keeps of it.

transformers is imported on use: that takes seconds, and resolving with `cpu/bert.py` does without it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_coref.coref.adapters import is_adapter, layer_stack
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.cpu.bert import Bert, is_bert
from fairseq_coref.coref.cpu.kernels import Linear
from fairseq_coref.errors import InputError
from fairseq_coref.pretrained.loading import config_from_json, config_to_json, load_model, loading


@dataclass(frozen=True)
class EncoderFiles:
    """All of an encoder but its weights, as plain text."""

    name: str  # as it was given; never used to load
    config_json: str
    tokenizer_json: str
    unknown_piece: int  # the id of the unknown subword


def fetch_encoder_files(name: str, layers: int = 0) -> EncoderFiles:
    """With `layers`, of the encoder that has only so many of its lowest."""
    from fairseq_coref.pretrained.old_encoders import load_config, load_tokenizer

    with loading(name, "the encoder "):
        config = load_config(name)
        tokenizer = load_tokenizer(name, config)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(f"the encoder {name}: its tokenizer is not one of the `tokenizers` library")
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
        raise InputError(f"the encoder {name}: it has no tokenizer files")
    if layers:
        if not is_bert(config.to_dict()) or layers > config.num_hidden_layers:
            raise InputError(f"--encoder-layers {layers} needs a BERT, RoBERTa or XLM-R with at least so many")
        config.num_hidden_layers = layers
    unknown = next((each for each in (tokenizer.unk_token_id, tokenizer.pad_token_id) if each is not None), 0)
    return EncoderFiles(name, config_to_json(config), tokenizer.backend_tokenizer.to_str(), unknown)


def build_transformer(files: EncoderFiles, cfg: NetworkConfig, weights_from: str | None = None) -> Any:
    """The encoder with the weights of a name or folder; or else uninitialised, for a checkpoint to fill."""
    import transformers
    from transformers.initialization import no_init_weights

    config = _build_config(files, cfg)
    if weights_from is None:
        with no_init_weights():
            return _encoder_of(transformers.AutoModel.from_config(config, trust_remote_code=False))
    model, absent = load_model(transformers.AutoModel, weights_from, "the encoder ", config=config)
    encoder = _encoder_of(model)
    used = set(used_parameters(encoder))
    missing = [name for name, weight in model.named_parameters() if name in absent and weight in used]
    if missing:
        raise InputError(f"the encoder {weights_from}: {len(missing)} weights are missing, first {missing[0]}")
    return encoder


def used_parameters(transformer: Any) -> list[nn.Parameter]:
    """The weights that the last hidden states depend on, which leaves out a pooler."""
    with torch.enable_grad(), torch.random.fork_rng(devices=[]):
        pending = [transformer(input_ids=torch.full((1, 4), 3)).last_hidden_state.grad_fn]
    seen = set()
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            pending.extend(parent for parent, _ in node.next_functions)
    reached = {node.variable for node in seen if hasattr(node, "variable")}
    return [weight for weight in transformer.parameters() if weight in reached]


def check_segment_length(transformer: Any, segment_pieces: int) -> None:
    """Refuse segments that the encoder has no positions for. Families reserve positions differently."""
    positions = getattr(transformer.config, "max_position_embeddings", None)
    if positions is None or positions < 0 or segment_pieces <= positions - 4:
        return
    if not _can_read(transformer, segment_pieces):
        raise InputError(
            f"--segment-pieces {segment_pieces} is too long for this encoder, which has {positions} positions"
            " and may reserve two of them"
        )


def _can_read(transformer: Any, subwords: int) -> bool:
    if isinstance(transformer, Bert):
        return subwords <= transformer.max_subwords
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            transformer(input_ids=torch.full((1, subwords), 3))
    except (IndexError, RuntimeError, ValueError):
        return False
    return True


def token_types(transformer: Any) -> Tensor:
    """The embeddings (types, dim) that `--mark-capitals` needs two of."""
    found = (weight for name, weight in transformer.named_parameters() if "token_type_embeddings" in name)
    if len(types := next(found, torch.empty(0))) < 2:
        raise InputError("--mark-capitals needs an encoder with two token types, as BERT has")
    return types


def freeze(transformer: Any, embeddings: bool, layers: int) -> None:
    """Stop training the unused weights, the word embeddings, and the lowest layers with all that lies below them.

    An encoder that has adapters trains nothing else.
    """
    used = set(used_parameters(transformer))
    frozen = [weight for weight in transformer.parameters() if weight not in used]
    if any(is_adapter(name) for name, _ in transformer.named_parameters()):
        frozen += [weight for name, weight in transformer.named_parameters() if not is_adapter(name)]
    if embeddings:
        frozen += transformer.get_input_embeddings().parameters()
    if layers:
        stack = layer_stack(transformer)
        if not 0 < layers <= len(stack):
            raise InputError(f"--freeze-layers {layers}: the encoder has {len(stack)} separate layers")
        for weight in transformer.parameters():
            if layers < len(stack) and weight is next(stack[layers].parameters()):
                break
            frozen.append(weight)
    for weight in frozen:
        weight.requires_grad_(False)


def enable_checkpointing(transformer: Any) -> None:
    if not transformer.supports_gradient_checkpointing:
        raise InputError(f"--gradient-checkpointing: transformers has none for {transformer.config.model_type}")
    # transformers 5 is renaming this method
    enable = getattr(transformer, "activation_checkpointing_enable", None) or transformer.gradient_checkpointing_enable
    enable({"use_reentrant": False})


def _build_config(files: EncoderFiles, cfg: NetworkConfig) -> Any:
    def with_dropout(name: str, value: float) -> float:
        if "dropout" not in name and not name.endswith("pdrop"):
            return value
        overrides = [cfg.encoder_attention_dropout] if name.startswith(("attention", "attn")) else []
        return next(rate for rate in [*overrides, cfg.encoder_dropout, value] if rate is not None)

    return config_from_json(files.config_json, with_dropout)


def _encoder_of(model: Any) -> Any:
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    for name, layer in encoder.named_modules():
        if type(layer) is nn.Linear and name.rpartition(".")[2] in (model._keep_in_fp32_modules or ()):
            layer.__class__ = _WideLinear
    return encoder


class _WideLinear(Linear):
    """A layer that overflows in fp16, such as T5's `wo`. As in transformers, it stays in fp32."""

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        def convert(tensor: Tensor) -> Tensor:
            converted = fn(tensor)
            return tensor.to(converted.device) if converted.dtype == torch.float16 else converted

        return super()._apply(convert, recurse)
