"""SubRip and WebVTT. A sentence may run over several cues."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import regex

from fairseq_coref.documents.layouts.blocks import Blocks, Kind, Syntax
from fairseq_coref.documents.layouts.html import HTML_SYNTAX
from fairseq_coref.documents.layouts.layout import Layout

MAX_PAUSE_SECONDS = 3  # within a sentence
MAX_RUN_CHARS = 300  # without a stop, as in automatic captions
MAX_CUE_LINES = 100
LINE_CHARS = 42

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})[,.](\d{1,3})"
_TIMES = regex.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_LIKE_TIMES = regex.compile(r"\s*\d+:\d+:\d.*>")
_TAG = r"<(?P<slash>/?)(?P<name>[a-zA-Z]+|(?=\d+:))[^<>\n]*+>|\{\\[^{}\n]*+\}"
_SPEAKER = r"(?:[-–—](?![-\d])|(?:>|&gt;){2,}|[♪♫#]|\p{Lu}[\p{Lu}\d .']{1,24}:(?!\S)|<v[ .][^<>\n]*+>)"
_LEAD = regex.compile(rf"(?:(?:\s|(?!<v[ .]){_TAG})*+{_SPEAKER})++")
_NAME = regex.compile(r"\p{Lu}[\p{L}.'’-]*+(?: \p{Lu}[\p{L}.'’-]*+){0,3}+:(?!\S)")  # in a meeting's transcript
_NAMES_A_CUE = regex.compile(r"(?<=\n[^\S\n]++\n ?)\d++\s*+$")  # after a line that only looks empty
_BREAKS_OFF = ("--", "—")
_MARKUP = regex.compile(rf"{_TAG}|(?P<apart>[♪♫\[\]]|(?<=[.!?] )[-–—](?= ?\p{{Lu}}))")
_NO_TEXT = regex.compile(rf"(?:[^\S\n]|{_TAG})*+")
_SPACE = regex.compile(rf"(?:{_TAG})(*SKIP)(*FAIL)|(?<=\S\S) (?=[^\s–—-])")
_ENDS = regex.compile(r"[\p{Sentence_Terminal}…]\W*$")


class _Cue(NamedTuple):
    start_seconds: float
    end_seconds: float
    lines: list[tuple[int, int]]


class _Subtitles(Layout):
    filler = "…"
    _example: str

    def read(self, blocks: Blocks) -> None:
        self.cues = cues = [cue for cue in self._cues() if cue.lines]
        texts = {line: regex.sub(_TAG, "", self.view[slice(*line)]).strip() for cue in cues for line in cue.lines}
        is_punctuated = 4 * sum(bool(_ENDS.search(text)) for text in texts.values()) >= len(cues)
        has_names = 2 * sum(bool(_NAME.match(self.view, *cue.lines[0])) for cue in cues) > max(len(cues), 2)
        last, speaker, done, run_chars, ended = "", "", 0, 0, 0.0
        for cue in cues:
            if len(cue.lines) > MAX_CUE_LINES:
                raise self.error(cue.lines[0][0], f"a cue has over {MAX_CUE_LINES} lines; are times missing?")
            blocks.forget_tags()
            for start, end in cue.lines:
                text, is_first, lead = texts[start, end], start == cue.lines[0][0], _LEAD.match(self.view, start, end)
                lead = lead or (_NAME.match(self.view, start, end) if has_names and is_first else None)
                is_apart = last.endswith(")") or (text.startswith("(") and text.endswith(")"))
                if lead:  # a dash marks a new speaker, but a name may stand before each cue of one
                    is_same = is_first and lead[0] == speaker and (speaker[-1] == ":" or speaker.startswith("<v"))
                    is_apart = is_apart or not is_same
                    start, speaker = lead.end() + self.view.startswith(" ", lead.end()), lead[0]
                    text = regex.sub(_TAG, "", self.view[start:end]).strip()
                is_apart = is_apart or (last.endswith(_BREAKS_OFF) and text[:1].isupper())
                if is_first:
                    goes_on = is_punctuated or text[:1].islower() or last.endswith(",")
                    is_late = cue.start_seconds - ended > MAX_PAUSE_SECONDS or run_chars > MAX_RUN_CHARS
                    is_apart = is_apart or is_late or not goes_on
                if is_apart:
                    blocks.end()
                    run_chars = 0
                else:
                    blocks.add(Kind.CUT if is_first else Kind.WRAP, done, start)
                self._read_line(blocks, start, end)
                last, done, run_chars = text, end, 0 if _ENDS.search(text) else run_chars + len(text)
            ended = cue.end_seconds
            self._fix_outer_tags(blocks, cue)

    def _read_line(self, blocks: Blocks, start: int, end: int) -> None:
        for found in _MARKUP.finditer(self.view, start, end):
            blocks.text(start, found.start())
            start = found.end()
            if found["apart"]:
                blocks.end()
            elif not found["name"]:
                blocks.add(Kind.POINT, *found.span())
            elif found["slash"]:
                blocks.close(found["name"].lower(), *found.span())
            else:
                blocks.open(found["name"].lower(), *found.span())
        blocks.text(start, end)

    def _fix_outer_tags(self, blocks: Blocks, cue: _Cue) -> None:
        """Tags around whole lines belong to the cue, not to its words."""
        leads = [range(start, _NO_TEXT.match(self.view, start, end).end()) for start, end in cue.lines]
        for piece in takewhile(lambda piece: piece.start_char >= cue.lines[0][0], reversed(blocks.pieces)):
            if piece.kind is Kind.CLOSE and (opener := piece.partner):
                ends_line = _NO_TEXT.match(self.view, piece.end_char).end() in (end for _, end in cue.lines)
                if ends_line and any(opener.start_char in lead for lead in leads):
                    piece.kind = opener.kind = Kind.POINT

    def _cues(self) -> Iterator[_Cue]:
        raise NotImplementedError

    def _cue(self, start: int, end: int) -> _Cue:
        times = _TIMES.fullmatch(self.view, start, end)
        if not times:
            raise self.error(start, f"expected times such as {self._example}, but got {self.view[start:end][:60]!r}")
        numbers = [int(each or 0) for each in times.groups()]
        first, last = (3600 * h + 60 * m + s + ms / 1000 for h, m, s, ms in (numbers[:4], numbers[4:]))
        return _Cue(first, last, [])

    def finished(self, text: str) -> str:
        """A cue of one line that has outgrown the screen gets two."""
        ending = regex.search(r"\r*\n|\r|$", text)[0] or "\n"
        parts, done = [], 0
        for old, new in zip(self.cues, type(self)(text, self.name, False).cues, strict=True):
            start, end = new.lines[0]
            width = len(regex.sub(_TAG, "", text[start:end]))
            room = max(LINE_CHARS, len(regex.sub(_TAG, "", self.source[slice(*old.lines[0])])))
            spaces = [each.start() for each in _SPACE.finditer(text, start, end)] if width > room else []
            if len(new.lines) == 1 and spaces:
                at = min(spaces, key=lambda at: abs(2 * at - start - end) - 16 * (text[at - 1] in ",.!?:;"))
                parts += [text[done:at], ending]
                done = at + 1
        return "".join([*parts, text[done:]])


class SubRip(_Subtitles):
    suffixes = (".srt",)
    # The format has no escapes, so what would become markup gets a look-alike.
    syntax = Syntax.of(unsafe=r"<(?=[/\w])|(?<=-)>|(?<=\{)\\", escape={"<": "‹", ">": "›", "\\": "⧵"}.__getitem__)
    _example = "00:00:01,000 --> 00:00:03,200"

    def _cues(self) -> Iterator[_Cue]:
        """As players do, this takes cues without a number or a blank line, and blank lines inside a cue."""
        lines = [(start, end, self.view[start:end].strip()) for start, end in self.lines()]
        cue, after_blank = None, True
        for (start, end, text), following in zip(lines, [*lines[1:], None], strict=True):
            if _LIKE_TIMES.match(text) or _TIMES.fullmatch(text) or (text and not cue and not text.isdigit()):
                yield from filter(None, [cue])
                cue = self._cue(start, end)
            elif text.isdigit() and following and (_LIKE_TIMES.match(following[2]) or _TIMES.fullmatch(following[2])):
                pass
            elif text.isdigit() and after_blank and following and following[2] and (not cue or cue.lines):
                self._cue(*following[:2])  # raises
            elif text and cue:
                cue.lines.append((start, end))
            after_blank = not text
        yield from filter(None, [cue])


class WebVtt(_Subtitles):
    suffixes = (".vtt",)
    syntax = HTML_SYNTAX
    _example = "00:01.000 --> 00:03.200"

    def _cues(self) -> Iterator[_Cue]:
        """A line with an arrow starts a cue, and an empty line ends it. One line before the arrow names the cue."""
        if not regex.match(r" ?WEBVTT(?!\S)", self.view):
            raise self.error(0, "a WebVTT file starts with WEBVTT")
        cue, is_kept, name = None, False, None
        for start, end in [*self.lines(), (len(self.view),) * 2]:
            text = self.view[start:end]
            if "-->" in text or not text:
                if name is not None and not text:
                    self._cue(*name)  # raises
                if cue and text and cue.lines and _NAMES_A_CUE.match(self.view, *cue.lines[-1]):
                    cue.lines.pop()
                yield from filter(None, [cue])
                cue, is_kept, name = self._cue(start, end) if text else None, False, None
            elif not text.strip() or is_kept:
                continue
            elif cue:
                cue.lines.append((start, end))
            elif name is not None:
                self._cue(start, end)  # raises
            elif regex.match(r"(?:WEBVTT|NOTE|STYLE|REGION)(?!\S)", text):
                is_kept = True
            else:
                name = start, end
