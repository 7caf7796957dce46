"""The peak memory of a command on more and more short documents, each with its own id and a random name.

python scripts/benchmark_batches.py rewrite MODEL
"""

import argparse
import json
import os
import random
import string
import sys
import tempfile
from pathlib import Path


def write_documents(path: Path, count: int) -> None:
    rng = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            name = "".join(rng.choices(string.ascii_lowercase, k=5)).title()
            print(json.dumps({"id": f"document-{number}", "contents": f"Ana saw {name}. She left."}), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["resolve", "rewrite", "translate"])
    parser.add_argument("model")
    parser.add_argument("--documents", type=int, nargs="+", default=[10_000, 100_000])
    args = parser.parse_args()
    for count in args.documents:
        with tempfile.TemporaryDirectory() as folder:
            write_documents(source := Path(folder, "in.jsonl"), count)
            command = [sys.executable, "-m", "fairseq_coref", args.command, args.model, str(source)]
            command += ["--text-field", "contents", "--no-progress-bar", "-o", f"{folder}/out.jsonl"]
            _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
        if status:
            sys.exit(1)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"{count:,} documents: {megabytes:.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
