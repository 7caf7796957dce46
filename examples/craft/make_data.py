"""Writes CRAFT as {train,dev,test}.conllu, with its discontinuous mentions.  usage: make_data.py CRAFT OUT

CRAFT is what `fairseq-coref download craft` leaves. Words and sentences are the corpus's own, and a mention takes every
word that it touches. A fourth file has those passages of the training articles that have the most discontinuous
mentions. It is craft.conllu, since `en` knows CRAFT's guidelines by that name.
"""

import sys
import tarfile
from bisect import bisect_right
from collections.abc import Iterator
from heapq import nlargest
from pathlib import Path
from xml.etree import ElementTree

from fairseq_coref.documents import Document, Entity, Mention, write_documents
from fairseq_coref.documents.reduction import map_mentions, merge_ranges
from fairseq_coref.documents.text import CharSpan, covering_words
from fairseq_coref.output import atomic_folder

PASSAGE_WORDS = 700
RICH_PASSAGES = 240


def read_splits(folder: Path, splits: list[str]) -> dict[str, list[Document]]:
    files = read_archives(folder)
    return {
        split: [
            read_article(name, files[f"{name}.txt"], files[f"{name}.conllu"], files[f"{name}.xml"])
            for name in files[f"craft-ids-{split}.txt"].split()
            if f"{name}.xml" in files
        ]
        for split in splits
    }


def read_archives(folder: Path) -> dict[str, str]:
    """The files of all archives, by their names without the folders."""
    files = {}
    for archive in ("articles", "conllu", "coreference"):
        with tarfile.open(folder / f"{archive}.tar.gz") as tar:
            opened = ((Path(member.name).name, tar.extractfile(member)) for member in tar)
            files |= {name: file.read().decode() for name, file in opened if file is not None}
    return files


def read_article(name: str, text: str, syntax: str, coreference: str) -> Document:
    rows = [line.split("\t") for line in syntax.splitlines() if line[:1].isdigit()]
    words, char_spans, end = [row[1] for row in rows], [], 0
    for word in words:
        start = text.index(word, end)
        char_spans.append((start, end := start + len(word)))
    entities, taken = [], set[Mention]()
    for chain in read_chains(ElementTree.fromstring(coreference)):
        ranges = (merge_ranges([covering_words(char_spans, *part) for part in parts]) for parts in chain)
        if len(mentions := set(map(Mention, filter(None, ranges))) - taken) > 1:
            entities.append(Entity(sorted(mentions)))
            taken |= mentions
    return Document(f"craft_{name}", words, [word for word, row in enumerate(rows) if row[0] == "1"], entities)


def read_chains(root: ElementTree.Element) -> Iterator[list[list[CharSpan]]]:
    """Each identity chain's mentions, each as its parts."""
    parts = {
        each.get("id"): [(int(span.attrib["start"]), int(span.attrib["end"])) for span in each.iter("span")]
        for each in root.iter("annotation")
    }
    of_vertex = {vertex.get("id"): parts[vertex.get("annotation")] for vertex in root.iter("vertex")}
    chains: dict[str | None, list[list[CharSpan]]] = {}
    for link in root.iter("triple"):
        if link.get("property") == "Coreferring strings":
            first = link.get("subject")
            chains.setdefault(first, [of_vertex[first]]).append(of_vertex[link.get("object")])
    return iter(chains.values())


def passages(article: Document) -> Iterator[Document]:
    """Runs of whole sentences, of at most `PASSAGE_WORDS`."""
    edges, start = [*article.sentence_starts, len(article.words)], 0
    while start < len(article.words):
        stop = max(edges[bisect_right(edges, start + PASSAGE_WORDS) - 1], edges[bisect_right(edges, start)])
        yield excerpt(article, start, stop)
        start = stop


def excerpt(article: Document, start: int, stop: int) -> Document:
    def move(mention: Mention) -> Mention | None:
        ranges = tuple((first - start, last - start) for first, last in mention.word_ranges)
        return Mention(ranges) if start <= mention.first_word and mention.last_word < stop else None

    starts = [word - start for word in article.sentence_starts if start <= word < stop]
    return Document(f"{article.name}_{start}", article.words[start:stop], starts, map_mentions(article.entities, move))


def richest(articles: list[Document]) -> list[Document]:
    def count(passage: Document) -> int:
        return sum(mention.is_discontinuous for entity in passage.entities for mention in entity.mentions)

    return nlargest(RICH_PASSAGES, (passage for article in articles for passage in passages(article)), key=count)


def main(craft: Path, out: Path) -> None:
    with atomic_folder(out) as folder:
        for split, articles in read_splits(craft, ["train", "dev", "test"]).items():
            write_documents(articles, folder / f"{split}.conllu")
            if split == "train":
                write_documents(richest(articles), folder / "craft.conllu")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
