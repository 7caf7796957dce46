"""Training and prediction on `fake_device`: no tensor is left on the CPU, and forward passes seldom wait."""

import gc
import multiprocessing
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import pytest
import torch

from tests import fake_device, pretrained_kit
from tests import translation_kit as kit
from tests.encoders import WORDS, story
from tests.fake_device import DEVICE, syncs
from tests.launch import USER_DIR

SMALL = "--scorer-dim 8 --max-span-words 4 --max-tokens 200"
BERT = "--arch coref_bert --pretrained-encoder {encoder} --segment-pieces 24"
RESOLVERS = {
    "bert": f"{BERT} --overlap-segments --refinements 1 --word-match --gradient-checkpointing",
    "mixed": f"{BERT} --train-subset train,dev --valid-subset dev --guidelines train --partly-marked dev "
    "--lora-rank 2 --standardize --head-loss-weight 1",
    "parts": f"{BERT} --discontinuous join --gradient-checkpointing",
    "adversarial": f"{BERT} --criterion adversarial_span_ranking --target-text dev.jsonl.gz --max-update 3",
    "s2e": "--arch coref_s2e --pretrained-encoder {encoder} --segment-pieces 24",
    "c2f": "--arch coref_c2f --pretrained-encoder {encoder} --segment-pieces 24 --word-vectors {vectors} --lstm-dim 4",
}
# By file. transformers looks at the padding mask once for each group of segments, of which a batch has up to three.
SPAN_WAITS = {"encoder.py": 3, "pruning.py": 2, "spans.py": 1}
PART_WAITS = SPAN_WAITS | {"parts.py": 3, "spans.py": 3}
S2E_WAITS = {"encoder.py": 3, "head.py": 2}


@pytest.fixture(scope="module")
def on_device():
    """Calls a function in the one process that has the device."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), install) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


def install():
    """fairseq knows only CUDA, so this moves what it would move."""
    from fairseq import utils
    from fairseq.trainer import Trainer

    from fairseq_coref.plugin.patching import wrap

    def build(original, trainer, cfg, task, model, criterion, *more):
        both = torch.nn.ModuleList([model, criterion])
        groups = [(weight, weight.param_group) for weight in both.parameters() if hasattr(weight, "param_group")]
        original(trainer, cfg, task, model, criterion, *more)
        both.to(DEVICE)
        for weight, group in groups:  # the swap of a weight takes its attributes along
            weight.param_group = group

    def prepare(original, trainer, *args, **kwargs):
        sample, is_dummy = original(trainer, *args, **kwargs)
        return utils.move_to_cuda(sample, DEVICE), is_dummy

    gc.freeze()
    torch.set_num_threads(1)
    wrap(Trainer, "__init__", build)
    wrap(Trainer, "_prepare_sample", prepare)
    fake_device.install()


def train(*arguments):
    """The waits in the forward pass of the first update."""
    from fairseq.trainer import Trainer
    from fairseq_cli.train import cli_main

    def train_step(trainer, *args, step=Trainer.train_step, **kwargs):
        syncs.clear()
        output = step(trainer, *args, **kwargs)
        assert all(weight.device == DEVICE for weight in trainer.model.parameters())
        waits.append(+syncs)
        return output

    waits = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trainer, "train_step", train_step)
        patch.setattr(sys, "argv", ["fairseq-train", "--max-update", "1", *map(str, arguments)])
        cli_main()
    return waits[0]


def resolve(model):
    from fairseq_coref import Resolver

    documents, found = [story(1), story(2, scenes=3)], []
    for device in ("cpu", DEVICE):
        resolver = Resolver.load(model, device=device, precision="fp32")
        syncs.clear()
        found.append([each.entities for each in resolver.resolve(documents, link_bias=50)])
        waits = +syncs
        for options in ({"window_words": 12}, {"given_mentions": True}):
            found[-1] += [each.entities for each in resolver.resolve(documents[1:], link_bias=50, **options)]
        findings = list(resolver.resolve_for_translation(documents[:1], ["she", "he"], vectors=True))
        assert findings
    assert all(found[0])
    assert found[0] == found[1]
    return waits


def translate(model, documents):
    from fairseq_coref.api import translator
    from fairseq_coref.translation.backends import base

    with mock.patch.dict(base.MAX_LENGTH, max_len_a=0, max_len_b=3):  # these models never end a sentence
        on_cpu, placed = (translator.Translator.load(model, device=device, beam=2) for device in ("cpu", DEVICE))
        assert list(placed.translate(documents)) == list(on_cpu.translate(documents))


def misplace():
    values = torch.arange(3.0, device=DEVICE)
    for fault in (lambda: values + torch.ones(3), lambda: torch.ones(3)[values.long()], values.numpy):
        with pytest.raises((RuntimeError, TypeError)):
            fault()
    return (values[torch.tensor([2])] * torch.tensor(2) + torch.tensor([1], device=DEVICE)).tolist()


def test_the_device_refuses_what_cuda_refuses(on_device):
    assert on_device(misplace) == [5]


@pytest.mark.parametrize("name", RESOLVERS)
def test_a_resolver_trains_and_predicts(name, on_device, stories, tiny_encoder, tmp_path):
    (tmp_path / "vectors").write_text("".join(f"{word} 1 {number}\n" for number, word in enumerate(WORDS)))
    flags = f"--task coref {SMALL} {RESOLVERS[name]}".format(encoder=tiny_encoder, vectors=tmp_path / "vectors")
    waits = on_device(train, stories, "--user-dir", USER_DIR, "--save-dir", tmp_path, *flags.split())
    allowed = Counter({"s2e": S2E_WAITS, "parts": PART_WAITS}.get(name, SPAN_WAITS))
    assert waits and waits <= allowed
    assert on_device(resolve, tmp_path / "checkpoint_best.pt") <= allowed


@pytest.mark.parametrize("name", ["marked", "concatenated", "cadec", "t5"])
def test_a_translator_trains_and_translates(name, on_device, tmp_path):
    if name == "t5":
        flags = [
            pretrained_kit.data("t5"),
            *kit.TASK,
            *kit.TRAINING,
            "--arch",
            "pretrained_seq2seq",
            "--save-dir",
            tmp_path,
        ]
        flags += ["--input-labels", "--annotate", "--lora-rank", 2]
    else:
        flags = kit.arguments(name, tmp_path)
    waits = on_device(train, *flags, "--train-subset", "test", "--max-tokens-valid", 4000)
    if name == "cadec":  # it samples its drafts in the forward pass, a subword at a time
        del waits["base.py"]
    assert waits.total() <= (11 if name == "cadec" else 2)
    on_device(translate, tmp_path / "checkpoint_last.pt", kit.documents(clusters=True)[:1])
