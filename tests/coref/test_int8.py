import pytest
import torch
from torch import nn

from fairseq_coref.coref.cpu.int8 import Int8Matrix, Spread, input_spreads
from fairseq_coref.coref.cpu.kernels import HAS_ONEDNN
from tests.training import changed, train, weights

pytestmark = pytest.mark.skipif(not HAS_ONEDNN, reason="int8 needs an x86 CPU with AVX2")


def error(ours, exact):
    return float((ours - exact).norm() / exact.norm())


@pytest.fixture
def layer_and_values():
    torch.manual_seed(0)
    layer, values = nn.Linear(256, 96).requires_grad_(False), torch.randn(3, 40, 256)
    values[..., :2] *= 60  # as in a real encoder, whose weights for these are small
    layer.weight[:, :2] /= 60
    return layer, values


def test_products_and_gradients_are_close_though_a_few_inputs_are_huge(layer_and_values):
    layer, values = layer_and_values
    with input_spreads([layer]) as spreads:
        layer(values)
    matrix = Int8Matrix(layer.weight, layer.bias, spreads[layer])
    values.requires_grad_()
    gradient = torch.randn(3, 40, 96)
    ours, exact = matrix(values), layer(values)
    assert error(ours.detach(), exact.detach()) < 0.02
    assert error(*(torch.autograd.grad(each, values, gradient)[0] for each in (ours, exact))) < 0.02


def test_the_largest_products_do_not_overflow():
    values = torch.ones(1, 256)
    values[0, 0] = 0
    matrix = Int8Matrix(torch.ones(16, 256), None, Spread(torch.zeros(256), torch.ones(256)))
    torch.testing.assert_close(matrix(values), torch.full((1, 16), 255.0))


def test_a_row_depends_on_no_other(layer_and_values):
    layer, values = layer_and_values
    matrix = Int8Matrix(layer.weight, layer.bias, Spread(torch.zeros(256), torch.ones(256)))
    assert torch.equal(matrix(values)[1, :20], matrix(values[1, :20]))
    assert torch.equal(matrix(torch.zeros(1, 256))[0], layer.bias)


def test_adapters_train_through_int8_much_as_in_fp32(stories, tiny_encoder, tmp_path):
    flags = "--lora-rank 2 --max-update 3 --log-interval 1 --disable-validation --cpu --dropout 0 --encoder-dropout 0"
    runs = [train(stories, tiny_encoder, tmp_path / name, f"{flags} {name}") for name in ("--seed=1", "--int8-frozen")]
    exact, rounded = ([float(log["loss"]) for log in run.logs("train_inner")] for run in runs)
    assert rounded == pytest.approx(exact, rel=0.02)
    different = changed(weights(tmp_path / "--seed=1"), weights(tmp_path / "--int8-frozen"))
    assert {name.rpartition(".")[2] for name in different if ".transformer." in name} == {"lora_up", "lora_down"}
    whole = train(stories, tiny_encoder, tmp_path / "whole", "--max-update 1 --cpu --int8-frozen", check=False)
    assert "needs --lora-rank or --freeze-layers" in whole.error
