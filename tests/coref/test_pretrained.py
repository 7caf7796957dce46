"""Encoders load as their makers meant them, and fetch no code."""

import json
import shutil

import pytest
import torch
import transformers
from tokenizers import Tokenizer

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.transformer import build_transformer, fetch_encoder_files, used_parameters
from fairseq_coref.errors import InputError
from fairseq_coref.pretrained.loading import kept_entries
from tests.encoders import save_encoder

IDS = torch.tensor([[2, 7, 8, 9, 3]])


def load(folder):
    return build_transformer(fetch_encoder_files(str(folder)), NetworkConfig(), str(folder))


def without_entries(encoder, folder, *names):
    shutil.copytree(encoder, folder)
    entries = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({name: entries[name] for name in entries.keys() - set(names)}))
    (folder / "tokenizer_config.json").unlink()
    return folder


def test_no_kernels_are_asked_for(tiny_encoder, monkeypatch):
    asked = []
    monkeypatch.setattr(transformers.PreTrainedModel, "set_use_kernels", lambda _, use, *__: asked.append(use))
    load(tiny_encoder)
    assert not any(asked)


def test_only_entries_that_fetch_code_or_name_a_place_are_dropped():
    kept = {"conv_kernel_size": 3, "kernel_sizes": [3], "quantization_dim": 8, "router_dtype": "float32"}
    dropped = ["attn_implementation", "_attn_implementation_internal", "experts_implementation", "auto_map"]
    dropped += ["quantization_config", "kernel_config", "_name_or_path", "dtype", "torch_dtype"]
    entries = kept | dict.fromkeys(dropped, "someone/code")
    assert kept_entries(entries | {"encoder": entries}) == kept | {"encoder": kept}


def test_deberta_keeps_its_convolution(tmp_path):
    config = transformers.AutoConfig.from_pretrained(save_encoder(tmp_path, "deberta-v2"))
    config.conv_kernel_size = 3
    original = transformers.AutoModel.from_config(config).eval()
    original.save_pretrained(tmp_path)
    assert torch.equal(load(tmp_path)(IDS).last_hidden_state, original(IDS).last_hidden_state)
    assert build_transformer(fetch_encoder_files(str(tmp_path)), NetworkConfig()).encoder.conv is not None


def test_no_layer_is_dropped_at_random(tiny_encoder, tmp_path):
    sizes = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    transformers.M2M100Config(vocab_size=20, encoder_layerdrop=1.0, **sizes).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    encoder = build_transformer(fetch_encoder_files(str(tmp_path)), NetworkConfig()).train()
    assert set(encoder.layers.parameters()) <= set(used_parameters(encoder))


def test_t5_s_wide_layer_does_not_overflow_in_fp16(tiny_encoder, tmp_path):
    model = transformers.T5Model(transformers.T5Config(vocab_size=20, d_model=16, d_kv=8, d_ff=16, num_layers=1))
    model.encoder.block[0].layer[1].DenseReluDense.wo.weight.data *= 1e6
    model.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    encoder = load(tmp_path)
    expected = encoder(IDS).last_hidden_state.half()
    torch.testing.assert_close(encoder.half()(IDS).last_hidden_state, expected, atol=0.05, rtol=0)


@pytest.mark.parametrize("lacking", [["model_type"], ["model_type", "architectures"]])
def test_an_old_bert_config_loads(lacking, tiny_encoder, tmp_path):
    old = load(without_entries(tiny_encoder, tmp_path / "old", *lacking))
    assert torch.equal(old(IDS).last_hidden_state, load(tiny_encoder)(IDS).last_hidden_state)


def test_a_config_that_tells_no_family_is_refused(tiny_encoder, tmp_path):
    with pytest.raises(InputError, match="model_type"):
        load(without_entries(tiny_encoder, tmp_path / "old", "model_type", "architectures", "type_vocab_size"))


@pytest.mark.parametrize(
    "words, stated, subword",
    [
        ("Bär bär bar", None, "Bär"),
        ("Bär bär bar", {"model_max_length": 512}, "Bär"),
        ("bär bar", None, "bär"),
        ("bar", None, "bar"),
        ("Bär bär bar", {"do_lower_case": True, "strip_accents": None}, "bar"),
    ],
)
def test_case_and_accents_follow_the_vocabulary_unless_stated(words, stated, subword, tiny_encoder, tmp_path):
    shutil.copy(tiny_encoder / "config.json", tmp_path)
    subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words.split()]
    (tmp_path / "vocab.txt").write_text("\n".join(subwords), encoding="utf-8")
    if stated:
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(stated))
    tokenizer = Tokenizer.from_str(fetch_encoder_files(str(tmp_path)).tokenizer_json)
    assert tokenizer.encode("Bär", add_special_tokens=False).tokens == [subword]
