"""Plain text, by lines or by paragraphs. It may hold placeholders, code spans and inline tags."""

from itertools import pairwise

import regex

from fairseq_coref.documents.layouts.blocks import Blocks, Kind
from fairseq_coref.documents.layouts.html import INLINE, KEPT
from fairseq_coref.documents.layouts.layout import Layout
from fairseq_coref.documents.layouts.patterns import TAG, UNSPACED

_BULLET = regex.compile(r"[^\S\n]*+(?:[-*+•>]|\#{1,6})[^\S\n]++")
_ITEM = regex.compile(rf"{_BULLET.pattern}|[^\S\n]*+(?:\d{{1,2}}[.)](?=[^\S\n]++\p{{Lu}})|[a-z]\))[^\S\n]++")
_MARKER = regex.compile(rf"{_BULLET.pattern}|[^\S\n]*+\d{{1,3}}[.)][^\S\n]++")  # where no line is a wrapped one
_QUOTE_MARKS = regex.compile(r"(?:[^\S\n]*+>)*+(?:(?<=>)[^\S\n]*+)?")  # of a reply to a mail
_HEADER = regex.compile(r"(?:From|To|Cc|Bcc|Date|Sent|Subject): ")
_STANDS_ALONE = regex.compile(r"\s*+([-=~_*])\1{2,}+\s*+$|.*?\w{3} {4,}+\S|\s*+\$ \w")  # a rule, a row or a command
_INDENTED = regex.compile(r" {4}|\t")
_CAPITAL = regex.compile(r"[^\S\n]*+\p{Lu}")
_ROOM_FOR_A_WORD = 25  # characters; a line that is so much shorter than the longest was not wrapped
_CODE_CHARS = 25  # indented lines of prose are longer
_LINE_BREAK = regex.compile(r"(?m)^(?P<line>.*\S)[^\S\n]*+\n(?=[^\S\n]*+(?P<next>\S))")
_WRAP_WIDTHS = range(30, 121)
_CODE = rf"`[^`\n]++`|<(?P<kept>{'|'.join(sorted(KEPT))})>[^<]*+</(?P=kept)>"
_MARKUP = regex.compile(rf"(?P<code>{_CODE})|(?P<tag>{TAG})|(?P<tab>(?<![^\S\n])[^\S\n\t]*+\t\s*+)")
_WRAP = regex.compile(r"(?<=(\S))[^\S\n]*+\n[^\S\n]*+(?=([^\s>]))")  # quoted lines stay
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
    """Paragraphs lie between blank lines, however they are wrapped. A list item or a quoted part is one too."""

    def read(self, blocks: Blocks) -> None:
        lines = list(self.lines())
        width = max(end - start for start, end in lines)
        runs, quoted = [(0, 0)], ""
        parts, done = list[str](), 0  # of the view, with the quote marks inside a run blanked out
        for (before, last), (start, end) in pairwise([(0, 0), *lines]):
            marks = _QUOTE_MARKS.match(self.view, start, end)[0] * (not self.verbatim)
            item = not self.verbatim and _ITEM.match(self.view, start + len(marks), end)
            is_apart = marks.count(">") != quoted.count(">") or not self.view[start + len(marks) : end].strip()
            is_unwrapped = _is_unwrapped(self.view[before:last], self.view[start + len(marks) : end], width)
            if item or is_apart or _HEADER.match(self.view, start) or is_unwrapped or runs[-1][0] == runs[-1][1]:
                first = item.end() if item else start + len(marks)
                runs.append((first, end) if self.view[first:end].strip() else (end, end))
            else:
                runs[-1] = runs[-1][0], end
                if marks:
                    parts += [self.view[done:start], " " * len(marks)]
                    done = start + len(marks)
            quoted = marks
        self.view = blocks.view = "".join([*parts, self.view[done:]])
        for start, end in runs:
            self._read_run(blocks, start, end)


class Prose(Text):
    """The same, but each paragraph comes back as one line."""

    def finished(self, text: str) -> str:
        text = text.removeprefix("\ufeff") if "\n" in text else text.removeprefix("\ufeff").replace("\r", "\n")
        return _WRAP.sub(lambda wrap: "" if _UNSPACED.match(wrap[1] + wrap[2]) else " ", text)


def _is_unwrapped(line: str, following: str, width: int) -> bool:
    """Whether its writer ended the line. `width` is that of the longest."""
    is_code = _INDENTED.match(line) and _INDENTED.match(following) and len(line) < _CODE_CHARS
    if is_code or _STANDS_ALONE.match(line) or _STANDS_ALONE.match(following):
        return True
    return len(line) + _ROOM_FOR_A_WORD < width and bool(_CAPITAL.match(following))


def is_wrapped(source: str) -> bool:
    """Whether most line breaks within its paragraphs cut a sentence. In text without capitals, nothing tells."""
    breaks = list(_LINE_BREAK.finditer(source))
    widest = max((len(each["line"]) for each in breaks), default=0)
    breaks = [each for each in breaks if not _is_unwrapped(each["line"], each["next"], widest)]  # such as a signature's
    cuts = [each for each in breaks if each["next"].islower() and regex.match(r"[\w,-]", each["line"][-1])]
    has_capitals = any(each["line"].lstrip()[0].isupper() for each in cuts)
    has_sentences = has_capitals and bool(regex.search(r"[.!?](?!\w)", source))
    return has_sentences and widest in _WRAP_WIDTHS and 2 * len(cuts) >= len(breaks)
