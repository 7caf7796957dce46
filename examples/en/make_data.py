"""Gathers the training data of `en`.  usage: make_data.py DATA OUT

DATA has a folder for each corpus, as `fairseq-coref download NAME DATA/NAME` leaves it.
"""

import gzip
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from corpora import read_craft, read_gap, read_passages, read_tne, read_winobias

from fairseq_coref.documents import Document, read_documents, write_documents
from fairseq_coref.output import atomic_folder

OPEN_GENRES = "academic|bio|court|interview|news|speech|textbook|vlog|voyage"  # the rest are NC or ND
HELD_OUT = {  # nothing is fitted to the first, and only probabilities to the others
    "dev": ("ontogum", "[a-z]+"),
    "calibration": ("gum", OPEN_GENRES),
    "calibration_ontogum": ("ontogum", OPEN_GENRES),
}
PASSAGES = Path(__file__).parent / "passages"
SHARED_RUN = 13  # words; a text that has such a run in common with a held-out one is a copy of it


def gum_text(folder: Path, split: str, genres: str) -> str:
    """Without the genres, which users' texts do not state."""
    (path,) = folder.glob(f"*{split}.conllu.gz")
    documents = re.split(r"(?m)^(?=# newdoc)", gzip.decompress(path.read_bytes()).decode())
    kept = "".join(each for each in documents if re.match(rf"# newdoc id = GUM_({genres})_", each))
    return re.sub(r"(?m)^# meta::genre.*\n", "", kept.replace("# newdoc id = GUM_", "# newdoc id = "))


def runs(documents: Iterable[Document]) -> set[tuple[str, ...]]:
    texts = ([word.lower() for word in document.words if word.isalpha()] for document in documents)
    return {tuple(words[start : start + SHARED_RUN]) for words in texts for start in range(len(words) - SHARED_RUN)}


def passages_beside(path: Path) -> Iterator[Document]:
    return (each for other in sorted(path.parent.glob("*.txt")) if other != path for each in read_passages(other))


def main(data: Path, out: Path) -> None:
    for name in ("ontogum", "gum"):
        (out / f"{name}.conllu").write_text(gum_text(data / name, "train", OPEN_GENRES), encoding="utf-8")
    for name, (corpus, genres) in HELD_OUT.items():
        (out / f"{name}.conllu").write_text(gum_text(data / corpus, "dev", genres), encoding="utf-8")
    held_out = runs(
        each for split in ("dev", "test") for each in read_documents(data / "ontogum" / f"{split}.conllu.gz")
    )
    held_out_passages, long_masc = PASSAGES / "held_out.txt", PASSAGES / "long" / "masc.txt"
    corpora = {
        "litbank": read_documents(data / "litbank" / "train.conll.gz"),
        "tne": read_tne(data / "tne"),
        "craft": read_craft(data / "craft"),
        "gap": read_gap(data / "gap"),
        "winobias": read_winobias(data / "winobias"),
        "passages": passages_beside(held_out_passages),
        "long_masc": read_passages(long_masc),
        "long_written": passages_beside(long_masc),
        "passages_dev": read_passages(held_out_passages),
    }
    for name, documents in corpora.items():
        found = list(documents)
        kept = [each for each in found if held_out.isdisjoint(runs([each]))]
        write_documents(kept, out / f"{name}.jsonl")
        print(
            f"{name}: {len(kept)} documents; {len(found) - len(kept)} left out that share text with GUM's dev or test"
        )


if __name__ == "__main__":
    with atomic_folder(sys.argv[2]) as scratch:
        main(Path(sys.argv[1]), scratch)
