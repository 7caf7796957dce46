"""`fairseq-train --task coref` at the size of the tests."""

import torch

from tests.launch import USER_DIR, run, run_on_two_workers

TINY = "--scorer-dim 16 --feature-dim 4 --max-span-words 4 --segment-pieces 24 --max-antecedents 8 --max-tokens 40"
NO_DROPOUT = "--dropout 0 --encoder-dropout 0"


def arguments(data, encoder, out, flags="", user_dir=USER_DIR):
    common = f"--task coref --arch coref_bert --log-format json --no-epoch-checkpoints {TINY} {flags}".split()
    return [data, "--user-dir", user_dir, "--pretrained-encoder", encoder, "--save-dir", out, *common]


def train(data, encoder, out, flags="", workers=1, **options):
    if workers == 2:
        return run_on_two_workers(*arguments(data, encoder, out, flags), **options)
    return run("fairseq-train", *arguments(data, encoder, out, flags), **options)


def weights(folder, name="checkpoint_last.pt"):
    return torch.load(folder / name, weights_only=False)["model"]


def changed(before, after):
    assert before.keys() == after.keys()
    return {name for name in before if not torch.equal(before[name], after[name])}
