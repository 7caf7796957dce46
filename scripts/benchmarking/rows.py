"""The rows of the benchmark, as jobs for the workers."""

import argparse
import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from benchmarking.timing import Job
from fairseq_coref.documents import Document

RECIPE = Path(__file__).parents[2] / "examples" / "ontogum" / "train.sh"
THESIS = {"scorer_dim": 3000, "refinements": 1, "spans_per_word": 0.4, "max_antecedents": 50, "segment_pieces": 128}
_RECIPE_FLAGS = (
    "segment-pieces overlap-segments encoder-dropout encoder-attention-dropout max-span-words spans-per-word "
    "max-antecedents refinements scorer-dim scorer-layers feature-dim word-match dropout"
).split()


class Row(NamedTuple):
    title: str
    job: Job
    documents: int | None = None  # only the first few, where all would take minutes
    long_words: int | None = None  # one text of this length in their place
    short_words: int | None = None  # their words in texts of this length
    is_peer: bool = False
    is_default: bool = True


def make_rows(args: argparse.Namespace) -> dict[str, Row]:
    bert = {"encoder": args.encoder, "settings": recipe_settings(), "model": args.bert_model, "precision": "fp32"}
    thesis = {"encoder": args.encoder, "settings": THESIS, "precision": "fp32"}
    fcoref, floor, training = (
        {"model": args.fastcoref_model, "precision": "fp32", "is_fcoref": True},
        {"floor": True},
        {"floor": True, "training": True},
    )
    bf16, int8 = {"precision": "bf16"}, {"precision": "int8"}
    rows = {
        "bert": Row("coref_bert, the recipe's sizes", bert | floor),
        "bert-bf16": Row("coref_bert, bf16", bert | bf16, is_default=False),
        "bert-int8": Row("coref_bert, int8", bert | int8, is_default=False),
        "train": Row("coref_bert, training", bert | training, documents=5),
        "train-bf16": Row("coref_bert, training under bf16 autocast", bert | training | bf16, documents=5),
        "thesis": Row("coref_bert, the thesis's sizes", thesis | floor, documents=5),
        "fastcoref": Row("fastcoref", fcoref, is_peer=True),
        "fastcoref-single": Row("fastcoref, one document a batch", fcoref | {"max_tokens": 1}, is_peer=True),
        "s2e": Row("coref_s2e", fcoref | floor),
        "s2e-bf16": Row("coref_s2e, bf16", fcoref | bf16),
        "s2e-int8": Row("coref_s2e, int8", fcoref | int8),
    }
    for name in ("en", "en-fast"):
        ready, raw = {"model": name, "is_ready": True}, {"model": name, "is_ready": True, "raw": True, "language": "en"}
        rows[name] = Row(name, ready)
        rows |= {
            f"{name}-{each}": Row(f"{name}, {each}", ready | {"precision": each}, is_default=False)
            for each in ("fp32", "bf16")
        }
        rows[f"{name}-raw"] = Row(f"{name}, from raw text", raw, is_default=False)
        rows[f"{name}-short"] = Row(f"{name}, raw texts of 10 words", raw, short_words=10, is_default=False)
        for words in args.long_words:
            rows[f"{name}-{words}"] = Row(
                f"{name}, one raw text of {words:,} words", raw, long_words=words, is_default=False
            )
    for words in args.long_words:
        size = f"one text of {words:,} words"
        rows[f"long-{words}"] = Row(f"coref_bert, {size}", bert, long_words=words)
        rows[f"long-s2e-{words}"] = Row(f"coref_s2e, {size}", fcoref, long_words=words, is_default=False)
        rows[f"long-fastcoref-{words}"] = Row(
            f"fastcoref, {size}", fcoref, long_words=words, is_peer=True, is_default=False
        )
    return rows


def checkpoint_rows(paths: list[str], train_precision: str) -> dict[str, Row]:
    rows = {}
    for path in paths:
        job = {"model": str(Path(path).resolve())}
        rows[path] = Row(path, job)
        training = job | {"training": True, "precision": train_precision}
        rows[f"{path}:train"] = Row(f"{path}, training in {train_precision}", training, documents=5)
    return rows


def recipe_settings() -> dict[str, Any]:
    """Read from the recipe itself, so that the two cannot drift apart."""
    flags = dict(re.findall(r"--([a-z-]+)(?: +([\d.]+))?", RECIPE.read_text(encoding="utf-8")))
    return {
        flag.replace("-", "_"): True if not value else float(value) if "." in value else int(value)
        for flag, value in flags.items()
        if flag in _RECIPE_FLAGS
    }


def short_texts(documents: list[Document], num_words: int) -> list[Document]:
    words = [word for document in documents for word in document.words]
    return [
        Document(f"text{start}", words[start : start + num_words], [0]) for start in range(0, len(words), num_words)
    ]


def long_text(documents: list[Document], num_words: int) -> Document:
    """The documents end to end, as often as it takes."""
    sentences: Iterator[list[str]] = cycle(sentence for document in documents for sentence in document.sentences)
    text = Document("long", [], [])
    while len(text.words) < num_words:
        text.sentence_starts.append(len(text.words))
        text.words += next(sentences)[: num_words - len(text.words)]
    return text
