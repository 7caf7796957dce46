#!/usr/bin/env python
"""Translation with a Hugging Face model, side by side with CTranslate2 alone, in CPU time on one thread.

A pass goes from sentences to sentences, without loading. The rows take turns, and each gives its fastest pass.
CTranslate2 alone is its own converter and the model's tokenizer, on batches of 32 sentences. "torch" is what runs a
model that CTranslate2 cannot.
"""

import argparse
import json
import logging
import sys
import tempfile
import time
from collections.abc import Callable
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
from fairseq_coref.pretrained.loading import quietly

Documents = list[list[str]]
Row = Callable[[Documents], list[str]]

_COMPUTE_TYPES = {"fp32": "float32", "int8": "int8"}
_LENGTH_PENALTY = 0.6
_WARM_UP = [["I bought a lamp.", "It is red."]]


def alone(model: str, folder: Path, precision: str, beam: int) -> Row:
    if not folder.exists():
        with quietly():
            ctranslate2.converters.TransformersConverter(model).convert(str(folder))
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


def measure(args: argparse.Namespace, scratch: Path) -> list[dict[str, Any]]:
    sentences = read_sentences(args.text, None, "docids" if args.docids else "blank", args.docids)
    documents = [[each.source for each in own] for own in group_documents(islice(sentences, args.sentences))]
    rows = {} if args.no_torch else {("torch", "fp32"): ours(on_torch(args.model, args.beam))}
    for precision in args.precisions:
        options = {"device": "cpu", "precision": precision, "beam": args.beam, "length_penalty": _LENGTH_PENALTY}
        rows["CTranslate2 alone", precision] = alone(args.model, scratch / "model", precision, args.beam)
        rows["ours", precision] = ours(Translator.load(args.model, coreference=False, **options))
        rows["ours with pronouns", precision] = ours(Translator.load(args.model, resolver=args.resolver, **options))
    for translate in rows.values():
        translate(_WARM_UP)

    seconds: dict[tuple[str, str], list[float]] = {row: [] for row in rows}
    texts = {}
    for _ in range(args.repeats):
        for row, translate in rows.items():
            start = time.process_time()
            texts[row] = translate(documents)
            seconds[row].append(time.process_time() - start)
            print(*row, f"{seconds[row][-1]:.2f} s", file=sys.stderr)

    def figures(name: str, precision: str) -> dict[str, Any]:
        own, peer = (min(seconds.get((each, precision), [0])) for each in (name, "CTranslate2 alone"))
        pairs = zip(texts[name, precision], texts.get(("torch", "fp32"), ()), strict=False)
        return {
            "row": name,
            "precision": precision,
            "seconds": round(own, 2),
            "speed against CTranslate2": round(peer / own, 2) or None,
            "sentences as on torch": None if args.no_torch else sum(one == other for one, other in pairs),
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
    parser.add_argument("--repeats", type=int, default=3, help="passes of each row")
    parser.add_argument("--no-torch", action="store_true", help="leave out the slowest row")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    args = parser.parse_args()
    if min(args.sentences, args.beam, args.repeats) < 1:
        parser.error("--sentences, --beam and --repeats must be positive")
    logging.basicConfig(level=logging.WARNING)
    torch.set_num_threads(1)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            result = measure(args, Path(scratch))
    except (InputError, OSError) as error:
        sys.exit(f"error: {describe(error)}")
    print(json.dumps(result) if args.json else tabulate(result, headers="keys", floatfmt=".2f"))


if __name__ == "__main__":
    main()
