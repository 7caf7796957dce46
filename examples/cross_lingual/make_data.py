"""Write the splits that grid.yaml names, from DATA (see run.sh) into OUT."""

import sys
from fractions import Fraction
from itertools import islice
from pathlib import Path

from fairseq_coref.documents import read_documents, read_lines, write_documents
from fairseq_coref.documents.splitting import make_splits

PARALLEL_LINES = 300  # for the diagnostic
SHARES = {"train": Fraction(7, 10), "dev": Fraction(1, 10), "test": Fraction(2, 10)}


def main(data: Path, out: Path) -> None:
    corpora = data / "coref"
    for split in ("train", "dev", "test"):
        write_documents(read_documents(corpora / f"ontogum/{split}.conll2012.gz"), out / f"en-{split}.conll")

    train, dev, test = (list(read_documents(corpora / f"pcc/{split}.conll")) for split in ("train", "dev", "test"))
    german = {f"train{size}": train[:size] for size in (10, 40, 142)}
    german |= {"dev": dev, "test17": test, "test119": train[40:] + test}
    for name, documents in german.items():
        write_documents(documents, out / f"de-{name}.conll")

    # Only the dev files of these two are used, so they are split by document.
    for language, name in {"es": "es_ancora", "ru": "ru_rucor"}.items():
        documents = list(read_documents(corpora / f"corefud/{name}-corefud-dev.conllu"))
        for split, part in make_splits(documents, SHARES, seed=1).items():
            write_documents(part, out / f"{language}-{split}.conllu")

    (news,) = (data / "mt/wmt-news").glob("train.de*")
    (out / "de-raw.txt").write_text("\n".join(read_lines(news)), encoding="utf-8")
    for language in ("en", "de"):
        lines = islice(read_lines(data / f"mt/wmt-news/dev.{language}"), PARALLEL_LINES)
        (out / f"parallel.{language}").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
