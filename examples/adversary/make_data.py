"""Write the files that grid.yaml names, and parallel text that the adversary does not read.

usage: make_data.py OUT ONTOGUM POTSDAM DEMOCRAT NTREX
"""

import sys
from pathlib import Path

from fairseq_coref.documents import Document, find_split, read_documents, read_lines, write_documents
from fairseq_coref.output import write_lines
from fairseq_coref.tools.download import ntrex

SPLITS = ("train", "dev", "test")
PARALLEL_LINES = 300


def french(democrat: Path, split: str) -> list[Document]:
    return list(read_documents(next(democrat.glob(f"*.{split}.jsonlines*"))))


def news(folder: Path, language: str) -> list[str]:
    """From the download, or from a copy with the published names."""
    name = f"dev.{language}"
    return list(read_lines(next(folder.glob(f"{Path(ntrex.FILES[name]).name}*"), folder / name)))


def main(out: Path, ontogum: Path, potsdam: Path, democrat: Path, parallel: Path) -> None:
    for split in SPLITS:
        write_documents(read_documents(ontogum / f"{split}.conll2012.gz"), out / f"en-{split}.conll")
    train, dev, test = (list(read_documents(find_split(potsdam, split))) for split in SPLITS)
    write_documents(dev, out / "de-dev.conll")
    write_documents(train + test, out / "de-test.conll")
    write_documents(french(democrat, "test"), out / "fr-test.jsonl")

    write_lines(out / "de-raw.txt", news(parallel, "de")[PARALLEL_LINES:])
    write_documents((each.with_entities([]) for each in french(democrat, "dev")), out / "fr-raw.jsonl")
    for language in ("en", "de", "fr"):
        write_lines(out / f"parallel.{language}", news(parallel, language)[:PARALLEL_LINES])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
