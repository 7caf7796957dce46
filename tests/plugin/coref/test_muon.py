import torch

from fairseq_coref.coref.training.muon import muon_steps
from tests.training import changed, train, weights


def test_a_step_is_the_gradient_with_equal_singular_values():
    torch.manual_seed(0)
    uneven = torch.randn(8, 64) * torch.arange(1, 9)[:, None]
    gradients = [uneven, uneven.T.clone(), torch.randn(16, 200), torch.zeros(8, 64)]
    *steps, idle = muon_steps(gradients, [torch.zeros_like(each) for each in gradients])
    for gradient, step in zip(gradients, steps, strict=False):
        left, _, right = torch.linalg.svd(gradient, full_matrices=False)
        torch.testing.assert_close(step, left @ right * 0.25 * max(step.shape) ** 0.5, atol=2e-3, rtol=0)
    assert not idle.any()


def test_it_learns_and_resumes_exactly(stories, tiny_encoder, tmp_path):
    flags = "--muon --scorer-dim 8 --lr 5e-3 --encoder-lr 3e-3 --total-num-update 80 --disable-validation --max-epoch"
    first, *_, last = train(stories, tiny_encoder, tmp_path / "whole", f"{flags} 3").logs("train")
    assert float(last["train_loss"]) < float(first["train_loss"]) * 0.7
    for epochs in (1, 3):
        train(stories, tiny_encoder, tmp_path / "parts", f"{flags} {epochs}")
    assert not changed(weights(tmp_path / "whole"), weights(tmp_path / "parts"))
