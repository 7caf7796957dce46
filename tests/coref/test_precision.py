import copy

import pytest
import torch
from torch import nn

from fairseq_coref.coref import precision
from fairseq_coref.coref.cpu import kernels
from fairseq_coref.coref.precision import in_precision
from fairseq_coref.errors import InputError

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _with_onednn_on_any_x86(monkeypatch):
    monkeypatch.setattr(kernels, "_IS_INTEL", False)
    monkeypatch.setattr(kernels, "_HAS_AVX512", True)


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.Dropout(), nn.Linear(128, 64, bias=False), nn.Linear(64, 1))


@pytest.mark.parametrize(
    "name, rows, least, most",
    [("fp32", 700, 0, 1e-5), ("int8", 700, 1e-4, 0.05), ("bf16", 8, 1e-4, 0.05), ("fp16", 8, 1e-5, 0.01)],
)
@torch.inference_mode()
def test_each_precision_errs_as_much_as_its_numbers_do(name, rows, least, most):
    exact, values = network().eval(), torch.randn(rows, 2, 64).transpose(0, 1)
    fast = in_precision(copy.deepcopy(exact).train(), CPU, name)
    error = (fast(values.to(fast[0].weight.dtype)) - exact(values)).norm() / exact(values).norm()
    assert least <= error < most
    assert fast.state_dict().keys() == exact.state_dict().keys()


def test_a_cpu_without_bf16_is_pointed_to_int8(monkeypatch, caplog):
    monkeypatch.setattr(precision, "cpu_has_bf16", lambda: False)
    in_precision(network(), CPU, "bf16")
    assert "int8 is faster" in caplog.text


@pytest.mark.parametrize("device, name, message", [("cpu", "fp8", "one of fp32"), ("meta", "int8", "is for CPUs")])
def test_impossible_precisions_are_refused(device, name, message):
    with pytest.raises(InputError, match=message):
        in_precision(network(), torch.device(device), name)
