"""Reads the corpora that `en` trains on: the stand-off ones as `download` leaves them, and the passages beside this."""

import csv
import gzip
import json
import re
import tarfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.text import CharSpan, covering_words, segment
from fairseq_coref.documents.zeros import Zero, add_zeros


def from_offsets(
    name: str,
    text: str,
    clusters: list[list[CharSpan]],
    breaks: Iterable[int] = (),
    language: str = "en",
    parents: dict[int, int] | None = None,
) -> Document:
    """A sentence starts at each offset in `breaks`, and never inside a mention.

    A span without width is a dropped subject, and `parents` gives the offset of the word that it depends on.
    """
    char_spans, starts = segment(
        text, language, {offset for cluster in clusters for span in cluster for offset in span}
    )
    entities, taken = [], set()
    for cluster in clusters:
        spans = {covering_words(char_spans, start, end) for start, end in cluster if start < end} - taken
        taken |= spans
        entities.append(Entity([Mention.span(first, last) for first, last in spans if first <= last]))
    inner = {word for first, last in taken for word in range(first + 1, last + 1)}
    given = {bisect_left(char_spans, (offset, offset)) for offset in breaks}
    words = [text[start:end] for start, end in char_spans]
    document = Document(name, words, sorted({*starts, *given} - inner - {len(words)}), entities)

    def word_at(offset: int) -> int:
        return covering_words(char_spans, offset, offset + 1)[0]

    points = [(number, start) for number, cluster in enumerate(clusters) for start, end in cluster if start == end]
    zeros = [Zero(word_at((parents or {}).get(offset, offset)), "nsubj", word_at(offset)) for _, offset in points]
    document, _, zero_words = add_zeros(document, zeros)
    for (number, _), word in zip(points, zero_words, strict=True):
        document.entities[number].mentions.append(Mention.span(word, word))
    return document.with_entities([Entity(sorted(each.mentions)) for each in document.entities if each.mentions])


def read_tne(folder: Path) -> Iterator[Document]:
    """The training part only: the test part holds a text of GUM's development set."""
    with gzip.open(folder / "train.pages.jsonl.gz", "rt", encoding="utf-8") as lines:
        for page in map(json.loads, lines):
            text, spans = page["text"], {each["id"]: (each["start_index"], each["end_index"]) for each in page["nps"]}
            chains = [[spans[member] for member in chain["members"]] for chain in page["coref"]]
            breaks = [part["start_index"] for part in text["subtitles"] + text["paragraphs"]]
            clusters = chains + [[span] for span in spans.values()]
            yield from_offsets(f"tne_{page['hit_id']}", text["raw_text"], clusters, breaks)


