"""Parallel corpora as documents. As a script, it writes the running test text.  usage: parallel.py DATA PREFIX"""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from made_passages import Pair

from fairseq_coref.augment.corpus.sentences import group_documents, read_sentences
from fairseq_coref.augment.window import MAX_CONTEXT
from fairseq_coref.contrastive.running_text import find_cases
from fairseq_coref.languages.de import AGREEMENT

Passage = list[Pair]


def read(prefix: Path) -> list[Passage]:
    """A corpus's documents."""
    source, target = (next(prefix.parent.glob(f"{prefix.name}.{language}*")) for language in ("en", "de"))
    docids = prefix.with_suffix(".docids")
    sentences = read_sentences(source, target, "docids" if docids.exists() else "sentences", docids)
    return [[Pair(*sentence[:2]) for sentence in document] for document in group_documents(sentences)]


def write(prefix: Path, documents: Iterable[Passage]) -> None:
    rows = [(*pair, number) for number, document in enumerate(documents) for pair in document]
    for suffix, column in zip(("en", "de", "docids"), zip(*rows, strict=True), strict=True):
        Path(f"{prefix}.{suffix}").write_text("".join(f"{each}\n" for each in column), encoding="utf-8")


def detokenised(text: str) -> str:
    text = re.sub(r" ([.,!?:;]|'(?:s|m|d|t|re|ve|ll)\b|n't)", r"\1", text)
    return text[:1].upper() + text[1:]


def running_text(data: Path) -> list[Passage]:
    films = [[Pair(*map(detokenised, pair)) for pair in film] for film in read(data / "opensubtitles/dev")]
    return films + read(data / "ted/test")


def around_pronouns(documents: Iterable[Passage]) -> Iterator[Passage]:
    """The stretches that end in what `pronouns` counts. A model with context would translate all the rest in vain."""
    for document in documents:
        cases = (case.place[1] for case in find_cases([document], AGREEMENT))
        kept = {number for case in cases for number in range(case - MAX_CONTEXT, case + 1)}
        for is_kept, run in groupby(range(len(document)), kept.__contains__):
            if is_kept:
                yield [document[number] for number in run]


if __name__ == "__main__":
    write(Path(sys.argv[2]), running_text(Path(sys.argv[1])))
