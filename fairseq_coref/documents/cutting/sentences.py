"""Sentences, which end at a final mark and all that clings to it, or where the layout says so.

sentencex is asked about one full stop at a time. Given a whole text, it would never cut within a quotation.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import regex

from fairseq_coref.documents.builder import compose
from fairseq_coref.documents.cutting import markup, stops
from fairseq_coref.documents.cutting.guessing import guess_language

_LONGEST_ABBREVIATION = 6
_BLANK_LINE = r"(?>\r\n|\n|\r)[^\S\r\n]*+[\r\n]|\f(?!\p{Ll})|\u2029"
_LINE_START = r"(?<![^\r\n])"
_BLOCK_START = regex.compile(
    rf"{markup.BLOCK_TAG}|{_LINE_START}(?:{markup.ITEM_START}|{markup.TURN_START}|```|={{2,6}} )"
)
_BLOCK_END = regex.compile(rf"{_BLANK_LINE}|{markup.BLOCK_END}|{_LINE_START}(?:{markup.WHOLE_LINE})")
_SHORT_LINE = regex.compile(rf"{_LINE_START}(\p{{Lu}}[^\r\n]{{0,60}}\w)\r?\n(?=(\p{{Lu}}[^\r\n]{{0,90}}))")
_LONGER_THAN_A_HEADING = 25  # characters; a wrapped line is about as long as the next
_MARK = r"[\p{Sentence_Terminal}…།\u037e]"
_NO_MARK = r"(?<=<)!|(?<![^\s(\[])!\["  # an HTML comment, or an image in Markdown
_FINAL = regex.compile(rf"{_MARK}+")
_IN_MARKUP = regex.compile(_NO_MARK)
_GREEK_QUESTION = regex.compile(r"(?<=\p{Greek});(?=\W{1,4}\p{Greek})")
_CLINGING = regex.compile(
    rf"(?:[^\S\r\n]*+(?:(?!{_NO_MARK}|(?<=\s)\.\w){_MARK}|{markup.FOOTNOTE}|(?=\p{{Emoji_Presentation}})\X|[:;]-?[()D]++(?!\w)"
    rf"|(?:[\p{{Pe}}”»]|'')(?!\w))"
    rf"|\s*+{markup.CLOSING_TAG}|<sup>.{{1,30}}?</sup>|{markup.LINK_TARGET}|{markup.SUPERSCRIPT}|&(?:quot|rdquo);"
    rf"|{markup.CITED_PAGES}|{markup.WIKI_NOTE}"
    rf"|(?<=[\p{{L}})]\.){markup.BARE_NOTES}(?=\s|\Z)"
    r"|(?![“‘]\w)[\p{Pe}\p{Pf}\p{Pi}'*_`])*+"  # the quotes that close in German open in Chinese
)
_OPENING = regex.compile(rf"(?:{markup.TAG}|{markup.ENTITY}|[^\w,;:，、،]|_){{0,40}}+")
_ONLY_TAGS = regex.compile(rf"(?:{markup.TAG}|\s)*+")
_QUOTE = regex.compile(r"[\p{Pi}\p{Pf}「」『』„']")
_STRAIGHT_QUOTE = regex.compile(rf'"|{_BLANK_LINE}')
# Georgian starts no word with a capital, and neither iPhone nor an address gets one.
_LOWER_CASE = regex.compile(r"(?!\p{Georgian})\p{Ll}[\p{Ll}\p{M}]{0,40}+(?!\w|://)")
_GOES_ON = regex.compile(r"\s*+[,;:，、،]|(?<=[」』）)”])(?:と(?!ころ|ても|にかく)|って|\p{Hangul})")
_SAYS_WHO = regex.compile(
    r"\s*+(?:(?:\p{Lu}[\w.]{0,20} ){1,3}(?:said|says|asked|asks|cried|shouted|replied|exclaimed|whispered)[,.]"
    r"|[\p{Lo}\p{Georgian}])"
)


def find_sentences(
    text: str, spans: list[tuple[int, int]], language: str | None = None, has_own_lines: bool = True
) -> list[int]:
    """Each sentence's first word. The words may be those of any tokenizer.

    Without `has_own_lines`, as where markup was taken out, a short line is no heading.
    """
    if not spans:
        return []
    leaning, language = _with_leaning_quotes(text), language or guess_language(text)
    offsets = [start for start, _ in spans]
    edges = [*(each.start() for each in _BLOCK_START.finditer(text)), *(e.end() for e in _BLOCK_END.finditer(text))]
    if has_own_lines:
        lines = _SHORT_LINE.finditer(text)
        edges += [each.end() for each in lines if len(each[2]) - len(each[1]) >= _LONGER_THAN_A_HEADING]
    blocks = sorted({0, len(spans), *(bisect_left(offsets, edge) for edge in edges)})
    found = [first + word for first, stop in pairwise(blocks) for word in _starts(leaning, spans[first:stop], language)]
    # Tags alone make no sentence. They go with the next one, or at the end with the last.
    starts, has_words = [], True
    for first, stop in pairwise([*found, len(spans)]):
        if has_words:
            starts.append(first)
        has_words = not _ONLY_TAGS.fullmatch(text, spans[first][0], spans[stop - 1][1])
    return starts if has_words else starts[:-1] or [0]


def _starts(text: str, spans: list[tuple[int, int]], language: str) -> Iterator[int]:
    """The first words of the sentences of one paragraph, heading or item."""
    yield 0
    first, clings_until, ends = 0, 0, False
    for index, (start, end) in enumerate(spans):
        if start < clings_until:
            continue
        if ends:
            yield (first := index)
        word, ends = text[start:end], False
        if word.isalnum() or _IN_MARKUP.match(text, start):
            continue
        if _FINAL.fullmatch(word) or _GREEK_QUESTION.match(text, start):
            clings_until = _CLINGING.match(text, end).end()
            before = compose(text[slice(*spans[index - 1])]) if index else ""
            is_own = text[start:clings_until] == "." and index and _owns(text, *spans[index - 1], end, language)
            ends = not is_own and _ends_at_mark(text, spans[first][0], before, start, clings_until, language)
        elif word.endswith(".") and not stops.numbers_an_item(text, start):
            clings_until = _CLINGING.match(text, end).end()
            if _FINAL.search(text, end, clings_until) or _QUOTE.search(text, end, clings_until):
                ends = _ends_at_mark(text, spans[first][0], "", end - 1, clings_until, language)
            else:
                following = stops.word_after(text, _OPENING.match(text, clings_until).end())
                ends = not _GOES_ON.match(text, clings_until) and stops.ends_after(word[:-1], following, language)


def _owns(text: str, start: int, end: int, after_stop: int, language: str) -> bool:
    """For words that another tokenizer cut, which may have left an abbreviation's stop apart."""
    following = stops.word_after(text, after_stop)
    return stops.numbers_an_item(text, start) or stops.keeps_stop(compose(text[start:end]), following, language)