def read_gap(folder: Path) -> Iterator[Document]:
    """The development part, less the sentences before the first and after the last of a snippet's three mentions."""
    with gzip.open(folder / "gap-development.tsv.gz", "rt", encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            text = row["Text"].replace("``", ' "').replace("''", '" ')
            start = {key: int(row[f"{key}-offset"]) for key in ("Pronoun", "A", "B")}
            spans = {key: (offset, offset + len(row[key])) for key, offset in start.items()}
            right = [key for key in "AB" if row[f"{key}-coref"] == "TRUE"]
            clusters = [[spans[key] for key in ("Pronoun", *right)], [spans["A"]], [spans["B"]]]
            yield _marked_sentences(from_offsets(row["ID"], text, clusters))


def read_winobias(folder: Path) -> Iterator[Document]:
    """The development part. The occupation that the pronoun does not mean is marked as another entity."""
    files = _members(folder / "winobias.tar.gz", r"stereotyped_type\d\.txt\.dev$")
    lines = [line.partition(" ")[2] for _, content in sorted(files.items()) for line in content.splitlines() if line]
    occupations = {each.lower() for line in lines for each in re.findall(r"\[[Tt]he ([^\]]+)\]", line)}
    occupation = re.compile(rf"\bthe (?:{'|'.join(map(re.escape, sorted(occupations)))})\b", re.IGNORECASE)
    for number, line in enumerate(lines):
        text, marks = re.sub(r"[\[\]]", "", line), enumerate(re.finditer(r"\[[^\]]+\]", line))
        cluster = [(mark.start() - 2 * earlier, mark.end() - 2 * earlier - 2) for earlier, mark in marks]
        meant = {text[start:end].lower() for start, end in cluster}
        others = [found.span() for found in occupation.finditer(text) if found[0].lower() not in meant]
        yield from_offsets(f"winobias_{number}", text, [cluster, others[:1]])


def read_craft(folder: Path) -> Iterator[Document]:
    """The training articles, less those whose licence allows only verbatim copies, and less discontinuous mentions."""
    articles = {
        Path(name).name: text for name, text in _members(folder / "articles.tar.gz", r"\.(txt|copyright)$").items()
    }
    training = articles["craft-ids-train.txt"].split()
    for name, content in sorted(_members(folder / "coreference.tar.gz", r"\.xml$").items()):
        article = Path(name).stem
        if article in training and "verbatim" not in articles[f"{article}.copyright"]:
            yield from_offsets(f"craft_{article}", articles[f"{article}.txt"], _chains(ElementTree.fromstring(content)))


def read_passages(path: Path, language: str = "en") -> Iterator[Document]:
    """A file of passages/, whose README has the format. A pronoun that refers to nothing is an entity of its own."""
    _, *parts = re.split(r"(?m)^# (.+)\n", path.read_text(encoding="utf-8"))
    for name, marked in zip(parts[::2], parts[1::2], strict=True):
        text, opened, chains = "", [], dict[object, list[CharSpan]]()
        parents: dict[int, int] = {}
        for piece in re.split(r"(\[|\|(?:\d+|\?)\]|\^(?=\w))", re.sub(r"∅(\|\d+\]) ", r"\1", marked)):
            if piece == "[":
                opened.append(len(text))
            elif piece == "^":
                parents[max(start for chain in chains.values() for start, end in chain if start == end)] = len(text)
            elif not piece.startswith("|"):
                text += piece
            elif not opened:
                raise ValueError(f"{path}: {name} closes a mention that it never opened")
            else:
                span, label = (opened.pop(), len(text)), piece[1:-1]
                chains.setdefault(span if label == "0" else label, []).append(span)
        if opened or "]" in text:
            raise ValueError(f"{path}: {name} has a faulty bracket")
        chains.pop("?", None)
        lines = (line.start() for line in re.finditer(r"(?m)^\S", text))
        yield from_offsets(name, text, list(chains.values()), lines, language, parents)


def _chains(root: ElementTree.Element) -> list[list[CharSpan]]:
    spans = {
        each.get("id"): [(int(span.attrib["start"]), int(span.attrib["end"])) for span in each.iter("span")]
        for each in root.iter("annotation")
    }
    of_vertex = {vertex.get("id"): spans[vertex.get("annotation")] for vertex in root.iter("vertex")}
    chains: dict[str | None, list[CharSpan]] = {}
    for link in root.iter("triple"):
        if link.get("property") == "Coreferring strings" and len(member := of_vertex[link.get("object")]) == 1:
            chains.setdefault(link.get("subject"), []).extend(member)
    return [chain for chain in chains.values() if len(chain) > 1]


def _marked_sentences(document: Document) -> Document:
    firsts = [mention.first_word for entity in document.entities for mention in entity.mentions]
    ranges = document.sentence_ranges
    start = ranges[bisect_right(document.sentence_starts, min(firsts)) - 1][0]
    stop = ranges[bisect_right(document.sentence_starts, max(firsts)) - 1][1]
    return replace(
        document,
        words=document.words[start:stop],
        sentence_starts=[word - start for word in document.sentence_starts if start <= word < stop],
        entities=[
            Entity([Mention.span(each.first_word - start, each.last_word - start) for each in entity.mentions])
            for entity in document.entities
        ],
    )


def _members(archive: Path, pattern: str) -> dict[str, str]:
    with tarfile.open(archive) as tar:
        files = ((each.name, tar.extractfile(each)) for each in tar if re.search(pattern, each.name))
        return {name: file.read().decode() for name, file in files if file is not None}
