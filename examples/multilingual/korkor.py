"""Writes the development and test parts of the Hungarian KorKor as CoNLL-U.  usage: korkor.py korkor.tar.gz OUT.conllu

It marks head words only, so score it by head. Its column of clusters joins only pairs; the links give the chains.
"""

import sys
import tarfile
from pathlib import PurePosixPath

from scipy.cluster.hierarchy import DisjointSet

from fairseq_coref.documents import Document, Entity, Mention, write_documents
from fairseq_coref.documents.document import ROOT
from fairseq_coref.documents.zeros import Zero, add_zeros

IDENTITY = {"coref", "prs", "rel", "dem", "refl", "recip"}
RELATIONS = {"SUBJ": "nsubj", "OBJ": "obj", "POSS": "nmod"}


def read(name: str, content: str) -> Document:
    rows = [line.split("\t") for line in content.splitlines()[1:] if line]
    spoken = [row for row in rows if row[12].isdigit()]
    word_of = {f"{row[6]}:{row[12]}": word for word, row in enumerate(spoken)}
    parents = [word_of.get(f"{row[6]}:{row[9]}", ROOT) for row in spoken]
    starts = [word for word, row in enumerate(spoken) if not word or row[6] != spoken[word - 1][6]]
    zeros = {}
    for row in rows:
        number, _, role = row[12].partition(".")
        if role in RELATIONS and (parent := word_of.get(f"{row[6]}:{number}")) is not None:
            zeros[f"{row[6]}:{row[12]}"] = Zero(parent, RELATIONS[role], parent + 1)
    text = Document(name, [row[1] for row in spoken], starts, parents=parents)
    document, moved, zero_words = add_zeros(text, list(zeros.values()))

    def head(word: int) -> int:
        """The corpus marks the last word of a name, and its tree the first."""
        return moved[parents[word] if spoken[word][10].startswith("flat") and parents[word] != ROOT else word]

    node_of = {key: head(word) for key, word in word_of.items()} | dict(zip(zeros, zero_words, strict=True))
    chains = DisjointSet(node_of.values())
    for row in rows:
        if row[8] in IDENTITY and row[7] in node_of and (own := f"{row[6]}:{row[12]}") in node_of:
            chains.merge(node_of[own], node_of[row[7]])
    linked = sorted(sorted(chain) for chain in chains.subsets() if len(chain) > 1)
    return document.with_entities([Entity([Mention.span(word, word, word) for word in chain]) for chain in linked])


def main(archive: str, out: str) -> None:
    with tarfile.open(archive) as tar:
        files = {PurePosixPath(each.name): tar.extractfile(each) for each in tar if each.isfile()}
        chosen = sorted(path for path in files if path.parent.name in ("dev", "test"))
        write_documents([read(path.stem, files[path].read().decode()) for path in chosen], out)


if __name__ == "__main__":
    main(*sys.argv[1:])
