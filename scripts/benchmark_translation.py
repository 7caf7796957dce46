#!/usr/bin/env python
"""What a training update costs with CADec, and with input labels, against the plain transformer.

All models get the same target sentences from TED talks, each with three real context sentences, and a vocabulary of
8,000. An update is everything from reading the batch to the optimizer's step. The models take turns on each batch, and
a ratio is the median over the batches. The base is untrained, so its samples run to the length limit: the worst case.
"""

import argparse
import json
import logging
import statistics
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

import fairseq_coref.plugin  # noqa: F401
from fairseq_coref.api.preparation import SubwordOptions, prepare
from fairseq_coref.augment import read_passages
from fairseq_coref.errors import InputError, describe

_PRONOUNS = {"i", "you", "he", "she", "it", "we", "they"}


def prepare_talks(data: Path, scratch: Path) -> Path:
    """Equal pronouns and equal long words stand in for a resolver's clusters."""
    talks = next(
        (folder for folder in (data / "mt" / "ted", data / "ted", data) if (folder / "train.en").exists()), None
    )
    if talks is None:
        raise InputError(f"{data}: expected mt/ted/train.en, .de and .docids in this folder")
    for suffix in ("en", "de", "docids"):
        (scratch / f"train.{suffix}").symlink_to((talks / f"train.{suffix}").resolve())
    with (scratch / "train.clusters.jsonl").open("w", encoding="utf-8") as file:
        for talk in read_passages(talks / "train.en", "docids", docids=talks / "train.docids"):
            sentences, clusters = [sentence.split() for sentence in talk.sentences], defaultdict(list)
            for place, word in enumerate(word.lower() for sentence in sentences for word in sentence):
                if word in _PRONOUNS or len(word) > 5:
                    clusters[word].append([place, place])
            print(json.dumps({"sentences": sentences, "clusters": list(clusters.values())}), file=file)
    prepare(scratch / "data", "en", "de", {"train": [scratch / "train"]}, subwords=SubwordOptions(vocab_size=8000))
    return scratch / "data"


def build_trainer(folder: Path, flags: list[Any]) -> Any:
    from fairseq import options, tasks
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf
    from fairseq.trainer import Trainer

    common = "--task coref_translation --criterion label_smoothed_cross_entropy --label-smoothing 0.1"
    common += " --optimizer adam --lr 1e-6 --disable-validation --distributed-world-size 1"
    args = options.parse_args_and_arch(options.get_training_parser(), [str(folder), *common.split(), *map(str, flags)])
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    torch.manual_seed(1)
    model = task.build_model(cfg.model)
    task.load_dataset("train")
    return Trainer(cfg, task, model, task.build_criterion(cfg.criterion))


def time_update(trainer: Any, sentences: np.ndarray) -> float:
    """Seconds of this process's CPU time, which other jobs disturb least; on a GPU, of the clock."""
    clock = time.perf_counter if trainer.cuda else time.process_time
    dataset, start = trainer.task.dataset("train"), clock()
    trainer.train_step([dataset.collater([dataset[sentence] for sentence in sentences])])
    if trainer.cuda:
        torch.cuda.synchronize()
    return clock() - start


def measure(args: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    folder = prepare_talks(args.data, scratch)
    precision = ["--bf16-autocast"] if args.bf16_autocast else []
    base = ["--arch", "transformer_coref", "--encoder-embed-dim", args.dim, "--encoder-ffn-embed-dim", 4 * args.dim]
    base += ["--encoder-layers", args.layers, "--decoder-layers", args.layers, *precision]
    trainers = {"base": build_trainer(folder, base), "labels": build_trainer(folder, [*base, "--input-labels"])}
    trainers["base"].consolidate_optimizer()
    trainers["base"].save_checkpoint(str(scratch / "base.pt"), {"train_iterator": {"epoch": 1}})
    trainers["cadec"] = build_trainer(folder, ["--arch", "cadec", "--base-checkpoint", scratch / "base.pt", *precision])

    np.random.seed(1)
    dataset = trainers["base"].task.dataset("train")
    sentences = dataset.ordered_indices()
    batches = dataset.batch_by_size(sentences[dataset.context_sizes[sentences] == 3], max_tokens=args.max_tokens)
    warm_up, *chosen = (batches[int(place)] for place in np.linspace(0, len(batches), args.batches + 3)[1:-1])
    seconds: dict[str, list[float]] = {name: [] for name in trainers}
    for trainer in trainers.values():
        time_update(trainer, warm_up)
    for number, batch in enumerate(chosen):
        for name in np.roll(list(trainers), number):
            seconds[name].append(time_update(trainers[name], batch))
        print(f"batch {number + 1}:", *(f"{name} {each[-1]:.2f} s" for name, each in seconds.items()), file=sys.stderr)

    def ratio(name: str) -> float:
        return round(statistics.median(np.divide(seconds[name], seconds["base"]).tolist()), 3)

    return {
        "cadec_over_base": ratio("cadec"),
        "labels_over_base": ratio("labels"),
        "median_seconds": {name: round(statistics.median(each), 3) for name, each in seconds.items()},
        "vocabulary": len(trainers["base"].task.target_dictionary),
        "device": "cuda" if trainers["base"].cuda else f"cpu, {torch.get_num_threads()} threads",
        "settings": {name: getattr(args, name) for name in ("layers", "dim", "max_tokens", "batches", "bf16_autocast")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("data", metavar="DATA", type=Path, help="the folder that holds mt/ted")
    parser.add_argument("--layers", type=int, default=3, help="of the encoder, the decoder and the second decoder")
    parser.add_argument("--dim", type=int, default=256, help="width; the feed-forward part has four times as much")
    parser.add_argument("--max-tokens", type=int, default=2000, help="in a batch")
    parser.add_argument("--batches", type=int, default=11, help="spread evenly from short to long sentences")
    parser.add_argument("--bf16-autocast", action="store_true", help="in place of fp32")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    args = parser.parse_args()
    if min(args.layers, args.dim, args.max_tokens, args.batches) < 1 or args.dim % 8:
        parser.error("sizes must be positive, and --dim a multiple of 8")
    logging.basicConfig(level=logging.WARNING)  # before fairseq's import asks for debugging output
    warnings.simplefilter("ignore")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            result = measure(args, Path(scratch))
    except (InputError, OSError) as error:
        sys.exit(f"error: {describe(error)}")
    if args.json:
        print(json.dumps(result))
    else:
        print(f"CADec         {result['cadec_over_base']:.2f} times a base update")
        print(f"input labels  {result['labels_over_base']:.2f} times a base update")


if __name__ == "__main__":
    main()
