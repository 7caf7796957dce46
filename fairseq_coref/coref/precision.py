"""The number formats in which a trained network can run, each with the fastest kernels that the device has for it."""

import logging
import warnings
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor, nn

from fairseq_coref.coref.adapters import merge_adapters
from fairseq_coref.coref.cpu.kernels import HAS_ONEDNN, Linear, use_fast_layers
from fairseq_coref.devices import check_precision
from fairseq_coref.errors import InputError

log = logging.getLogger(__name__)

_DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16, "int8": torch.float32}

_INT8_FEATURES = 64  # a narrower layer costs little, and is often a score

Network = TypeVar("Network", bound=nn.Module)


def in_precision(network: Network, device: torch.device, name: str) -> Network:
    """The network itself, moved to the device and made ready for inference."""
    check_precision(name)
    if name == "int8" and device.type != "cpu":
        raise InputError(f"the precision int8 is for CPUs; on {device}, use fp16 or bf16")
    merge_adapters(network)
    network.to(device, _DTYPES[name]).eval()
    if device.type != "cpu":
        return network
    if name == "fp16" or (name == "bf16" and not cpu_has_bf16()):
        log.warning("%s is likely to be far slower than fp32 on this CPU; int8 is faster", name)
    use_fast_layers(network)
    for layer in network.modules():
        if isinstance(layer, Linear) and name == "int8" and min(layer.weight.shape) >= _INT8_FEATURES:
            layer.int8 = _quantize(layer)
    return network


def cpu_has_bf16() -> bool:
    if not torch.backends.mkldnn.is_available():
        return False
    if HAS_ONEDNN:  # on older x86 processors oneDNN would only emulate it
        return torch.cpu._is_avx512_bf16_supported()
    return torch.ops.mkldnn._is_mkldnn_bf16_supported()


def _quantize(layer: nn.Linear) -> Callable[[Tensor], Tensor]:
    """Whole-number weights with a scale for each output. The inputs are scaled anew in each call."""
    weight = layer.weight.detach()
    scales = weight.abs().amax(1).clamp(min=1e-12) / 127
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch deprecates these kernels, but has no others for every CPU
            whole = torch.quantize_per_channel(weight, scales, torch.zeros_like(scales).long(), 0, torch.qint8)
            packed = torch.ops.quantized.linear_prepack(whole, layer.bias)
    except (AttributeError, RuntimeError) as error:
        raise InputError(f"this build of torch has no int8 kernels for this CPU ({error})") from error
    # Without VNNI instructions, sums of products of 8 bits overflow, so the inputs get 7.
    return lambda values: torch.ops.quantized.linear_dynamic(values, packed, not torch.cpu._is_vnni_supported())
