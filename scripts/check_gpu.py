"""Train and predict on a device in each precision, and compare with fp32 on the CPU. `check_gpu.sh` runs this."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from gpu_check import models
from gpu_check.comparing import Gap, Training, prediction_gaps, training_gaps
from gpu_check.models import SIZES, Model, Prediction

import fairseq_coref
from fairseq_coref.devices import usable_device
from fairseq_coref.errors import InputError
from fairseq_coref.tables import format_table

# At a larger scale fp16 would overflow at first, and so skip batches that the CPU trains on.
PRECISIONS = {"fp32": [], "fp16": ["--fp16", "--fp16-init-scale", "4"], "bf16": ["--bf16-autocast"]}
_GAPS = ["first loss", "first gradient", "last loss", "scores", "answers"]
_LOG_LINES = 20  # of a training that failed


class Row(NamedTuple):
    model: str
    run: str
    tokens_per_second: float | None = None  # in training
    seconds: float | None = None  # to predict
    gaps: tuple[Gap, ...] = ()
    error: str | None = None

    @property
    def faults(self) -> list[str]:
        gaps = [f"{gap.name}: off by {gap.size:.2%}, over {gap.limit:.1%}" for gap in self.gaps if gap.is_mismatch]
        return [self.error] if self.error else gaps


class Check(NamedTuple):
    folder: Path
    size: models.Size
    device: str
    precisions: list[str]

    def rows(self) -> Iterator[Row]:
        chosen = [
            models.resolver(self.folder, self.size),
            *models.translators(self.folder, self.size, lambda name: self._checkpoint(name, "reference")),
        ]
        for model in chosen:
            expected = None
            for run in ["reference", *self.precisions]:
                print(f"{model.name}, {run}", file=sys.stderr, flush=True)
                try:
                    training, row = self._run(model, run, expected)
                except Exception as error:  # the other runs may still tell something
                    training, row = None, Row(model.name, run, error=f"{type(error).__name__}: {error}")
                yield row
                if not (expected := expected or training):
                    break

    def _run(self, model: Model, run: str, expected: Training | None) -> tuple[Training, Row]:
        device, precision = ("cpu", "fp32") if expected is None else (self.device, run)
        checkpoint = self._checkpoint(model.name, run)
        training = train(model, checkpoint.parent, self.size.updates, device, precision)
        prediction, seconds = _timed(model.load(checkpoint, device, precision))
        gaps = []
        if expected is not None:
            on_cpu = model.load(checkpoint, "cpu", "fp32")()
            gaps = training_gaps(training, expected, precision) + prediction_gaps(prediction, on_cpu, precision)
        return training, Row(model.name, run, training.tokens_per_second, seconds, tuple(gaps))

    def _checkpoint(self, model: str, run: str) -> Path:
        return self.folder / f"{model}-{run}" / "checkpoint_last.pt"


def train(model: Model, folder: Path, updates: int, device: str, precision: str) -> Training:
    flags = f"""--max-update {updates} --distributed-world-size 1 --num-workers 0 --log-format json --log-interval 1
        --validate-interval 1000 --save-interval 1000 --no-save-optimizer-state {"--cpu" * (device == "cpu")}"""
    arguments = [*model.flags, "--user-dir", fairseq_coref.__path__[0], "--save-dir", folder, *flags.split()]
    status, log = launch(list(map(str, [*arguments, *PRECISIONS[precision]])))
    folder.with_suffix(".log").write_text(log, encoding="utf-8")
    if status:
        raise RuntimeError("\n".join(["fairseq-train failed:", *log.splitlines()[-_LOG_LINES:]]))
    steps = [json.loads(record) for record in re.findall(r" \| train_inner \| (\{.*)", log)]
    losses = [float(step["loss"]) for step in steps]
    speed = median(float(step["wps"]) for step in steps[len(steps) // 4 :])  # after warming up
    return Training(losses[0], float(steps[0]["gnorm"]), fmean(losses[3 * len(steps) // 4 :]), speed)


def launch(arguments: list[str]) -> tuple[int, str]:
    done = subprocess.run(["fairseq-train", *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return done.returncode, done.stdout.decode(errors="replace")


def _timed(predict: models.Predict) -> tuple[Prediction, float]:
    """The second time. Results are plain data, so the device has finished by then."""
    predict()
    start = time.perf_counter()
    return predict(), time.perf_counter() - start


def take_device(name: str) -> tuple[str, str, list[str]]:
    """The device as torch and fairseq must now be told it, its description, and its precisions."""
    if not (found := re.fullmatch(r"cpu|cuda(?::(\d+))?", name)):
        raise InputError(f"the device must be cpu, cuda or cuda:N, not {name!r}")
    if found[1]:  # fairseq trains on the first GPU that it sees
        visible, number = os.environ.get("CUDA_VISIBLE_DEVICES"), int(found[1])
        os.environ["CUDA_VISIBLE_DEVICES"] = "".join(visible.split(",")[number : number + 1]) if visible else found[1]
    import torch

    if name == "cpu":
        return name, f"the CPU, with torch {torch.__version__}", list(PRECISIONS)
    usable_device("cuda")  # or fairseq would train on the CPU without a word
    description = f"{torch.cuda.get_device_name()}, with torch {torch.__version__}"
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return "cuda", description, list(PRECISIONS)
    return "cuda", f"{description}. It lacks bf16, which is left out", ["fp32", "fp16"]


def report(rows: list[Row]) -> str:
    def cells(row: Row) -> list[str | float | None]:
        sizes = {gap.name: 100 * gap.size for gap in row.gaps}
        speed = None if row.tokens_per_second is None else f"{row.tokens_per_second:,.0f}"
        verdict = "FAILED" if row.faults else "ok" if row.gaps else ""
        return [f"{row.model}, {row.run}", speed, row.seconds, *map(sizes.get, _GAPS), verdict]

    table = format_table(["", "training, tokens/s", "predicting, s", *_GAPS, ""], map(cells, rows))
    note = "The reference is fp32 on the CPU. The last five figures are the differences from it, in percent."
    return "\n".join([table, "", note, *(f"{row.model}, {row.run}: {fault}" for row in rows for fault in row.faults)])


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="check_gpu.sh", description=__doc__)
    parser.add_argument("device", nargs="?", default="cuda", help="cuda, cuda:N or cpu (default: %(default)s)")
    parser.add_argument("--size", choices=list(SIZES), default="small", help="of the models (default: %(default)s)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the data, models and logs")
    args = parser.parse_args(argv)
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists already")
    try:
        device, description, precisions = take_device(args.device)
    except InputError as error:
        parser.error(str(error))
    print(f"Checking {description}.\n", flush=True)
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        try:
            rows.extend(Check(args.keep or Path(scratch), SIZES[args.size], device, precisions).rows())
        except KeyboardInterrupt:
            rows.append(Row("the rest", "not run", error="interrupted"))
    print(report(rows))
    return int(any(row.faults for row in rows))


if __name__ == "__main__":
    sys.exit(main())
