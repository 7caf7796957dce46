"""Rewrites JSON lines on Ray Data, to the same bytes as `fairseq-coref rewrite`. A stopped run resumes.

    python on_ray.py en dump.jsonl out.jsonl --text-field contents --workers 2

It joins the cluster that RAY_ADDRESS names, or else starts one on this machine that listens on loopback only.
"""

import argparse
import logging
import os

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
for name in ("model", "input", "output"):
    parser.add_argument(name)
parser.add_argument("--text-field", default="text")
parser.add_argument("--workers", type=int, default=2)
parser.add_argument("--gpus", type=float, default=0, help="for each worker")
args = parser.parse_args()

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
is_local = "RAY_ADDRESS" not in os.environ
if is_local:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Ray's switch for loopback, on Linux too

import ray  # noqa: E402 - it reads those settings on import

from fairseq_coref.api.batches import Rewrite, on_ray, run_job  # noqa: E402

logging.basicConfig(format="%(levelname)s: %(message)s")
ray.init(**{"address": "local", "num_cpus": args.workers, "include_dashboard": False} if is_local else {})
task = Rewrite(args.model, text_field=args.text_field)
run_job(task, args.input, args.output, on_error="skip", engine=on_ray(args.workers, num_gpus=args.gpus))
