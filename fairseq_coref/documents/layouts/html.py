"""HTML, as a page or inside Markdown."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import NamedTuple

import regex

from fairseq_coref.documents.layouts.blocks import MAX_NESTING, Blocks, Kind, Syntax
from fairseq_coref.documents.layouts.layout import Layout
from fairseq_coref.documents.layouts.patterns import ENTITY, FRONT_MATTER

KEPT = {*"code kbd math pre rp rt samp script style svg textarea tt var xmp".split()}
INLINE = {*"a abbr b bdi bdo big cite del dfn em font i ins label mark q s small span strong sub sup time u".split()}
_BLOCKS = set(
    """address article aside blockquote body button caption center dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe legend li link main menu meta nav noscript
    ol optgroup option p pre section select summary table tbody td template textarea tfoot th thead title tr
    ul""".split()
)
_VOID = {*"area base br col embed hr img input link meta param source track wbr".split()}
_ENDED_BY = {  # an element whose end tag may be left out: the start tags that end it
    "p": _BLOCKS - {"button", "iframe", "link", "meta", "noscript", "select", "template", "textarea"},
    "li": {"li"},
    "head": {"body"},
    "option": {"option", "optgroup"},
    **{name: {"dt", "dd"} for name in ("dt", "dd")},
    **{name: {"rt", "rp"} for name in ("rt", "rp")},
    **{name: {"td", "th", "tr", "tbody", "tfoot"} for name in ("td", "th")},
    "tr": {"tr", "tbody", "tfoot"},
}
_OTHER_CHARSET = regex.compile(r"""(?i)<meta\b[^<>]*charset\s*=\s*+["']?+(?!utf-?8)""")
_TEMPLATE = r"<%(?:[^<]|<(?!%))*?%>|<\?(?:php|=)(?:[^<]|<(?!\?))*?\?>"
_PRINTS = ("<%=", "<?=")  # such code stands for a word
_IN_BRACES = r"\{[{%][^{}\n]{0,500}?[}%]\}"  # a comparison in it ends no tag
_KEPT_CLASS = regex.compile(r"(?<!\S)(?:notranslate(?!\S)|material-(?:icons|symbols))")  # an icon is spelled as a word


def _reference(char: str) -> str:
    return html.escape(char) if char.isascii() else f"&#{ord(char)};"


HTML_SYNTAX = Syntax.of(ENTITY, r"[&<>]", _reference)


class _Event(NamedTuple):
    start_char: int
    kind: str
    name: str = ""
    attributes: dict[str, str | None] | None = None


