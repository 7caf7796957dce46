#!/usr/bin/env python
"""How long `fairseq-coref resolve` takes for one sentence, beside programs that do less. Each runs as a new process."""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.pretrained.names import fetch

TEXT = "Dr. Ortiz didn't come, so we called her at 5 p.m.\n"
WITH_TRANSFORMERS = """
import sys, torch
from transformers import AutoModel, AutoTokenizer
with torch.inference_mode():
    inputs = AutoTokenizer.from_pretrained(sys.argv[1])(sys.argv[2], return_tensors="pt")
    AutoModel.from_pretrained(sys.argv[1])(**inputs)
"""


def seconds(command: list[str], cpu_time: bool) -> float:
    def now() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) if cpu_time else time.perf_counter()

    start = now()
    subprocess.run(command, check=True, capture_output=True)
    return now() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="en-fast", help="one that rests on an encoder of the hub")
    parser.add_argument("--repeats", type=int, default=5, help="the median counts")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, not wall time")
    args = parser.parse_args()
    if (base := Checkpoint.read(args.model).base) is None:
        parser.error(f"{args.model} holds its own encoder")
    with tempfile.TemporaryDirectory() as folder:
        (text := Path(folder, "text.txt")).write_text(TEXT, encoding="utf-8")
        commands = {
            "fairseq-coref resolve": [
                str(Path(sys.executable).with_name("fairseq-coref")),
                "resolve",
                args.model,
                str(text),
            ],
            "The encoder once, in transformers": [sys.executable, "-c", WITH_TRANSFORMERS, str(fetch(base.name)), TEXT],
            "Importing torch alone": [sys.executable, "-c", "import torch"],
        }
        rounds = [[seconds(each, args.cpu_time) for each in commands.values()] for _ in range(1 + args.repeats)]
    times = [statistics.median(column) for column in zip(*rounds[1:], strict=True)]  # the first fills the caches
    rows = [(name, own, times[0] / own) for name, own in zip(commands, times, strict=True)]
    print(tabulate(rows, ["Program", "Seconds", "Ours, as a multiple"], "pipe", floatfmt=".2f"))


if __name__ == "__main__":
    main()
