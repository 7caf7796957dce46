"""Putting a sentence's markup into its translation.

The model never sees a tag, since any marker makes it translate worse. The words inside a pair of tags are translated
once more, alone, and the pair goes around the words of the sentence that look most like them. If these are
not the same words, the sentence is also translated without them, to see which words go missing.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import regex

from fairseq_coref.documents.layouts.blocks import Kind, Piece
from fairseq_coref.documents.layouts.patterns import STAND_IN, UNSPACED
from fairseq_coref.documents.layouts.sentences import Mark, Sentence
from fairseq_coref.languages.choice import PronounChoice

_WORD = regex.compile(rf"{STAND_IN}|[{UNSPACED}]\p{{M}}*|(?:(?![{UNSPACED}])[\p{{L}}\p{{N}}\p{{M}}])+")
_GAP = regex.compile(rf" |(?<=[{UNSPACED}、，。])(?=[{UNSPACED}])")
_PRONOUN = regex.compile(r"\w+(?:['’]\w+)?")  # Markdown cannot end an emphasis within "c'est"
_STAND_IN = regex.compile(STAND_IN)
_SPELLED = regex.compile(rf"{STAND_IN}|.")
_DISTANCE_COST = 0.25  # in likeness, which runs from 0 to 1, for a whole sentence's distance from the source's place
_LENGTH_COST = 0.1
_MISSING_WEIGHT = 0.5  # of the likeness to the words that go missing
_ORDER = {Kind.CLOSE: 0, Kind.OPEN: 2}  # at one place; all else goes between


@dataclass
class Pair:
    opener: Mark
    closer: Mark
    words: str
    rest: str  # the sentence without them
    inner: list["Pair"] = field(default_factory=list)


def phrases(sentence: Sentence, translation: str, hints: Mapping[str, str], source: str) -> Iterator[str]:
    """What `placed` needs the translations of, given those that it has."""
    pending = _sorted_out(sentence, source)[0]
    while pending:
        pair = pending.pop()
        pending += pair.inner
        if pair.words not in hints:
            yield pair.words
        elif hints[pair.words].lower() not in translation.lower() and pair.words.lower() not in translation.lower():
            yield pair.rest


def pronoun_hints(sentence: Sentence, translation: str, choice: PronounChoice, source: str) -> dict[str, str]:
    """For each "it" that has tags to itself, the nearest pronoun. Alone, it would be translated with any gender."""
    hints, pending = {}, _sorted_out(sentence, source)[0]
    while pending:
        pair = pending.pop()
        pending += pair.inner
        place = pair.opener.at / len(sentence.text) * len(translation)
        forms = choice.forms_for(pair.words.lower(), translation)
        if near := min(((abs(form.start_char - place), form) for form in forms), default=None):
            hints[pair.words] = _PRONOUN.findall(translation, near[1].start_char)[0]
    return hints


def placed(sentence: Sentence, translation: str, hints: Mapping[str, str], source: str, filler: str) -> str:
    """The source's new text. `filler` follows a line break for which no word is left."""
    pairs, fixed = _sorted_out(sentence, source)
    text, tags = _with_pairs(_with_stand_ins(sentence, translation), pairs, hints, sentence.text, 0, len(sentence.text))
    text, others = _with_fixed(text, tags, fixed, sentence.text, filler)
    marks = sorted([*tags, *others], key=lambda mark: (mark.at, _ORDER.get(mark.piece.kind, 1)))
    written, done, before = [], 0, "\n" if sentence.starts_line else " "
    for at, piece in marks:
        markup = piece.text or source[piece.start_char : piece.end_char]
        written += [_escaped(sentence, before, text[done:at], markup[0]), markup]
        is_space = piece.kind in (Kind.WRAP, Kind.CUT)
        done = max(done, at + (is_space and text[at : at + 1] == " "))
        before = "\n" if is_space and regex.search(r"[\r\n]", markup) else markup[-1]
    after = source[sentence.end_char : sentence.end_char + 1] or "\n"
    return "".join([*written, _escaped(sentence, before, text[done:], after)])


def _sorted_out(sentence: Sentence, source: str) -> tuple[list[Pair], list[Mark]]:
    """The pairs that may move, and the marks that keep their order, with neighbours among these joined."""
    pairs: list[Pair] = []
    opened: list[tuple[Mark, int]] = []  # with the number of pairs before it
    paired: set[Piece] = set()
    for mark in sentence.marks:
        kind = mark.piece.kind
        if kind is Kind.OPEN:
            opened.append((mark, len(pairs)))
        elif kind is Kind.CLOSE and opened and opened[-1][0].piece is mark.piece.partner:
            opener, first = opened.pop()
            if words := sentence.text[opener.at : mark.at].strip():
                rest = " ".join(f"{sentence.text[: opener.at]} {sentence.text[mark.at :]}".split())
                pairs[first:] = [Pair(opener, mark, words, rest, pairs[first:])]
                paired |= {opener.piece, mark.piece}
            else:
                opened.clear()
        elif kind is not Kind.WRAP:
            opened.clear()  # a pair around a mark that keeps its order must keep its own
    fixed: list[Mark] = []
    for at, piece in (mark for mark in sentence.marks if mark.piece not in paired):
        kind = piece.kind if piece.kind in (Kind.WRAP, Kind.CUT) else Kind.POINT
        start, text = piece.start_char, piece.text or source[piece.start_char : piece.end_char]
        if fixed and fixed[-1].piece.end_char == start:
            at, last = fixed.pop()
            kind, start, text = kind if kind is last.kind else Kind.CUT, last.start_char, last.text + text
        fixed.append(Mark(at, Piece(kind, start, piece.end_char, text, piece.partner)))
    return pairs, fixed