class _Parser(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.events: list[_Event] = []
        self._line_starts = [0, *(each.end() for each in regex.finditer("\n", text))]

    def place(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.events.append(_Event(self.place(), "empty" if tag in _VOID else "start", tag, dict(attrs)))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.events.append(_Event(self.place(), "empty", tag, dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        self.events.append(_Event(self.place(), "end", tag))

    def handle_data(self, data: str) -> None:
        if not self.events or self.events[-1].kind != "text":
            self.events.append(_Event(self.place(), "text"))

    def handle_comment(self, data: str) -> None:
        self.events.append(_Event(self.place(), "other"))

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


@dataclass
class _Element:
    name: str
    kept_as: Kind | None = None  # if it is not translated: an atom inside a sentence, or else a point


class Elements:
    """Follows the open elements, to tell `blocks` what is prose."""

    def __init__(self, blocks: Blocks, error: Callable[[int, str], Exception]) -> None:
        self._blocks, self._error, self._open = blocks, error, [_Element("")]

    def read(self, start: int, end: int, unknown: Kind = Kind.POINT) -> None:
        """`unknown` is what a tag becomes that is not HTML's and is never closed."""
        text = regex.sub(_TEMPLATE, lambda code: "<!" + "x" * (len(code[0]) - 3) + ">", self._blocks.view[start:end])
        text = regex.sub(_IN_BRACES, lambda code: regex.sub("[<>]", "x", code[0]), text)
        parser = _Parser(text)
        try:
            parser.feed(text + "<!>")  # the last tag flushes the text; `close` would be slow on faulty pages
        except AssertionError:
            raise self._error(start + parser.place(), "this declaration is not HTML") from None
        if not parser.events or parser.events[-1] != _Event(len(text), "other"):
            is_stuck = parser.place() < len(text)
            place = parser.place() if is_stuck else parser.events[-1].start_char
            if unknown is Kind.POINT:
                raise self._error(start + place, "a tag, comment, script or style starts here, but never ends")
            parser.events += [_Event(place, "other")] * is_stuck + [_Event(len(text), "other")]
        for event, following in zip(parser.events, parser.events[1:], strict=False):
            span = start + event.start_char, start + following.start_char
            if event.kind == "text":
                self.text(*span)
            elif event.kind == "end":
                self._end(event.name, *span)
            else:
                self._start(event, *span, unknown)

    def keeps(self, start: int, end: int) -> bool:
        """Whether this stretch lies in an element that is not translated. If so, it has been dealt with."""
        if kind := self._open[-1].kept_as:
            self._blocks.add(kind, start, end)
        return bool(kind)

    def text(self, start: int, end: int) -> None:
        if not self.keeps(start, end):
            self._blocks.text(start, end)

    def end_paragraph(self) -> None:
        while self._open[-1].name not in _BLOCKS and len(self._open) > 1:
            self._open.pop()
        self._blocks.end()

    def _start(self, event: _Event, start: int, end: int, unknown: Kind) -> None:
        name, attributes, blocks = event.name, event.attributes or {}, self._blocks
        for depth in reversed(range(len(self._open))):
            other = self._open[depth].name
            if name in _ENDED_BY.get(other, ()):
                del self._open[depth:]
            elif name not in _BLOCKS or (other in _BLOCKS and other not in _ENDED_BY):
                break
        kept_as, wish = self._open[-1].kept_as, (attributes.get("translate", "inherit") or "yes").lower()
        if wish == "yes" and kept_as and name not in ("script", "style"):
            for each in [*blocks.pieces[-1:]]:
                each.kind = Kind.POINT if each.kind is Kind.ATOM else each.kind
            self._open = [_Element(each.name, each.kept_as and Kind.POINT) for each in self._open]
            kept_as = None
        elif name in KEPT or wish == "no" or _KEPT_CLASS.search(attributes.get("class") or ""):
            is_word = name not in _BLOCKS and name not in ("script", "style", "svg", "rt", "rp")
            kept_as = kept_as or (Kind.ATOM if is_word else Kind.POINT)
        if event.kind == "start":
            self._open.append(_Element(name, kept_as))
            if len(self._open) > MAX_NESTING + 1:
                raise self._error(start, f"elements are nested more than {MAX_NESTING} deep")
        if name in _BLOCKS and kept_as is not Kind.ATOM:
            blocks.end()
        elif kept_as:
            blocks.add(kept_as, start, end)
        elif name == "br":
            blocks.line_break(start, end)
        elif event.kind == "start":
            blocks.open(name, start, end, alone=Kind.POINT if name in INLINE else unknown)
        else:
            kind = Kind.ATOM if blocks.view.startswith(_PRINTS, start) else Kind.POINT
            blocks.add(Kind.PICTURE if name in ("img", "input") else kind, start, end)

    def _end(self, name: str, start: int, end: int) -> None:
        depth = next((depth for depth in reversed(range(len(self._open))) if self._open[depth].name == name), None)
        kept_as = self._open[depth or -1].kept_as
        if depth:
            del self._open[depth:]
        if name in _BLOCKS and kept_as is not Kind.ATOM:
            self._blocks.end()
        elif kept_as:
            self._blocks.add(kept_as, start, end)
        else:
            self._blocks.close(name, start, end)


class Html(Layout):
    suffixes = (".html", ".htm", ".xhtml")
    syntax = HTML_SYNTAX

    def read(self, blocks: Blocks) -> None:
        if _OTHER_CHARSET.search(self.view):  # references read the same in any encoding
            blocks.syntax = Syntax.of(ENTITY, r"[&<>\x80-\U0010ffff]", _reference)
        front = regex.match(FRONT_MATTER, self.view)
        Elements(blocks, self.error).read(front.end() if front else 0, len(self.view))
