import pytest
import torch
import transformers

from fairseq_coref.coref.cpu import attention
from tests.encoders import FAMILIES, save_encoder

SUBWORDS = 12


def states(transformer, lengths):
    torch.manual_seed(0)
    ids, is_real = (
        torch.randint(5, 30, (len(lengths), SUBWORDS)),
        torch.arange(SUBWORDS) < torch.tensor(lengths)[:, None],
    )
    with torch.inference_mode():
        return transformer(input_ids=ids, attention_mask=is_real.long()).last_hidden_state[is_real]


def sharpened(transformer):
    """Fresh weights attend evenly, whatever the scores are."""
    with torch.no_grad():
        for weight in transformer.parameters():
            weight += 0.3 * torch.randn_like(weight)
    return transformer.eval()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("squares", [1, 4, 100], ids=["one head", "two segments", "all at once"])
def test_blocks_give_the_encoder_s_own_states(family, squares, tmp_path, monkeypatch):
    transformer = sharpened(transformers.AutoModel.from_pretrained(save_encoder(tmp_path, family)))
    batches = [[12, 12, 12], [12, 12, 9, 12, 1]]
    expected = [states(transformer, lengths) for lengths in batches]
    attention.use_block_attention(transformer)
    monkeypatch.setattr(attention, "_BLOCK_SCORES", squares * SUBWORDS**2)
    if family != "deberta-v2":  # which keeps its own attention
        monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", None)
    torch.testing.assert_close([states(transformer, lengths) for lengths in batches], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("family, scores", [("gpt2", 2**20), ("bert", SUBWORDS**2 - 1)], ids=["causal", "too long"])
def test_other_attention_is_left_to_torch(family, scores, monkeypatch):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 30}
    transformer = sharpened(transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **sizes)))
    expected = states(transformer, [12, 12])
    attention.use_block_attention(transformer)
    monkeypatch.setattr(attention, "_BLOCK_SCORES", scores)
    assert torch.equal(states(transformer, [12, 12]), expected)
