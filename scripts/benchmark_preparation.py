#!/usr/bin/env python3
"""Measure the peak memory and the speed of `fairseq-coref prepare` as the corpus grows.

Each size is an even sample, in groups of four lines, of every FOLDER/*/train*.en and .de. Its cluster file links the
repeats of a word within a group: the clusters mean nothing, but are read, aligned and stored like any others.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from fairseq_coref.documents import read_lines

ROW = "{:9,}  {:8}  {:8}  {:7.0f}  {:11.1f}"
Group = tuple[tuple[str, str], ...]


def read_groups(folder: Path) -> Iterator[Group]:
    sources = sorted([*folder.glob("*/train*.en"), *folder.glob("*/train*.en.gz")])
    pairs = chain.from_iterable(
        zip(read_lines(source), read_lines(source.with_name(source.name.replace(".en", ".de"))), strict=True)
        for source in sources
    )
    return zip(*[pairs] * 4, strict=False)


def write_sample(folder: Path, prefix: Path, pairs: int) -> None:
    available, wanted = sum(1 for _ in read_groups(folder)), pairs // 4
    if wanted > available:
        sys.exit(f"{folder} has {4 * available:,} training pairs, fewer than {pairs:,}")
    with ExitStack() as stack:
        english, german, clusters = (
            stack.enter_context(Path(f"{prefix}.{suffix}").open("w", encoding="utf-8"))
            for suffix in ("en", "de", "clusters.jsonl")
        )
        for number, group in enumerate(read_groups(folder)):
            if number * wanted % available < wanted:
                english.writelines(f"{source}\n" for source, _ in group)
                german.writelines(f"{target}\n" for _, target in group)
                print(json.dumps(link_repeats([source.split() for source, _ in group])), file=clusters)


def link_repeats(sentences: list[list[str]]) -> dict[str, object]:
    places = defaultdict(list)
    for place, word in enumerate(chain(*sentences)):
        places[word].append((place, place))
    return {"sentences": sentences, "clusters": [spans for spans in places.values() if len(spans) > 1]}


def measure(*arguments: object) -> tuple[float, float]:
    """The command's peak resident megabytes and its CPU seconds."""
    command = [sys.executable, "-m", "fairseq_coref", "prepare", "-s", "en", "-t", "de", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10), usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--pairs", type=int, nargs="+", default=[30_000, 300_000], metavar="N")
    args = parser.parse_args()

    print(f"{'pairs':>9}  {'tokenizer':8}  {'clusters':8}  {'peak MB':>7}  {'CPU seconds':>11}")
    for pairs in args.pairs:
        with tempfile.TemporaryDirectory() as scratch:
            corpus, first, second = (Path(scratch, name) for name in ("corpus", "first", "second"))
            write_sample(args.folder, corpus, pairs)
            print(ROW.format(pairs, "learned", "file", *measure(first, "--train", corpus)), flush=True)
            Path(f"{corpus}.clusters.jsonl").unlink()
            print(ROW.format(pairs, "given", "none", *measure(second, "--train", corpus, "--subwords-from", first)))


if __name__ == "__main__":
    main()
