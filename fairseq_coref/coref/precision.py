"""The number formats in which a trained network can run, each with the fastest kernels that the device has for it."""

import logging
import math
from typing import Any

import torch

from fairseq_coref.coref.adapters import merge_adapters
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.cpu.bert import Bert
from fairseq_coref.coref.cpu.int8 import Int8Matrix, input_spreads
from fairseq_coref.coref.cpu.kernels import HAS_ONEDNN, Linear, cpu_has_bf16, use_fast_layers
from fairseq_coref.coref.encoder import segment_groups
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.prediction import Predictor
from fairseq_coref.coref.spans import SpanProposer
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.devices import check_precision
from fairseq_coref.documents import Document
from fairseq_coref.errors import InputError

log = logging.getLogger(__name__)

_DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16, "int8": torch.float32}

_INT8_DIM = 128  # a narrower encoder is no faster in int8
_INT8_ERROR = 0.12  # of the vectors

# It shows which of a layer's inputs are large. They are the same few in any text and language.
_SAMPLE = (
    "When Maria Lopez came to Boston in 1998 , she found that the old harbour was gone . Its workers had moved north ,"
    " and they took their families with them . I asked her why . She said : we can not know what he wants , but you"
    " should read this report on water , energy and prices before it is too late !"
)


def for_inference(checkpoint: Checkpoint, device: torch.device, precision: str | None) -> Predictor:
    """The model on the device, by default in the fastest precision that keeps its accuracy."""
    check_precision(precision or "fp32")
    if precision == "int8" and device.type != "cpu":
        raise InputError(f"the precision int8 is for CPUs; on {device}, use fp16 or bf16")
    network, featurizer = checkpoint.restore(for_cpu_inference=device.type == "cpu")
    transformer, chosen = network.encoder.transformer, precision or default_precision(device, network)
    if chosen == "int8" and not (HAS_ONEDNN and transformer):
        log.warning("int8 is for a Hugging Face encoder, on an x86 CPU with AVX2; using fp32")
        chosen = "fp32"
    merge_adapters(network)
    if isinstance(transformer, Bert):
        transformer.fuse()
    network.to(device, _DTYPES[chosen]).eval()
    if device.type == "cpu":
        if chosen == "fp16" or (chosen == "bf16" and not cpu_has_bf16()):
            log.warning("%s is likely to be far slower than fp32 on this CPU; int8 is faster", chosen)
        use_fast_layers(network)
    if chosen == "int8" and not _quantize(transformer, featurizer, math.inf if precision else _INT8_ERROR):
        chosen = "fp32"
    return Predictor(network, featurizer, device, chosen)


def default_precision(device: torch.device, network: SpanRanker) -> str:
    """bf16 cannot overflow, as fp16 can. int8 is for the kind of network on which its loss was measured."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp32"
    is_measured = isinstance(network.encoder.transformer, Bert) and isinstance(network.proposer, SpanProposer)
    return "int8" if HAS_ONEDNN and is_measured and network.encoder.dim >= _INT8_DIM else "fp32"


@torch.no_grad()
def _quantize(transformer: Any, featurizer: Featurizer, most_error: float) -> bool:
    """Leaves it as it is, and returns false, if that changes the sample's vectors by more than `most_error`.

    The head stays in fp32: rounding would blow up the tiny differences that batching makes to its sums.
    """
    inputs = next(segment_groups(collate([featurizer(Document("sample", _SAMPLE.split(), [0]))], featurizer)))
    layers = [layer for layer in transformer.modules() if isinstance(layer, Linear)]
    with input_spreads(layers) as spreads:
        exact = transformer(**inputs).last_hidden_state[0]
    for layer, spread in spreads.items():
        layer.int8 = Int8Matrix(layer.weight, layer.bias, spread)
    error = (transformer(**inputs).last_hidden_state[0] - exact).norm() / (exact - exact.mean(0)).norm()
    log.debug("int8 changes the encoder's vectors by %.3f", error)
    for layer in spreads:
        if error > most_error:
            layer.int8 = None
        elif isinstance(transformer, Bert):  # it never reads a weight itself
            del layer.weight
    return not error > most_error
