#!/usr/bin/env python
"""Translation with a Hugging Face model, side by side with CTranslate2 alone, in CPU time on one thread.

A pass goes from sentences to sentences, without loading. All rows run at once, as processes on one core, so that a busy
machine slows them alike. CTranslate2 alone is its own converter and the model's tokenizer, on batches of 32 sentences.
"torch" is what runs a model that CTranslate2 cannot.
"""

import argparse
import json
import logging
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from tabulate import tabulate
from transformers import AutoTokenizer

from fairseq_coref import Translator
from fairseq_coref.augment.corpus.sentences import group_documents, read_sentences
from fairseq_coref.augment.subwords.huggingface import own_languages, pretrained_tokenizers
from fairseq_coref.errors import InputError, describe
from fairseq_coref.pretrained.loading import loading

Documents = list[list[str]]
Row = Callable[[Documents], list[str]]

_PEER = "CTranslate2 alone"
_COMPUTE_TYPES = {"fp32": "float32", "int8": "int8"}
_LENGTH_PENALTY = 0.6
_WARM_UP = [["I bought a lamp.", "It is red.", "Open the door."]]  # it loads the resolver, and the word list for an Ö


def alone(model: str, folder: Path, precision: str, beam: int) -> Row:
    translator = ctranslate2.Translator(str(folder), compute_type=_COMPUTE_TYPES[precision], intra_threads=1)
    tokenizer, (source, target) = (
        AutoTokenizer.from_pretrained(model),
        pretrained_tokenizers(model, *own_languages(model)),
    )
    tags = tokenizer.convert_ids_to_tokens([*target.after, *target.before])

    def translate(documents: Documents) -> list[str]:
        encoded = tokenizer(list(chain.from_iterable(documents)), add_special_tokens=False)["input_ids"]
        rows = [
            tokenizer.convert_ids_to_tokens([*source.before, *ids, source.eos_id, *source.after]) for ids in encoded
        ]
        search = {"beam_size": beam, "length_penalty": _LENGTH_PENALTY, "max_batch_size": 32}
        results = translator.translate_batch(rows, [tags] * len(rows) if tags else None, **search)
        ids = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
        return tokenizer.batch_decode(ids, skip_special_tokens=True)

    return translate


def ours(translator: Translator) -> Row:
    return lambda documents: list(chain.from_iterable(translator.translate(documents, report=lambda *_: None)))


def on_torch(model: str, beam: int) -> Translator:
    from fairseq_coref.translation.backends.base import Settings
    from fairseq_coref.translation.backends.choice import load_on_torch
    from fairseq_coref.translation.engine import Engine
    from fairseq_coref.translation.folders import read_model

    settings = Settings(beam, _LENGTH_PENALTY, 4096)
    return Translator(
        Engine(*load_on_torch([read_model(model)], None, settings, torch.device("cpu"), "fp32")), None, None
    )


def load(name: str, precision: str, args: argparse.Namespace, converted: Path) -> Row:
    if name == _PEER:
        return alone(args.model, converted, precision, args.beam)
    if name == "torch":
        return ours(on_torch(args.model, args.beam))
    options: dict[str, Any] = {"coreference": False} if name == "ours" else {"resolver": args.resolver}
    search = {"beam": args.beam, "length_penalty": _LENGTH_PENALTY}
    return ours(Translator.load(args.model, device="cpu", precision=precision, **options, **search))


def timed(row: Callable[[], Row], documents: Documents, start_line: Any) -> tuple[float, list[str]]:
    try:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        translate = row()
        translate(_WARM_UP)
    finally:
        start_line.wait()
    start = time.process_time()
    texts = translate(documents)
    return time.process_time() - start, texts


def measure(args: argparse.Namespace, converted: Path) -> list[dict[str, Any]]:
    sentences = read_sentences(args.text, None, "docids" if args.docids else "blank", args.docids)
    documents = [[each.source for each in own] for own in group_documents(islice(sentences, args.sentences))]
    with loading(args.model):
        ctranslate2.converters.TransformersConverter(args.model).convert(str(converted))
    rows = [(name, precision) for precision in args.precisions for name in (_PEER, "ours", "ours with pronouns")]
    rows += [] if args.no_torch else [("torch", "fp32")]
    fork = multiprocessing.get_context("fork")
    with fork.Manager() as manager, ProcessPoolExecutor(len(rows), fork) as pool:
        start_line = manager.Barrier(len(rows))
        runs = {row: pool.submit(timed, partial(load, *row, args, converted), documents, start_line) for row in rows}
        results = {row: run.result() for row, run in runs.items()}

    def figures(name: str, precision: str) -> dict[str, Any]:
        (seconds, texts), peer = results[name, precision], results.get((_PEER, precision))
        same = None if args.no_torch else sum(map(str.__eq__, texts, results["torch", "fp32"][1]))
        return {
            "row": name,
            "precision": precision,
            "seconds": round(seconds, 2),
            "speed against CTranslate2": peer and round(peer[0] / seconds, 2),
            "sentences as on torch": same,
        }

    return [figures(*row) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("text", metavar="TEXT", help="one sentence a line, with a blank line between documents")
    parser.add_argument("--docids", metavar="FILE", help="each line's document, in place of blank lines")
    parser.add_argument("--model", default="google-t5/t5-small", help="a hub name or a folder")
    parser.add_argument("--resolver", default="en", help="for the pronouns")
    parser.add_argument("--sentences", type=int, default=100, help="from the start of the text")
    parser.add_argument("--beam", type=int, default=4, help="of every row")
    parser.add_argument(
        "--precisions", nargs="+", choices=_COMPUTE_TYPES, default=list(_COMPUTE_TYPES), help="to compare"
    )
    parser.add_argument("--no-torch", action="store_true", help="leave out the slowest row")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    args = parser.parse_args()
    if min(args.sentences, args.beam) < 1:
        parser.error("--sentences and --beam must be positive")
    logging.basicConfig(level=logging.WARNING)
    torch.set_num_threads(1)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            result = measure(args, Path(scratch, "model"))
    except (InputError, OSError) as error:
        sys.exit(f"error: {describe(error)}")
    print(json.dumps(result) if args.json else tabulate(result, headers="keys", floatfmt=".2f"))


if __name__ == "__main__":
    main()
