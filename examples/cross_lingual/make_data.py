"""Write the splits that grid.yaml names.

usage: make_data.py OUT ONTOGUM POTSDAM [COREFUD]
"""

import sys
from fractions import Fraction
from pathlib import Path

from fairseq_coref.documents import find_split, read_documents, write_documents
from fairseq_coref.documents.splitting import make_splits

SPLITS = ("train", "dev", "test")
SHARES = {"train": Fraction(7, 10), "dev": Fraction(1, 10), "test": Fraction(2, 10)}


def write_english_and_german(out: Path, ontogum: Path, potsdam: Path) -> None:
    for split in SPLITS:
        write_documents(read_documents(ontogum / f"{split}.conll2012.gz"), out / f"en-{split}.conll")

    train, dev, test = (list(read_documents(find_split(potsdam, split))) for split in SPLITS)
    german = {f"train{size}": train[:size] for size in (10, 40, 142)}
    german |= {"dev": dev, "test17": test, "test119": train[40:] + test}
    for name, documents in german.items():
        write_documents(documents, out / f"de-{name}.conll")


def write_other_languages(out: Path, corefud: Path) -> None:
    """Only the dev files of these two are used, so they are split by document."""
    for language, name in {"es": "es_ancora", "ru": "ru_rucor"}.items():
        documents = list(read_documents(corefud / f"{name}-corefud-dev.conllu"))
        for split, part in make_splits(documents, SHARES, seed=1).items():
            write_documents(part, out / f"{language}-{split}.conllu")


if __name__ == "__main__":
    out, ontogum, potsdam, *more = map(Path, sys.argv[1:])
    write_english_and_german(out, ontogum, potsdam)
    if more:
        write_other_languages(out, *more)
