"""Write the splits that grid.yaml names.

usage: make_data.py OUT ONTOGUM POTSDAM [COREFUD NEWS]
"""

import sys
from fractions import Fraction
from pathlib import Path

from fairseq_coref.documents import find_split, read_documents, read_lines, write_documents
from fairseq_coref.documents.splitting import make_splits

SPLITS = ("train", "dev", "test")
PARALLEL_LINES = 300  # for the diagnostic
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


def write_news(out: Path, news: Path) -> None:
    """The adversary reads the German training text; without one, the lines of dev that the diagnostic leaves."""
    dev = {language: list(read_lines(news / f"dev.{language}")) for language in ("en", "de")}
    for language, lines in dev.items():
        (out / f"parallel.{language}").write_text("\n".join(lines[:PARALLEL_LINES]), encoding="utf-8")
    training_text = [line for file in sorted(news.glob("train.de*")) for line in read_lines(file)]
    (out / "de-raw.txt").write_text("\n".join(training_text or dev["de"][PARALLEL_LINES:]), encoding="utf-8")


if __name__ == "__main__":
    out, ontogum, potsdam, *more = map(Path, sys.argv[1:])
    write_english_and_german(out, ontogum, potsdam)
    if more:
        write_other_languages(out, more[0])
        write_news(out, more[1])
