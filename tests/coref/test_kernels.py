import copy

import pytest
import torch
from torch import nn

from fairseq_coref.coref.cpu import kernels


@pytest.fixture(params=[True, False], ids=["intel", "amd"])
def _on_either_vendor(request, monkeypatch):
    monkeypatch.setattr(kernels, "_MKL_IS_SLOW", kernels.HAS_ONEDNN and not request.param)


def test_attention_in_bf16_is_close_and_depends_on_no_other_segment(monkeypatch):
    monkeypatch.setattr(kernels, "_MKL_IS_SLOW", True)
    monkeypatch.setattr(kernels, "cpu_has_bf16", lambda: True)
    torch.manual_seed(0)
    parts = torch.randn(3, 200, 3, 2, 24).permute(2, 0, 3, 1, 4)
    exact, rounded = nn.functional.scaled_dot_product_attention(*parts), kernels.attention(parts, may_round=True)
    assert 1e-4 < (rounded - exact).norm() / exact.norm() < 0.01
    assert torch.equal(rounded[1:2], kernels.attention(parts[:, 1:2], may_round=True))
    assert torch.equal(kernels.attention(parts, may_round=False), exact)


@pytest.mark.usefixtures("_on_either_vendor")
@pytest.mark.parametrize("shape", [(700, 128), (7, 100, 128)])
@pytest.mark.parametrize("frozen", [None, "0.weight", "0.bias"])
def test_fast_layers_have_torch_s_results_and_gradients(shape, frozen):
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Linear(128, 192), nn.Tanh(), nn.Linear(192, 96, bias=False))
    if frozen:
        plain.get_parameter(frozen).requires_grad_(False)
    fast, values = copy.deepcopy(plain), torch.randn(shape)
    kernels.use_fast_layers(fast)
    assert type(fast[0]) is kernels.Linear

    def run(network):
        result = network(values).mul_(2)  # the scorers overwrite their sums too
        result.square().mean().backward()
        return result, {name: weight.grad for name, weight in network.named_parameters()}

    torch.testing.assert_close(run(fast), run(plain))


@pytest.mark.usefixtures("_on_either_vendor")
@pytest.mark.parametrize("layout", ["rows", "columns", "strided"])
@torch.no_grad()
def test_a_product_is_added_in_place_whatever_the_weight_s_layout(layout):
    torch.manual_seed(0)
    whole, values = torch.randn(256, 512), torch.randn(24, 16, 256)
    weight = {"rows": whole.view(512, 256)[:128], "columns": whole[:, :128].contiguous().T, "strided": whole[::2, ::2]}
    sums = torch.ones(32, 16, 128)
    kernels.add_linear(sums[8:], values, weight[layout])
    assert (sums[:8] == 1).all()
    torch.testing.assert_close(sums[8:], 1 + values @ weight[layout].T, atol=1e-3, rtol=0)


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99, 1])
def test_dropout_drops_its_share_everywhere_and_scales_the_rest(share):
    torch.manual_seed(0)
    values = torch.ones(50_001, 4, requires_grad=True)
    dropped = kernels.Dropout(share)(values)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([share] * 4, abs=0.01)  # each quarter of a draw
    assert (dropped[dropped != 0] * (1 - share)).allclose(torch.tensor(1.0))
    dropped.sum().backward()
    assert values.grad.equal(dropped)


@pytest.mark.parametrize("shape", [(), (0, 3), (3, 7)])
def test_dropout_follows_the_seed_and_rests_in_evaluation(shape):
    dropout, values = kernels.Dropout(0.3), torch.randn(shape).bfloat16()
    torch.manual_seed(1)
    first = dropout(values)
    torch.manual_seed(1)
    assert dropout(values).equal(first) and first.dtype == values.dtype
    assert dropout.eval()(values).equal(values)
