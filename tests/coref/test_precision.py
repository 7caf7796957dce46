import pickle
import random
from pathlib import Path

import pytest
import torch

from fairseq_coref.coref import precision
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.cpu.bert import Bert
from fairseq_coref.coref.cpu.kernels import HAS_ONEDNN
from fairseq_coref.coref.encoder import segment_groups
from fairseq_coref.coref.precision import default_precision, for_inference
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.transformer import fetch_encoder_files
from fairseq_coref.errors import InputError
from tests.encoders import WORDS, document, save_encoder

CPU = torch.device("cpu")
needs_int8 = pytest.mark.skipif(not HAS_ONEDNN, reason="int8 needs an x86 CPU with AVX2")


@pytest.fixture
def stored(build, tmp_path):
    def stored(family="bert", **settings):
        encoder = save_encoder(tmp_path / family, family)
        network, _, cfg = build(encoder, **settings)
        spec = ModelSpec("coref_bert", cfg, fetch_encoder_files(str(encoder)))
        return Checkpoint(Path("model.pt"), spec, network.state_dict())

    return stored


def texts(count):
    rng = random.Random(0)
    sizes = [[rng.randint(1, 9) for _ in range(rng.randint(1, 8))] for _ in range(count)]
    return [document([rng.choices(WORDS, k=size) for size in own]) for own in sizes]


@torch.inference_mode()
def vectors(network, featurizer, documents):
    return network.eval().encode(collate(list(map(featurizer, documents)), featurizer)).starts.float()


def error_of(checkpoint, name):
    predictor, exact = for_inference(checkpoint, CPU, name), vectors(*checkpoint.restore(), texts(12))
    return (vectors(predictor.network, predictor.featurizer, texts(12)) - exact).norm() / exact.norm()


@pytest.mark.parametrize(
    "family, settings",
    [("bert", {"mark_capitals": True}), ("roberta", {"lora_rank": 2}), ("xlm-roberta", {"overlap_segments": True})],
)
def test_our_bert_gives_the_vectors_of_transformers(stored, family, settings):
    checkpoint = stored(family, **settings)
    assert isinstance(for_inference(checkpoint, CPU, "fp32").network.encoder.transformer, Bert)
    assert error_of(checkpoint, "fp32") < 1e-5


def test_units_that_are_switched_off_are_left_out(stored):
    checkpoint = stored()
    outputs = checkpoint.weights["encoder.transformer.encoder.layer.0.output.dense.weight"]
    outputs[:, ::2] = 0
    layer = for_inference(checkpoint, CPU, "fp32").network.encoder.transformer.encoder.layer[0]
    assert len(layer.intermediate.dense.weight) == outputs.size(1) // 2
    assert error_of(checkpoint, "fp32") < 1e-5


def test_capitals_reach_the_encoder_as_token_types(stored):
    _, featurizer = stored(mark_capitals=True).restore()
    (inputs,) = segment_groups(collate([featurizer(document(["Ana saw Qq ."]))], featurizer))
    assert inputs["token_type_ids"].tolist() == [[0, 1, 0, 1, 1, 0, 0]]


@pytest.mark.parametrize("family", ["bert", "electra"])
@pytest.mark.parametrize(
    "name, least, most",
    [pytest.param("int8", 1e-4, 0.02, marks=needs_int8), ("bf16", 1e-4, 0.05), ("fp16", 1e-5, 0.01)],
)
def test_each_precision_errs_as_much_as_its_numbers_do(stored, family, name, least, most):
    assert least <= error_of(stored(family), name) < most


@needs_int8
def test_in_int8_no_bit_of_a_text_depends_on_its_neighbours(stored):
    predictor = for_inference(stored(), CPU, "int8")
    alone = [vectors(predictor.network, predictor.featurizer, [text]) for text in texts(30)]
    assert torch.equal(vectors(predictor.network, predictor.featurizer, texts(30)), torch.cat(alone))


@needs_int8
def test_an_int8_model_can_be_sent_to_another_process(stored):
    predictor = for_inference(stored(), CPU, "int8")
    own, sent = (
        vectors(each.network, each.featurizer, texts(3)) for each in (predictor, pickle.loads(pickle.dumps(predictor)))
    )
    assert torch.equal(own, sent)


@needs_int8
def test_int8_is_the_default_only_where_it_is_known_to_keep_the_accuracy(stored, monkeypatch):
    bert = stored()
    assert for_inference(bert, CPU, None).precision == "fp32"
    monkeypatch.setattr(precision, "_INT8_DIM", 16)
    assert for_inference(bert, CPU, None).precision == "int8"
    assert for_inference(stored("electra"), CPU, None).precision == "fp32"
    monkeypatch.setattr(precision, "_INT8_ERROR", 1e-6)
    assert for_inference(bert, CPU, None).precision == "fp32"
    assert error_of(bert, None) < 1e-5
    assert for_inference(bert, CPU, "int8").precision == "int8"


@pytest.mark.parametrize("capability, name", [((7, 5), "fp32"), ((8, 0), "bf16")])
def test_a_gpu_gets_bf16_if_it_has_it(build, monkeypatch, capability, name):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert default_precision(torch.device("cuda"), build()[0]) == name


def test_a_cpu_is_told_what_it_lacks(stored, monkeypatch, caplog):
    monkeypatch.setattr(precision, "cpu_has_bf16", lambda: False)
    for_inference(stored(), CPU, "bf16")
    assert "int8 is faster" in caplog.text
    monkeypatch.setattr(precision, "HAS_ONEDNN", False)
    assert for_inference(stored(), CPU, "int8").precision == "fp32"
    assert "x86 CPU with AVX2" in caplog.text


@pytest.mark.parametrize("device, name, message", [("cpu", "fp8", "one of fp32"), ("meta", "int8", "is for CPUs")])
def test_impossible_precisions_are_refused(stored, device, name, message):
    with pytest.raises(InputError, match=message):
        for_inference(stored(), torch.device(device), name)
