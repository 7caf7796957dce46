"""CoNLL F1 with each document whole, and in windows of a quarter of its words.

usage: score_windows.py MODEL TEST
"""

import sys

from fairseq_coref import Resolver
from fairseq_coref.documents import read_documents
from fairseq_coref.metrics import Settings, Tally, count

WAYS = {"whole": (1, True), "in quarters": (4, True), "in quarters, not linked": (4, False)}


def main(model: str, test: str) -> None:
    resolver, keys = Resolver.load(model), list(read_documents(test))
    for name, (parts, link_windows) in WAYS.items():
        tally = Tally()
        for key in keys:
            (response,) = resolver.resolve([key], window_words=len(key.words) // parts, link_windows=link_windows)
            tally += count(key, response, Settings.official(key))
        print(f"{name:24} {tally.conll:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