def _with_stand_ins(sentence: Sentence, translation: str) -> str:
    """With each stand-in as often as in the source, and on one line."""
    missing = Counter(name for name in _STAND_IN.findall(sentence.text) if name in sentence.spellings)

    def counted(found: regex.Match[str]) -> str:
        if found[0] not in sentence.spellings:
            return found[0]
        missing[found[0]] -= 1
        return found[0] * (missing[found[0]] >= 0)

    text = " ".join([_STAND_IN.sub(counted, translation), *missing.elements()])
    return regex.sub(r"[^\S\xa0\u202f]+", " ", text).strip()


def _with_pairs(
    text: str, pairs: list[Pair], hints: Mapping[str, str], original: str, start: int, end: int
) -> tuple[str, list[Mark]]:
    """`text` translates `original[start:end]`. A pair for which it has no word left brings its own."""

    def best(pair: Pair, taken: list[tuple[int, int, Pair]]) -> tuple[float, int, int] | None:
        middle = ((pair.opener.at + pair.closer.at) / 2 - start) / (end - start)
        edges = [0, *(edge for span in sorted(taken, key=lambda span: span[0]) for edge in span[:2]), len(text)]
        free = zip(edges[::2], edges[1::2], strict=True)
        is_in_word = any(
            original[max(at - 1, 0) : at + 1].isalnum()
            for at in (pair.opener.at, pair.closer.at)
            if 0 < at < len(original)
        )
        found = (each for span in free for each in _candidates(text, *span, pair, hints, middle, is_in_word))
        return max(found, default=None)

    taken: list[tuple[int, int, Pair]] = []
    for pair in sorted(pairs, key=lambda pair: best(pair, []) or (), reverse=True) if len(pairs) > 1 else pairs:
        if found := best(pair, taken):
            taken.append((*found[1:], pair))
        else:
            words = " ".join(_STAND_IN.sub("", hints.get(pair.words, pair.words)).split()) or "…"
            taken.append((len(text) + 1, len(text := f"{text} {words}"), pair))
    result, marks, done = "", [], 0
    for first, stop, pair in sorted(taken, key=lambda span: span[0]):
        inner, tags = _with_pairs(text[first:stop], pair.inner, hints, original, pair.opener.at, pair.closer.at)
        result += text[done:first]
        tags = [Mark(0, pair.opener.piece), *tags, Mark(len(inner), pair.closer.piece)]
        marks += [Mark(len(result) + at, piece) for at, piece in tags]
        result, done = result + inner, stop
    return result + text[done:], marks


