"""Text with one sentence a line, parallel or not, and the ways in which it marks documents."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from fairseq_coref.augment.passage import Passage, TextMention
from fairseq_coref.documents.lines import display_name, read_lines
from fairseq_coref.errors import AnyPath, FormatError

BOUNDARIES = ("docids", "blank", "eos", "groups", "sentences")
GROUP_SENTENCES = 4
MAX_LINE_CHARS = 100_000
_EOS = re.compile(r"(?:^|\s)(?:_eos)+(?=\s|$)")


class Sentence(NamedTuple):
    """One element of a streamed corpus."""

    source: str
    target: str
    position: int  # in its document, from 0
    line: int  # in its file, from 1
    mentions: Sequence[tuple[int, TextMention]] = ()  # each with its cluster's number
    candidates: Sequence[str] = ()  # in a contrastive set
    is_context: bool = False  # there, it only leads up to an example


def read_sentences(
    source: AnyPath, target: AnyPath | None, boundaries: str, docids: AnyPath | None = None, keep_blank: bool = False
) -> Iterator[Sentence]:
    """Stream a corpus. Without a target file, targets are empty. `keep_blank` makes each boundary an empty document."""
    paths = [source, *([target] if target else []), *([docids] if docids and boundaries == "docids" else [])]
    position, last_docid = 0, None
    for line, row in enumerate(_read_in_step(paths), start=1):
        texts = row[: 2 if target else 1]
        sentences: Iterable[Sequence[str]] = [texts]
        if boundaries == "docids":
            if not row[-1].strip():
                raise FormatError(paths[-1], line, "expected a document id, but the line is empty")
            position, last_docid = position if row[-1].strip() == last_docid else 0, row[-1].strip()
        elif boundaries == "blank":
            if _is_boundary(texts, paths, line):
                position, sentences = 0, []
                if keep_blank:
                    yield Sentence(texts[0], "", 0, line)
        elif boundaries == "eos":
            position, sentences = 0, _split_at_eos(texts, paths, line)
        else:
            position %= GROUP_SENTENCES if boundaries == "groups" else 1
        for sentence in sentences:
            yield Sentence(sentence[0], sentence[1] if target else "", position, line)
            position += 1


def refuse_eos_marks(sentences: Iterable[Sentence], path: AnyPath, advice: str) -> Iterator[Sentence]:
    """For text that is read by lines: a line with these marks is a whole document."""
    for sentence in sentences:
        if _EOS.search(sentence.source):
            raise FormatError(display_name(path), sentence.line, f"has _eos marks; {advice}")
        yield sentence


def detect_boundaries(source: AnyPath) -> str:
    """`eos` or `blank` if the file uses that mark; otherwise it has no boundaries, and is cut into `groups`."""
    after_blank = after_text = False
    for line in read_lines(source):
        if "_eos" in line and _EOS.search(line):
            return "eos"
        if not line.strip():
            after_blank = after_text
        elif after_blank:
            return "blank"
        else:
            after_text = True
    return "groups"


def group_documents(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    document: list[Sentence] = []
    for sentence in sentences:
        if document and sentence.position == 0:
            yield document
            document = []
        document.append(sentence)
    if document:
        yield document


def as_passage(document: Sequence[Sentence]) -> Passage:
    clusters = defaultdict(list)
    for number, sentence in enumerate(document):
        for cluster, mention in sentence.mentions:
            clusters[cluster].append(mention._replace(sentence=number))
    return Passage([sentence.source for sentence in document], list(clusters.values()))


def with_clusters(
    sentences: Sequence[Sentence], clusters: Sequence[Sequence[TextMention]], first_cluster: int = 0
) -> list[Sentence]:
    """The reverse of `as_passage`: each sentence with its own mentions."""
    mentions = defaultdict(list)
    for number, cluster in enumerate(clusters, start=first_cluster):
        for mention in cluster:
            mentions[mention.sentence].append((number, mention))
    return [sentence._replace(mentions=mentions.get(number, ())) for number, sentence in enumerate(sentences)]


def _read_in_step(paths: Sequence[AnyPath]) -> Iterator[tuple[str, ...]]:
    rows = zip_longest(*map(read_lines, paths))
    for line, row in enumerate(rows, start=1):
        if None in row:
            if not any(text and text.strip() for surplus in chain([row], rows) for text in surplus):
                return  # a file may end in blank lines that the others lack
            longer = next(path for path, text in zip(paths, row, strict=True) if text is not None)
            cause = f"has no counterpart: {paths[row.index(None)]} ends after {line - 1:,} lines"
            raise FormatError(display_name(longer), line, cause)
        for path, text in zip(paths, row, strict=True):
            if len(text) > MAX_LINE_CHARS:
                cause = f"has over {MAX_LINE_CHARS:,} characters; expected one sentence a line"
                raise FormatError(display_name(path), line, cause)
        yield row


def _is_boundary(texts: Sequence[str], paths: Sequence[AnyPath], line: int) -> bool:
    blank = [not text.strip() for text in texts]
    if any(blank) and not all(blank):
        raise FormatError(
            paths[blank.index(True)],
            line,
            f"is blank, but not in {paths[blank.index(False)]}; if blank lines do not end documents here, "
            "add :groups or :sentences to the corpus's name",
        )
    return blank[0]


def _split_at_eos(texts: Sequence[str], paths: Sequence[AnyPath], line: int) -> Iterable[Sequence[str]]:
    sides = [[sentence.strip() for sentence in _EOS.split(text)] for text in texts]
    if len(sides[0]) != len(sides[-1]):
        raise FormatError(paths[1], line, f"has {len(sides[1])} sentences, but {paths[0]} has {len(sides[0])}")
    return zip(*sides, strict=True)
