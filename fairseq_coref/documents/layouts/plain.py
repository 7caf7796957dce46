"""Plain text, by lines or by paragraphs. It may hold placeholders, code spans and inline tags."""

import regex

from fairseq_coref.documents.layouts.blocks import Blocks, Kind
from fairseq_coref.documents.layouts.html import INLINE, KEPT
from fairseq_coref.documents.layouts.layout import Layout
from fairseq_coref.documents.layouts.patterns import TAG, UNSPACED

_BULLET = regex.compile(r"[^\S\n]*+(?:[-*+•>]|\#{1,6})[^\S\n]++")
_ITEM = regex.compile(rf"{_BULLET.pattern}|[^\S\n]*+\d{{1,2}}[.)][^\S\n]++(?=\p{{Lu}})")
_MARKER = regex.compile(rf"{_BULLET.pattern}|[^\S\n]*+\d{{1,3}}[.)][^\S\n]++")  # where no line is a wrapped one
_CODE = rf"`[^`\n]++`|<(?P<kept>{'|'.join(sorted(KEPT))})>[^<]*+</(?P=kept)>"
_MARKUP = regex.compile(rf"(?P<code>{_CODE})|(?P<tag>{TAG})|(?P<tab>(?<![^\S\n])[^\S\n\t]*+\t\s*+)")
_WRAP = regex.compile(r"(?<=(\S))[^\S\n]*+\n[^\S\n]*+(?=(\S))")
_UNSPACED = regex.compile(rf"[{UNSPACED}、，。]{{2}}")


class _Plain(Layout):
    def _read_run(self, blocks: Blocks, start: int, end: int) -> None:
        """A tab parts columns, unless it is an indent."""
        if self.verbatim:
            for each in regex.finditer(r"(\S++(?: \S++)*+)|\s++", self.view, pos=start, endpos=end):
                blocks.add(Kind.TEXT if each[1] else Kind.WRAP, *each.span())
            start = end
        for found in _MARKUP.finditer(self.view, start, end):
            if found["tab"] and ("\n" in found[0] or self.view[found.start() - 1] == "\n"):
                continue
            blocks.text(start, found.start())
            start = found.end()
            if found["tab"] and self.splits_sentences:
                blocks.end()
            elif found["tag"]:
                name = regex.search(r"[\w:-]+", found[0])[0].lower()
                if name == "br":
                    blocks.add(Kind.POINT if self.view[start : start + 1].isspace() else Kind.CUT, *found.span())
                elif found[0][1] == "/":
                    blocks.close(name, *found.span())
                else:
                    blocks.open(name, found.start(), found.end(), alone=Kind.POINT if name in INLINE else Kind.ATOM)
            else:
                blocks.add(Kind.CUT if found["tab"] else Kind.ATOM, *found.span())
        blocks.text(start, end)
        blocks.end()


class Lines(_Plain):
    has_documents = True

    def read(self, blocks: Blocks) -> None:
        for start, end in self.lines():
            marker = not self.verbatim and _MARKER.match(self.view, start, end)
            self._read_run(blocks, marker.end() if marker else start, end)


class Sentences(Lines):
    splits_sentences = False


class Text(_Plain):
    """Paragraphs lie between blank lines, however they are wrapped. A list item is one too."""

    def read(self, blocks: Blocks) -> None:
        first = last = 0
        for start, end in self.lines():
            item = not self.verbatim and _ITEM.match(self.view, start, end)
            if item or not self.view[start:end].strip():
                self._read_run(blocks, first, last)
                first = item.end() if item else end
            last = end
        self._read_run(blocks, first, last)


class Prose(Text):
    """The same, but each paragraph comes back as one line."""

    def finished(self, text: str) -> str:
        text = text.removeprefix("\ufeff") if "\n" in text else text.removeprefix("\ufeff").replace("\r", "\n")
        return _WRAP.sub(lambda wrap: "" if _UNSPACED.match(wrap[1] + wrap[2]) else " ", text)
