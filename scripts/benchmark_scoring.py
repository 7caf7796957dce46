#!/usr/bin/env python
"""Time `fairseq-coref score` on two sentences and on a generated book, and exit non-zero if it misses a target.

Each figure is for a new process, from its start to its last line of output.
"""

import argparse
import logging
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from fairseq_coref.documents import Document, Entity, Mention, write_documents

WORDS, MENTIONS, SENTENCE_WORDS = 200_000, 30_000, 20
MAX_START_SECONDS, MAX_BOOK_SECONDS, MAX_BOOK_MEGABYTES = 1, 10, 1000
SHAPES = {
    "novel": "a few main characters and a long tail",
    "huge": "three entities",
    "tiny": "15,000 entities of two mentions",
    "chained": "as tiny, but each response entity straddles two of the key's, and most bounds are wrong",
    "random": "5,000 entities, which the response draws at random: the hardest assignment for CEAF",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES), help=str(SHAPES))
    args = parser.parse_args()
    print(f"{'input':<10}{'format':<8}{'match':<9}{'seconds':>8}{'CPU':>6}{'MB':>6}")
    # Another process writes the books, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as writer:
        folder = Path(scratch)
        writer.submit(write_pair, folder, "chained", 2 * SENTENCE_WORDS, 6).result()
        passed = [measure(folder, "start-up", "conll", "exact", runs=5)[0] < MAX_START_SECONDS]
        for shape in args.shapes:
            writer.submit(write_pair, folder, shape, WORDS, MENTIONS).result()
            for suffix, match in (("conll", "exact"), ("conllu", "exact"), ("conllu", "partial"), ("conllu", "head")):
                seconds, megabytes = measure(folder, shape, suffix, match)
                passed.append(seconds < MAX_BOOK_SECONDS and megabytes < MAX_BOOK_MEGABYTES)
    print("Every target was met." if all(passed) else f"{passed.count(False)} of {len(passed)} targets were missed.")
    return 0 if all(passed) else 1


def measure(folder: Path, name: str, suffix: str, match: str, runs: int = 1) -> tuple[float, float]:
    """Prints a row, and returns its seconds and peak megabytes: the median of `runs`."""
    command = [sys.executable, "-m", "fairseq_coref", "score", f"{folder}/key.{suffix}", f"{folder}/response.{suffix}"]
    command += ["--match", match, "--singletons", "keep"]
    figures = []
    for _ in range(runs):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(output)
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        figures.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6))
    seconds, cpu_seconds, megabytes = map(statistics.median, zip(*figures, strict=True))
    print(f"{name:<10}{suffix:<8}{match:<9}{seconds:>8.2f}{cpu_seconds:>6.2f}{megabytes:>6.0f}", flush=True)
    return seconds, megabytes


def write_pair(folder: Path, shape: str, words: int, mentions: int) -> None:
    logging.disable(logging.WARNING)  # that CoNLL files drop the heads
    rng = random.Random(1)
    spans = key_mentions(rng, words, mentions)
    if shape == "novel":
        entities = rng.choices(range(5000), [1 / rank for rank in range(1, 5001)], k=mentions)
    elif shape == "random":
        entities = [index // 6 for index in range(mentions)]
    else:
        entities = [rng.randrange(3) if shape == "huge" else index // 2 for index in range(mentions)]
    if shape == "chained":
        answers = [(index + 1) // 2 for index in range(mentions)]
    else:
        answers = [rng.choice(entities) if shape == "random" or rng.random() < 0.2 else entity for entity in entities]
    guesses = [cut(rng, span) if rng.random() < (0.9 if shape == "chained" else 0.3) else span for span in spans]
    text = Document("book", [f"w{rng.randrange(9999)}" for _ in range(words)], list(range(0, words, SENTENCE_WORDS)))
    for name, annotation in (("key", group(spans, entities)), ("response", group(guesses, answers))):
        for suffix in ("conll", "conllu"):
            write_documents([text.with_entities(annotation)], folder / f"{name}.{suffix}")


def key_mentions(rng: random.Random, words: int, mentions: int) -> list[Mention]:
    """Three in each sentence: one with another inside it, and a third after them."""
    spans = []
    for start in range(0, words, SENTENCE_WORDS):
        first, inner, later = start + rng.randrange(3), start + rng.randrange(6, 9), start + rng.randrange(13, 16)
        spans += [
            Mention.span(first, inner + 2, first + 1),
            Mention.span(inner, inner + 2, inner + 2),
            Mention.span(later, later + rng.randrange(4), later),
        ]
    return spans[:mentions]


def cut(rng: random.Random, mention: Mention) -> Mention:
    """A part of the mention around its head: the head alone, or all up to it."""
    assert mention.head_word is not None
    return Mention.span(rng.choice([mention.first_word, mention.head_word]), mention.head_word, mention.head_word)


def group(mentions: list[Mention], entities: list[int]) -> list[Entity]:
    groups: dict[int, Entity] = {}
    for mention, entity in zip(mentions, entities, strict=True):
        groups.setdefault(entity, Entity([])).mentions.append(mention)
    return list(groups.values())


if __name__ == "__main__":
    sys.exit(main())
