"""Gathers the text on which `en` teaches `en-fast`.  usage: make_texts.py DATA CORPORA NLTK_DATA OUT

DATA has what `fairseq-coref download` fetched, CORPORA what examples/en/make_data.py made of it, and NLTK_DATA the
corpora masc_tagged, gutenberg and state_union of NLTK. The articles of Wikipedia are the sample that comes with gensim.
"""

import bz2
import csv
import gzip
import html
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path

from gensim.corpora.wikicorpus import extract_pages, filter_wiki
from gensim.test.utils import datapath

from fairseq_coref.coref.batch import fill_batches
from fairseq_coref.documents import Document, document_from_text, read_documents, write_documents
from fairseq_coref.output import atomic_folder

sys.path.insert(0, str(Path(__file__).parents[1] / "en"))
from make_data import runs

PASSAGE_WORDS, LEAST_WORDS = 900, 40
WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
NOVELS = (
    "austen-sense bryant-stories burgess-busterbrown carroll-alice chesterton-ball chesterton-brown"
    " chesterton-thursday edgeworth-parents"
)
NOVEL_PASSAGES, SPEECH_PASSAGES = 50, 3  # at most, of each
EVERY = {"tne": 3, "novels": 3, "speeches": 3, "wikipedia": 2}  # of their passages, to bound the time
NO_PROSE = ("spam", "twitter")


def passages(name: str, sentences: list[list[str]], speakers: list[str] | None = None) -> Iterator[Document]:
    starts = [0, *accumulate(map(len, sentences))]
    for number, run in enumerate(fill_batches(map(len, sentences), PASSAGE_WORDS)):
        first, words = starts[run.start], [word for sentence in sentences[run] for word in sentence]
        own_speakers = speakers and speakers[first : first + len(words)]
        yield Document(f"{name}_{number}", words, [start - first for start in starts[run]], speakers=own_speakers)


def prose(name: str, text: str) -> Iterator[Document]:
    found = passages(name, document_from_text(text, language="en").sentences)
    return (passage for passage in found if len(passage.words) >= LEAST_WORDS)


def read_masc(folder: Path) -> Iterator[Document]:
    """Its words are tagged, as in `Gore-_NNP`. GUM cuts such a hyphen off."""
    for name, genre in map(str.split, (folder / "categories.txt").read_text(encoding="utf-8").splitlines()):
        if genre not in NO_PROSE and (path := folder / name).is_file():
            untagged = re.sub(r"_[^\s_]*(?=\s|$)", "", path.read_text(encoding="utf-8", errors="replace"))
            lines = re.sub(r"(?<=\w)-(?= )", " -", untagged).splitlines()
            found = passages(f"masc_{path.stem}", list(filter(None, map(str.split, lines))))
            yield from (passage for passage in found if LEAST_WORDS <= len(passage.words) <= PASSAGE_WORDS)


def read_novels(folder: Path) -> Iterator[Document]:
    for name in NOVELS.split():
        text = (folder / f"{name}.txt").read_text(encoding="latin-1")[: 6 * PASSAGE_WORDS * NOVEL_PASSAGES]
        yield from islice(prose(name, text.replace("_", "")), NOVEL_PASSAGES)


def read_speeches(folder: Path) -> Iterator[Document]:
    for path in sorted(folder.glob("*.txt")):
        text = path.read_text(encoding="latin-1")[: 6 * PASSAGE_WORDS * SPEECH_PASSAGES]
        yield from islice(prose(path.stem, text.replace("\n", "\n\n")), SPEECH_PASSAGES)


def read_wikipedia() -> Iterator[Document]:
    """The paragraphs in which no markup is left."""
    with bz2.open(datapath(WIKIPEDIA)) as dump:
        for _, markup, number in extract_pages(dump, ("0",)):
            lines = re.sub(r"'{2,}| \([\s;,]*\)", "", html.unescape(filter_wiki(markup))).splitlines()
            kept = [line for line in lines if re.fullmatch(r'[A-Z][^|={}\[\]<>]{80,}[.!?"]', line.strip())]
            yield from prose(f"wikipedia_{number}", "\n\n".join(kept))


def read_gap(path: Path) -> Iterator[Document]:
    """Whole snippets."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            yield document_from_text(row["Text"].replace("``", ' "').replace("''", '" '), row["ID"], "en")


def read_corpus(path: Path) -> Iterator[Document]:
    return (each for whole in read_documents(path) for each in passages(whole.name, whole.sentences, whole.speakers))


def main(data: Path, corpora: Path, nltk: Path, out: Path) -> None:
    for name in ("ontogum.conllu", "dev.conllu", "calibration.conllu", "winobias.jsonl", "passages.jsonl"):
        shutil.copy(corpora / name, out)
    held_out = runs(
        [
            *(each for split in ("dev", "test") for each in read_documents(data / "ontogum" / f"{split}.conllu.gz")),
            *(each for split in ("validation", "test") for each in read_gap(data / "gap" / f"gap-{split}.tsv.gz")),
        ]
    )
    texts: dict[str, Iterable[Document]] = {
        "gap": read_gap(data / "gap" / "gap-development.tsv.gz"),
        "tne": read_corpus(corpora / "tne.jsonl"),
        "litbank": read_corpus(corpora / "litbank.jsonl"),
        "masc": read_masc(nltk / "corpora" / "masc_tagged"),
        "novels": read_novels(nltk / "corpora" / "gutenberg"),
        "speeches": read_speeches(nltk / "corpora" / "state_union"),
        "wikipedia": read_wikipedia(),
    }
    for name, documents in texts.items():
        found = list(documents)
        kept = [each for each in found if held_out.isdisjoint(runs([each]))]
        left_out, kept = len(found) - len(kept), kept[:: EVERY.get(name, 1)]
        write_documents(kept, out / f"{name}.jsonl")
        words = sum(len(each.words) for each in kept)
        print(f"{name}: {len(kept)} passages of {words} words; {left_out} share text with a dev or test set")


if __name__ == "__main__":
    with atomic_folder(sys.argv[4]) as scratch:
        main(*map(Path, sys.argv[1:4]), scratch)