def _ends_at_mark(text: str, sentence_start: int, word: str, start: int, end: int, language: str) -> bool:
    """Whether the sentence ends with `word` and the marks from `start` to `end`."""
    if _GOES_ON.match(text, end):
        return False
    marks, following = text[start:end], _OPENING.match(text, end).end()
    is_quoted = bool(_QUOTE.search(marks))
    if not _LOWER_CASE.match(text, following):
        asks_or_cries = is_quoted and marks[0] in "?!？！؟" and _QUOTE.match(text, sentence_start)
        return not (asks_or_cries and _SAYS_WHO.match(text, end))
    if ".." in marks or "…" in marks or (is_quoted and marks[0] != ".") or not text[end : end + 1].isspace():
        return False
    if _LOWER_CASE.match(text, _OPENING.match(text, sentence_start).end()):
        return True  # the writer uses no capitals
    if is_quoted or marks[0] == "!" or text[end:following].strip():
        return False
    return len(word) > _LONGEST_ABBREVIATION or stops.opens_sentences(stops.word_after(text, following), language)


def _with_leaning_quotes(text: str) -> str:
    """Each straight quote as 「 or 」, by the side that its space is on, or else by turns within a paragraph."""
    is_open = False

    def lean(found: regex.Match[str]) -> str:
        nonlocal is_open
        if found[0] != '"':
            is_open = False
            return found[0]
        place = found.start()
        space_before, space_after = not text[place - 1 : place].strip(), not text[place + 1 : place + 2].strip()
        is_open = not is_open if space_before == space_after else space_before
        return "「" if is_open else "」"

    return _STRAIGHT_QUOTE.sub(lean, text)
