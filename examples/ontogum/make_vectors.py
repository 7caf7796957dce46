"""Word vectors from plain text, for want of GloVe: the SVD of positive pointwise mutual information (Levy et al. 2015).

usage: make_vectors.py OUT WINDOW TEXT...      (a TEXT may be a CoNLL or CoNLL-U corpus)
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from fairseq_coref.documents import read_documents, read_lines
from fairseq_coref.output import atomic_path

DIM = 100
LEAST_COUNT = 4
WORD = re.compile(r"\w+(?=n't)|n't|'\w+|\w+|[^\w\s]")


def lines_of(text: str) -> Iterable[str]:
    if ".conll" in Path(text).name:
        return (" ".join(document.words) for document in read_documents(text))
    return read_lines(text)


def main(out: Path, window: int, texts: list[str]) -> None:
    words = [word for text in texts for line in lines_of(text) for word in WORD.findall(line.lower())]
    vocabulary = [word for word, count in Counter(words).most_common() if count >= LEAST_COUNT]
    numbers = {word: number for number, word in enumerate(vocabulary)}
    ids = np.array([numbers[word] for word in words if word in numbers])
    shape = (len(vocabulary), len(vocabulary))
    after = sum(
        sparse.csr_array((np.full(len(ids) - gap, 1 / gap), (ids[:-gap], ids[gap:])), shape)
        for gap in range(1, window + 1)
    )
    counts = sparse.hstack([after, after.T]).tocoo()  # a neighbour on the left differs from one on the right
    contexts = counts.sum(0) ** 0.75
    counts.data = np.log(counts.data * contexts.sum() / (counts.sum(1)[counts.row] * contexts[counts.col])).clip(min=0)
    counts.eliminate_zeros()
    vectors, strengths, _ = svds(counts.tocsr().astype(np.float32), k=min(DIM, len(vocabulary) - 1), random_state=1)
    with atomic_path(out) as path, path.open("w", encoding="utf-8") as file:
        for word, vector in zip(vocabulary, vectors * np.sqrt(strengths), strict=True):
            print(word, *(f"{value:.4f}" for value in vector), file=file)
    print(f"{out}: {len(vocabulary):,} vectors from {len(words):,} words", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
