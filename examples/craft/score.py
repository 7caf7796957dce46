"""Scores one model on CRAFT's articles with and without its step that joins parts.

The key comes straight from the corpus, since CoNLL-U cannot hold all of its mentions. They must match exactly.
"""

import argparse
from dataclasses import astuple, replace
from pathlib import Path

from make_data import read_splits

from fairseq_coref import Document, Resolver
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.devices import usable_device
from fairseq_coref.documents.reduction import map_mentions
from fairseq_coref.metrics import Settings, Tally, count
from fairseq_coref.metrics.significance import compare

SETTINGS = Settings(match="exact", singletons="drop")
RESAMPLES = 10_000
# Chosen on three development articles. A model that was trained on passages links too little in a whole article.
RESOLVING = {"link_bias": 2.0, "max_antecedents": 96}


def load(model: str) -> Resolver:
    checkpoint = Checkpoint.read(model)
    spec = replace(checkpoint.spec, config=replace(checkpoint.spec.config, **RESOLVING))
    return Resolver(replace(checkpoint, spec=spec), usable_device(None), "fp32")


def contiguous(document: Document) -> Document:
    return document.with_entities(map_mentions(document.entities, lambda each: None if each.is_discontinuous else each))


def report(title: str, keys: list[Document], on: list[Document], off: list[Document]) -> None:
    tallies = [[count(*pair, SETTINGS) for pair in zip(keys, found, strict=True)] for found in (on, off)]
    print(title)
    comparisons = compare([tallies[0]], [tallies[1]], RESAMPLES, seed=1)
    for name in ("mentions", "muc", "bcub", "ceafe", "lea", "conll"):
        without, gain, (low, high), _ = astuple(comparisons[name])
        print(f"  {name}: off {without:.2f}, on {without + gain:.2f} ({gain:+.2f}; 95% from {low:+.2f} to {high:+.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("craft", type=Path, help="what `fairseq-coref download craft` leaves")
    parser.add_argument("model")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    args = parser.parse_args()
    keys = read_splits(args.craft, [args.split])[args.split]
    texts, resolver = [key.with_entities([]) for key in keys], load(args.model)
    on, off = (list(resolver.resolve(texts, guidelines="craft", discontinuous=joins)) for joins in (True, False))
    total = sum((count(*pair, SETTINGS) for pair in zip(keys, on, strict=True)), Tally())
    print("discontinuous mentions: recall {:.1f}, precision {:.1f}, F1 {:.1f}".format(*total["discontinuous"]))
    report("all mentions", keys, on, off)
    report("contiguous mentions alone", *(list(map(contiguous, side)) for side in (keys, on, off)))


if __name__ == "__main__":
    main()
