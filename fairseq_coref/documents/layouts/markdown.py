"""CommonMark with GitHub's tables, footnotes and alerts, and with front matter, formulas and MkDocs' admonitions."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import regex
from markdown_it import MarkdownIt
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from fairseq_coref.documents.layouts.blocks import Blocks, Kind, Syntax
from fairseq_coref.documents.layouts.html import HTML_SYNTAX, KEPT, Elements
from fairseq_coref.documents.layouts.layout import Layout
from fairseq_coref.documents.layouts.patterns import ENTITY, FRONT_MATTER, PLACEHOLDER

MAX_DEPTH = 100  # a list and its item are a level each
_SITE_CODE = regex.compile(  # whole lines that the generators of sites read: MDX, Jekyll, Hugo and MkDocs
    r"(?m)^(?:import (?:[^\n]*? from )?['\"]\S+['\"];?|export const \w++ =[^\n]*+"
    r"|--8<-- [^\n]*+|\*\[[^\]\n]++\]: [^\n]*+|\[TOC\]"
    r"|::: \w++\.[\w.]++(?:\n {2}[^\n]*+)*+"
    r"|\{(?:%|\{<) highlight (?:[^{]|\{(?!(?:%|\{<) highlight ))*?\{(?:% end|\{< /)highlight (?:%|>\})\}) ?$"
)
_TEMPLATE_IN_TARGET = regex.compile(rf"(?<=\]\([^()\n]{{0,200}}){PLACEHOLDER}")
_CROSS_REFERENCE = regex.compile(r"\]\[(\w++(?:\.\w++)++)\]")  # to a name in code, which the site defines
_KEPT_TAG = regex.compile(rf"<({'|'.join(sorted(KEPT))})>")
_EXTENSION = regex.compile(
    r"(?P<apart>(?<=^|\n *)(?:\[[ xX]\](?= )|\[![A-Za-z]+\]|:::[^\n]*)|\{ ?\#[\w-]+ ?\}$)"
    r"|(?P<POINT>\[\^[^\s\[\]]+\]|(?:\{(?::| ?\.\w)|(?<=\))\{ ?\w++=)[^{}\n]*+\})"
    rf"|(?P<ATOM>{PLACEHOLDER}|\$\$[^$]++\$\$|\$(?!\s)[^$\n`]++(?<!\s)\$(?!\d)"
    r"|\[\[[^\[\]\n]++\]\]|(?<!\w):[a-z_][a-z_-]*+:(?!\w))"
)
_CONTAINER = regex.compile(
    r"\[\^[^\s\[\]]+\]:[ \t]*|(?:(?:!!!|\?\?\?\+?) ?[\w -]*+|=== )\"(?P<title>.*)\"\s*$|!!! ?\w.*|\?\?\?\+? [\w-]++\s*$"
)
_TITLED_FENCE = regex.compile(  # of Docusaurus and VitePress
    r":{3,} ?(?:caution|danger|details|important|info|note|tip|warning)"
    r"(?:\[(?P<title>.*)\](?:\{[^{}]*+\})?| ++(?P<title>[^{}]++)(?:\{[^{}]*+\})?)\s*+$"
)
_DEFINITION = regex.compile(r"\[[^\[\]\n]++\]:\s*+<?(?:[a-z]++:|\#|\S*?[/.]\w)")  # with an address, not with a word
_BOLD_LINE_END = regex.compile(
    r"(?<=(?:^|\n)(?:[ >]|[-+*] |\d[.)] |\d){0,40}(?:\*\*[^*\n]+\*\*|__[^_\n]+__))[^\S\n]*+\n\s*+\p{Lu}"
)
_BOLD_LABEL = regex.compile(r"(?<=\n *)\*\*\p{Lu}[^*\n]{0,40}(?::\*\*|\*\*:)")
_CODED = rf"{ENTITY}|\\[!-/:-@\[-`{{-~]"
_UNSAFE = (
    r"[`\[\]]|(?<!\s)\*|\*(?!\s)|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~|<(?=\S)|&(?=\#?\w+;)|\\(?![^\W_]| )|!(?=\[)"
    r"|(?<=^\n)(?:[>=~|*]|[-+](?![^\s-])|\#(?![^\s#]))|(?<=^\n\d{1,9})[.)](?=\s)|(?<= )\#(?=\#*\n)"
)
_HARMLESS = r"\[(?<![\]!]\[)\d+\](?![(\[:])(*SKIP)(*FAIL)|"  # a citation, if the file defines no such link


def _escape(char: str) -> str:
    return "\\" + char


def _located(name: str, rule: RuleFuncInlineType) -> RuleFuncInlineType:
    """The parser keeps no offsets inside a block, so each rule notes them on the tokens that it makes."""

    def located(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        tokens, end = state.tokens[count:], state.pos
        if silent or not tokens:
            return True
        if name == "link":
            label_end = state.md.helpers.parseLinkLabel(state, start, True)
            next(each for each in tokens if each.type == "link_open").meta["span"] = start, start + 1
            tokens[-1].meta["span"] = label_end, end
            if state.src[label_end:end] in ("]", "][]"):  # its text is its label, which must outlast the text
                tokens[-1].meta["text"] = f"][{' '.join(state.src[start + 1 : label_end].split())}]"
        elif name in ("emphasis", "strikethrough"):
            for token in reversed(tokens):
                if end > start:
                    token.meta["span"] = end - len(token.content), end
                    end -= len(token.content)
        else:
            tokens[-1].meta["span"] = start, end
        return True

    return located


def _extension(state: StateInline, silent: bool) -> bool:
    found = _EXTENSION.match(state.src, state.pos, state.posMax)
    if not found or (silent and found[0][0] == "["):
        return False
    if not silent:
        state.push(found.lastgroup, "", 0)
    state.pos = found.end()
    return True


def _container(state: StateBlock, first: int, stop: int, silent: bool) -> bool:
    """A footnote, or an admonition or a tab of MkDocs. What is indented below it is prose, not code."""
    found = _CONTAINER.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[first])
    if not found or state.is_code_block(first):
        return False
    if silent:
        return True
    state.push("container_open", "", 1).map = [first, first + 1]
    _push_title(state, first, found["title"])
    outer = state.bMarks[first], state.tShift[first], state.sCount[first], state.blkIndent
    state.blkIndent += 4
    state.bMarks[first], state.tShift[first], state.sCount[first] = found.end(), 0, state.blkIndent
    state.md.block.tokenize(state, first, stop)
    state.bMarks[first], state.tShift[first], state.sCount[first], state.blkIndent = outer
    state.push("container_close", "", -1)
    return True


def _titled_fence(state: StateBlock, first: int, stop: int, silent: bool) -> bool:
    found = _TITLED_FENCE.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[first])
    if not found or state.is_code_block(first):
        return False
    if not silent:
        _push_title(state, first, found["title"])
        state.line = first + 1
    return True


def _push_title(state: StateBlock, line: int, title: str | None) -> None:
    if title:
        token = state.push("inline", "", 0)
        token.content, token.map = title, [line, line + 1]


def _reference(state: StateBlock, first: int, stop: int, silent: bool) -> bool:
    """As writers mean it, a link's definition may stand right below text. `silent` asks whether one does."""
    if silent and not _DEFINITION.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[first]):
        return False
    return reference(state, first, stop, silent)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 2}).enable(["table", "strikethrough"])
    parser.disable(["inline", "text_join", "fragments_join"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.block.ruler.before("reference", "container", _container, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.before("reference", "titled_fence", _titled_fence, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.at("reference", _reference, {"alt": ["paragraph"]})
    ruler = parser.inline.ruler
    ruler.after("text", "extension", _extension)
    for name, rule in zip(ruler.get_active_rules(), list(ruler.getRules("")), strict=True):
        if name not in ("text", "entity"):
            ruler.at(name, _located(name, rule))
    return parser


class Markdown(Layout):
    suffixes = (".md", ".markdown")

    def read(self, blocks: Blocks) -> None:
        lines, front = list(self.lines()), regex.match(FRONT_MATTER, self.view)
        hidden = front.end() if front else 0
        references: dict[str, Any] = {}
        text = "\n".join(self.view[start:end] if start >= hidden else "" for start, end in lines)
        text = _SITE_CODE.sub(lambda code: "\n" * code[0].count("\n"), text)
        tokens = _parser().parse(text.replace("\0", " "), references)
        for name in _CROSS_REFERENCE.findall(text):
            references.setdefault("references", {}).setdefault(name.upper(), {"href": name, "title": ""})
        view = list(self.view)
        runs = list(self._runs(tokens, lines, view))
        blocks.view, elements = "".join(view), Elements(blocks, self.error)
        unsafe = _HARMLESS * (not any(map(str.isdigit, references.get("references", ())))) + _UNSAFE
        syntaxes = {"inline": Syntax.of(_CODED, unsafe, _escape), "cell": Syntax.of(_CODED, rf"{unsafe}|\|", _escape)}
        for kind, start, end in runs:
            blocks.syntax = syntaxes.get(kind, HTML_SYNTAX)
            if kind in syntaxes:
                self._read_inline(blocks, elements, start, end, references)
                elements.end_paragraph()
            else:
                elements.read(start, end, unknown=Kind.ATOM)
                blocks.end()

    def _runs(
        self, tokens: list[Token], lines: list[tuple[int, int]], view: list[str]
    ) -> Iterator[tuple[str, int, int]]:
        """Where each block's content lies. In `view`, the marks of quotations between its lines become spaces."""
        done = 0
        for before, token in zip([None, *tokens], tokens, strict=False):
            if token.map and token.level > MAX_DEPTH:
                raise self.error(
                    lines[token.map[0]][0], f"lists and quotations are nested over {MAX_DEPTH} levels deep"
                )
            if token.type not in ("inline", "html_block") or not token.map or not token.content.strip():
                continue
            is_cell, first = before is not None and before.type in ("th_open", "td_open"), None
            for (start, end), line in zip(lines[token.map[0] : token.map[1]], token.content.split("\n"), strict=False):
                line = line.strip().replace("|", "\\|" if is_cell else "|")
                at = self.view.find(line, max(start, done), end) if is_cell else self.view.rfind(line, start, end)
                if at < 0:
                    raise self.error(start, "cannot tell where the text of this line lies")
                if first is None:
                    first = at
                else:
                    view[start:at] = " " * (at - start)
                done = at + len(line)
            yield "cell" if is_cell else token.type, first or 0, done

    def _read_inline(self, blocks: Blocks, elements: Elements, offset: int, stop: int, references: Any) -> None:
        text = _TEMPLATE_IN_TARGET.sub(lambda code: "x" * len(code[0]), blocks.view[offset:stop])
        tokens, closed = _parser().inline.parse(text, _parser(), references, []), regex.findall(r"</(\w+)", text)
        done = offset
        for token in sorted((each for each in tokens if "span" in each.meta), key=lambda each: each.meta["span"]):
            if token.type in ("text", "text_special", "softbreak"):
                continue
            start, end = (offset + char for char in token.meta["span"])
            start, end = start - (token.type == "strong_open"), end + (token.type == "strong_close")
            while token.type == "hardbreak" and start > done and blocks.view[start - 1] == " ":
                start -= 1
            elements.text(done, start)
            done = end
            if token.type == "html_inline" and (tag := _KEPT_TAG.match(token.content)) and tag[1] not in closed:
                blocks.add(Kind.ATOM, start, end)  # the writer speaks of the tag
            elif token.type == "html_inline":
                elements.read(start, end, unknown=Kind.ATOM)
            elif elements.keeps(start, end):
                continue
            elif token.type == "hardbreak":
                blocks.line_break(start, end)
            elif token.type == "apart":
                blocks.end()
            elif token.nesting > 0:
                if _BOLD_LABEL.match(blocks.view, start, stop):
                    blocks.end()
                blocks.open(token.tag, start, end)
            elif token.nesting < 0 and token.markup != "autolink":
                blocks.close(token.tag, start, end, token.meta.get("text", ""))
                if token.type == "strong_close" and _BOLD_LINE_END.match(blocks.view, end, stop):
                    blocks.end()
            else:
                blocks.add({"image": Kind.PICTURE, "POINT": Kind.POINT}.get(token.type, Kind.ATOM), start, end)
        elements.text(done, stop)
