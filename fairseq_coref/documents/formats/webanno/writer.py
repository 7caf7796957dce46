"""Writes WebAnno TSV 3.3, with entities in the chain layer that INCEpTION has built in."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.standoff.annotation import as_read
from fairseq_coref.documents.formats.standoff.marking import Marked, as_marked, drop_all_but_text, trimmed
from fairseq_coref.documents.formats.standoff.offsets import utf16_ruler
from fairseq_coref.documents.formats.webanno.escapes import escape_text
from fairseq_coref.documents.formats.webanno.table import FORMAT_LINE, TEXT_LINE
from fairseq_coref.documents.text import CharSpan, covering_words

_CHAIN_LAYER = "#T_CH=de.tudarmstadt.ukp.dkpro.core.api.coref.type.CoreferenceLink|referenceRelation|referenceType"
_WITHIN_CELL = re.compile(r"[^\t\r\n]+")
_WORD = re.compile(r"\S+")

Link = tuple[int, int]  # a chain, and a place in it


def write_webanno(documents: Iterable[tuple[str, Document]], losses: Counter[str]) -> Iterator[tuple[str, str]]:
    """The name and the content of each file, for documents that come with their files' stem."""
    for stem, document in documents:
        lines = as_read(document, "webanno") or _fresh_lines(document, losses)
        yield f"{stem}.tsv", "\n".join(lines) + "\n"


def _fresh_lines(document: Document, losses: Counter[str]) -> list[str]:
    """INCEpTION wants two empty lines after the header, and none at the end."""
    drop_all_but_text(document, losses)
    marked = as_marked(document, losses, keeps_zeros=True, keeps_gaps=False)
    text, ruler, sentences = marked.text, utf16_ruler(marked.text), _sentences(marked)
    on_tokens, on_zeros = _links(marked, [token for each in sentences for token in each])

    def row(id: str, start: int, end: int, links: list[Link]) -> str:
        relations = "|".join(f"*->{chain}-{place}" for chain, place in links) or "_"
        types = "|".join(f"*[{chain}]" for chain, _ in links) or "_"
        return f"{id}\t{ruler.units(start)}-{ruler.units(end)}\t{text[start:end]}\t{relations}\t{types}\t"

    lines = [f"{FORMAT_LINE} 3.3", _CHAIN_LAYER, ""]
    for sentence, tokens in enumerate(sentences, 1):
        lines += ["", *(TEXT_LINE + escape_text(line) for line in text[tokens[0][0] : tokens[-1][1]].split("\n"))]
        for number, token in enumerate(tokens, 1):
            lines.append(row(f"{sentence}-{number}", *token, on_tokens.get(token, [])))
            for part, (char, links) in enumerate(sorted(on_zeros.get(token, {}).items()), 1):
                lines.append(row(f"{sentence}-{number}.{part}", char, char, links))
    return lines


def _sentences(marked: Marked) -> list[list[CharSpan]]:
    """The tokens of each. Text that is in no word, such as a speaker's name, gets tokens too, or it would be lost."""
    text, starts, position = marked.text, set(marked.sentence_starts), 0
    sentences: list[list[CharSpan]] = [[]]
    for word, (start, end) in enumerate(marked.char_spans):
        if word in starts:
            sentences.append([])
        sentences[-1] += (found.span() for found in _WORD.finditer(text, position, start))
        pieces = (trimmed(text, *found.span()) for found in _WITHIN_CELL.finditer(text, start, end))
        sentences[-1] += (piece for piece in pieces if piece[0] < piece[1])
        position = end
    sentences[-1] += (found.span() for found in _WORD.finditer(text, position))
    return list(filter(None, sentences))


def _links(
    marked: Marked, tokens: list[CharSpan]
) -> tuple[dict[CharSpan, list[Link]], dict[CharSpan, dict[int, list[Link]]]]:
    """By token, the links that cover it, and those of the zeros at each of its edges."""
    on_tokens: dict[CharSpan, list[Link]] = defaultdict(list)
    on_zeros: dict[CharSpan, dict[int, list[Link]]] = defaultdict(lambda: defaultdict(list))
    for chain, mentions in enumerate(marked.entities if tokens else (), 1):
        for place, ((start, end),) in enumerate(mentions, 1):
            if start == end:
                token = tokens[max(0, bisect_right(tokens, start, key=lambda span: span[0]) - 1)]
                on_zeros[token][min(max(start, token[0]), token[1])].append((chain, place))
                continue
            first, last = covering_words(tokens, start, end)
            for token in tokens[first : last + 1]:
                on_tokens[token].append((chain, place))
    return on_tokens, on_zeros
