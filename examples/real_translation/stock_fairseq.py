"""Stock fairseq, without the plugin: stock_fairseq.py train|generate [--bf16-autocast] FLAGS...

Two things are added. Checkpoints may hold a `Namespace`, and `--bf16-autocast` computes the loss as the plugin does.
"""

import argparse
import importlib
import sys

import torch

command = importlib.import_module(f"fairseq_cli.{sys.argv.pop(1)}")
torch.serialization.add_safe_globals([argparse.Namespace])
if "--bf16-autocast" in sys.argv:
    from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion as Criterion

    sys.argv.remove("--bf16-autocast")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    Criterion.forward = torch.autocast(device, torch.bfloat16)(Criterion.forward)
    torch.backends.cuda.enable_flash_sdp(device == "cuda")  # despite its name, this also picks the CPU's kernel
command.cli_main()