def _candidates(
    text: str, start: int, end: int, pair: Pair, hints: Mapping[str, str], middle: float, is_in_word: bool
) -> Iterator[tuple[float, int, int]]:
    """Stretches of `text[start:end]`, each after its score. `middle` is the expected place, from 0 to 1."""
    words, hint = pair.words, hints.get(pair.words) or pair.words

    def scored(likeness: float, first: int, stop: int) -> tuple[float, int, int]:
        misfit = abs(stop - first - len(hint)) / max(stop - first, len(hint))
        distance = abs((first + stop) / 2 / len(text) - middle)
        return likeness - _DISTANCE_COST * distance - _LENGTH_COST * misfit, first, stop

    found = list(_WORD.finditer(text, start, end))
    whole = [each for each in found if not is_in_word or each[0][0] == "{"]
    inside = {at for each in whole for at in range(each.start() + 1, each.end())}
    copies, lower = [], "".join(char.lower()[0] for char in text)
    for wanted in {hint.lower().strip(), words.lower()}:
        at = start - 1
        while wanted and (at := lower.find(wanted, at + 1, end)) >= 0:
            if inside.isdisjoint((at, at + len(wanted))):
                copies.append(scored(1, at, at + len(wanted)))
    if copies:
        yield from copies
        return
    grams = [_grams(each[0]) for each in found]
    rest = hints.get(pair.rest, pair.rest)
    others = Counter(_WORD.findall((text if rest == pair.rest else rest).lower()))  # a mere copy tells nothing
    missing = " ".join(Counter(_WORD.findall(text.lower())) - others)
    sought = [{gram for word in _WORD.findall(each) for gram in _grams(word)} for each in (hint, words, missing)]
    for first in range(len(found)):
        seen: set[str] = set()
        for last in range(first, min(len(found), first + max(len(hint), len(words)) // 2 + 2)):
            seen |= grams[last]
            *alike, gone = (2 * len(seen & each) / (len(seen) + len(each)) for each in sought)
            span = _with_punctuation(text, found[first].start(), found[last].end(), start, end, words)
            yield scored(max(alike) + _MISSING_WEIGHT * gone, *span)


def _grams(word: str) -> set[str]:
    padded = f" {word.lower()} "
    return {word} if word[0] == "{" else {padded[at : at + 3] for at in range(len(padded) - 2)}


def _with_punctuation(text: str, first: int, stop: int, start: int, end: int, words: str) -> tuple[int, int]:
    """Take in the marks next to a stretch, on the sides where the source's words had some."""

    def is_mark(char: str) -> bool:
        return not (char.isalnum() or char.isspace() or char in "{}")

    while is_mark(words[0]) and first > start and is_mark(text[first - 1]) and not text[: first - 1][-1:].isalnum():
        first -= 1
    while is_mark(words[-1]) and stop < end and is_mark(text[stop]) and not text[stop + 1 : stop + 2].isalnum():
        stop += 1
    return first, stop


def _with_fixed(text: str, tags: list[Mark], fixed: list[Mark], original: str, filler: str) -> tuple[str, list[Mark]]:
    """Each mark goes between words, near its share of the text. Only a wrap may go inside a pair."""
    if not fixed:
        return text, []
    in_pair, opened = set[int](), []
    for at, piece in tags:
        if piece.kind is Kind.OPEN:
            opened.append(at)
        else:
            in_pair.update(range(opened.pop() + 1, at))
    gaps = [each.start() for each in _GAP.finditer(text)]
    open_gaps = [at for at in gaps if at not in in_pair]
    edges = sorted({0, len(text), *gaps, *(at for each in _WORD.finditer(text) for at in each.span())} - in_pair)
    cuts_left, scale = sum(mark.piece.kind is Kind.CUT for mark in fixed), len(text) / len(original)
    marks, earliest = [], 0
    for at, piece in fixed:
        cuts_left -= piece.kind is Kind.CUT
        ahead = [gap for gap in open_gaps if gap >= earliest]
        limit = ahead[max(len(ahead) - cuts_left, 0)] if cuts_left and ahead else len(text) + 1
        if piece.kind is Kind.POINT:
            places = [place for place in edges if earliest <= place <= limit]
            places = [place for place in places if _hugs(piece, text, place)] or places
        else:
            places = [gap for gap in (ahead if piece.kind is Kind.CUT else gaps) if earliest <= gap < limit]
            places = places or (ahead[:1] if piece.kind is Kind.CUT else [])
        if not places and piece.kind is Kind.WRAP:
            continue
        costs = ((abs(place - at * scale) + _misfit(original, at, text, place), place) for place in places)
        place = min(costs, default=(0, len(text)))[1]
        marks.append(Mark(place, piece))
        earliest = place + (piece.kind is not Kind.POINT)
        if not places and piece.kind is Kind.CUT:
            text += filler
            earliest = len(text)
    return text, marks


def _hugs(piece: Piece, text: str, place: int) -> bool:
    """Whether a tag whose partner is elsewhere would touch its own words, and no other. Markdown needs that."""
    if not piece.partner or piece.partner.start_char == piece.start_char:
        return True
    before, after = text[:place][-1:], text[place : place + 1]
    inner, outer = (after, before) if piece.partner.start_char > piece.start_char else (before, after)
    return bool(inner.strip()) and not (outer.isalnum() or outer in ("{", "}"))


def _misfit(original: str, at: int, text: str, place: int) -> int:
    """In characters of distance. A mark likes the neighbours that it had, or at least their kind, such as a comma."""

    def kinds(text: str, at: int) -> list[tuple[bool, bool]]:
        return [(char.isalnum(), char.isspace()) for char in (text[:at][-1:], text[at : at + 1])]

    is_same = original[:at].lower().split()[-1:] == text[:place].lower().split()[-1:]
    return 10 * (kinds(original, at) != kinds(text, place)) + 10 * (not is_same)


def _escaped(sentence: Sentence, before: str, text: str, after: str) -> str:
    text = text.upper() if sentence.is_in_capitals else text
    chars = list(text)
    for found in sentence.syntax.unsafe.finditer(before + text + after):
        if 0 < found.start() <= len(text):
            chars[found.start() - 1] = sentence.syntax.escape(found[0])
    for found in _SPELLED.finditer(text) if sentence.spellings else ():
        if spelling := sentence.spellings.get(found[0]):
            chars[found.start() : found.end()] = [spelling, *[""] * (len(found[0]) - 1)]
    return "".join(chars)
