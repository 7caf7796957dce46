"""The flags of the commands that run as jobs: `resolve`, `rewrite` and `translate`."""

import argparse
from collections.abc import Sequence

from fairseq_coref.api.batches import run_job
from fairseq_coref.api.batches.task import Task


def add_job_arguments(parser: argparse.ArgumentParser, *, changes_text: bool) -> None:
    add = parser.add_argument_group("JSON lines and long jobs").add_argument
    add("--text-field", metavar="NAME", help="the input is JSON lines with their text in this field (default: text)")
    add("--id-field", metavar="NAME", help="the field that names each record, which all must have")
    if changes_text:
        add("--output-field", metavar="NAME", help="put the new text in this field, and keep the old one")
    add(
        "--on-error",
        choices=["stop", "skip"],
        default="stop",
        help="skip goes on past a bad record, and lists each with its line and cause (default: stop)",
    )
    add("--restart", action="store_true", help="drop the saved work of an unfinished run, which is otherwise resumed")
    add("--num-shards", type=int, default=1, metavar="N", help="deal the documents out to N runs")
    add("--shard-id", type=int, default=0, metavar="K", help="this run takes documents K, K + N, ...")


def run_as_job(task: Task, inputs: Sequence[str], args: argparse.Namespace) -> None:
    run_job(
        task,
        inputs,
        args.output,
        on_error=args.on_error,
        restart=args.restart,
        shard=(args.shard_id, args.num_shards),
        progress_bar=not args.no_progress_bar,
    )
