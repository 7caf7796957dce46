"""Carrying what a vocabulary lacks past the model: it reads a stand-in, which is swapped back in the translation."""

import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import regex

from fairseq_coref.augment.subwords.models import UNKNOWN_MARK, Subwords, Tokenizer
from fairseq_coref.documents.layouts.patterns import IDENTIFIER, PLACEHOLDER, TAG, UNSPACED
from fairseq_coref.languages.word_lists import is_word

_NUMBER = r"\p{N}+(?:[.,]\p{N}+)*+(?!\p{L})"
# What is kept whole if one of its characters is.
_UNIT = regex.compile(
    rf"""(?P<joint>(?<=\p{{L}})[’‘ʼ´`\xad](?=\p{{L}}) | (?<=\w)[‐‑](?=\w))
    | {TAG} | (?-x:{PLACEHOLDER}) | \{{+[^{{}}\s]*+\}}+ | `[^`]++` | (?:https?://|[A-Z]:\\|~/)\S*[\w/]
    | (?-x:{IDENTIFIER}) | [\p{{Sc}}\p{{Sm}}]\ ?{_NUMBER} | {_NUMBER}
    | (?:(?![{UNSPACED}ʼ])(?=[\p{{L}}\p{{N}}])\X)+ | (?!\s)\X""",
    regex.VERBOSE,
)
_ORNAMENT = regex.compile(rf"(?:{TAG}|[^\p{{L}}\p{{N}}])+")
_JOINTS = {**dict.fromkeys("’‘ʼ´`", "'"), **dict.fromkeys("‐‑", "-"), "\xad": ""}  # a code would break up their word
# Normalisation makes 102 of 10², and a space of these two marks.
_FLATTENED = regex.compile(rf"[\p{{dt=Super}}\p{{dt=Sub}}\p{{dt=Fraction}}\p{{dt=Circle}}\p{{dt=Font}}{UNKNOWN_MARK}▁]")
_PLACEHOLDER = regex.compile(PLACEHOLDER)
_IDENTIFIER = regex.compile(IDENTIFIER)
_SYMBOL = regex.compile(r"\p{S}")
_EMOJI = regex.compile(r"\p{Emoji_Presentation}")
_CODE_NUMBERS = range(23, 100)
_CODE_LETTERS = "XQ"  # for the first try and the second
_MIN_DISTINCT = 4  # letters; a shorter stand-in may well be, or begin, some other word of the translation


class Swap(NamedTuple):
    """Characters of the sentence, and what the model reads in their place."""

    start_char: int
    end_char: int
    stand_in: str  # with the spaces that part it from its neighbours; empty if the model reads nothing
    is_kept: bool = True  # if not, it is a plainer spelling of a word that may be translated


@dataclass(frozen=True)
class Masked:
    """A sentence. The model reads `text[start_char:end_char]` with its swaps; what lies outside is copied."""

    text: str
    start_char: int
    end_char: int
    swaps: tuple[Swap, ...] = ()

    def encode(self, tokenizer: Tokenizer) -> Subwords:
        """The subwords of what the model reads, with their places in the sentence itself."""
        shown, places = "", []
        for start, end, stand_in in self._stretches():
            own = [(char, char + 1) for char in range(start, end)]
            shown += self.text[start:end] if stand_in is None else stand_in
            places += own if stand_in is None else [(start, end)] * len(stand_in)
        if shown == self.text:
            return tokenizer.encode(shown)
        ids, spans = tokenizer.encode(regex.sub(r"\s", " ", shown))
        places.append((self.end_char, self.end_char))
        return Subwords(
            ids, [(places[start][0], places[end - 1][1] if end > start else places[start][0]) for start, end in spans]
        )

    def restore(self, translation: str) -> str | None:
        """The translation with all that was kept. None if a stand-in did not come through as often as it went in."""
        swaps = {swap.stand_in.strip().lower(): swap for swap in self.swaps}
        if any(swap.is_kept and not swap.stand_in.strip() for swap in self.swaps):
            return None
        wanted = [swap for name, swap in swaps.items() if swap.is_kept or len(name) >= _MIN_DISTINCT]
        wanted.sort(key=lambda swap: -len(swap.stand_in.strip()))
        found: Counter[str] = Counter()

        def original(match: regex.Match[str]) -> str:
            swap = wanted[(match.lastindex or 1) - 1]
            found[swap.stand_in.strip().lower()] += 1
            text = self.text[swap.start_char : swap.end_char]
            return text[0].upper() + text[1:] if not swap.is_kept and match[0][0].isupper() else text

        if wanted:
            translation = regex.sub("|".join(map(_pattern, wanted)), original, translation, flags=regex.IGNORECASE)
        expected = Counter(swap.stand_in.strip().lower() for swap in self.swaps if swap.is_kept)
        return self.framed(translation) if all(found[name] == count for name, count in expected.items()) else None

    def as_written(self, start: str) -> str:
        """The start of a restored translation as the model wrote it: with its stand-ins, and without the frame."""
        start = start.removeprefix(self.text[: self.start_char].lstrip())
        names = {self.text[swap.start_char : swap.end_char]: swap.stand_in for swap in self.swaps if swap.is_kept}
        pattern = "|".join(map(regex.escape, sorted(names, key=len, reverse=True)))
        return regex.sub(pattern, lambda kept: names[kept[0]], start) if names else start

    def framed(self, translation: str) -> str:
        return (self.text[: self.start_char] + translation + self.text[self.end_char :]).strip()

    def _stretches(self) -> Iterator[tuple[int, int, str | None]]:
        done = self.start_char
        for start, end, stand_in, _ in self.swaps:
            yield from ((done, start, None), (start, end, stand_in))
            done = end
        yield done, self.end_char, None


class Masker:
    """For one model's vocabularies. `language` is the source's."""

    def __init__(self, source: Tokenizer, target: Tokenizer, language: str) -> None:
        self._source, self._target, self._language = source, target, language

    def encode(self, text: str) -> Subwords:
        return self(text).encode(self._source)

    def __call__(self, text: str, again: bool = False) -> Masked:
        """`again` chooses other stand-ins, for a sentence whose first ones were lost."""
        lacking = self.lacking(text) | {each.start() for each in _IDENTIFIER.finditer(text)}
        if not lacking:
            return Masked(text, 0, len(text))
        swaps = list(self._units(text, lacking, again))
        kept = {char for swap in swaps if swap.is_kept for char in range(swap.start_char, swap.end_char)}
        if not any(letter.isalpha() and char not in kept for char, letter in enumerate(text)):
            return Masked(text, 0, 0)
        start, end = 0, len(text)
        if swaps and _is_ornament(text, swaps[0], 0, swaps[0].end_char):
            start = len(text) - len(text[swaps.pop(0).end_char :].lstrip())
        if (
            swaps
            and not text[swaps[-1].end_char :].strip()
            and _is_ornament(text, swaps[-1], swaps[-1].start_char, end)
        ):
            end = len(text[: swaps.pop().start_char].rstrip())
        return Masked(text, start, end, tuple(self._with_codes(text, swaps, again)))

    def lacking(self, text: str) -> set[int]:
        """The places of the characters that would not survive."""
        ids, spans = self._source.encode(text)
        gaps = self._source.gap_ids
        places = {char for id, (start, end) in zip(ids, spans, strict=True) if id in gaps for char in range(start, end)}
        places.update(each.start() for each in _PLACEHOLDER.finditer(text))  # a model might translate its name
        places.update(each.start() for each in _EMOJI.finditer(text))
        places.update(each.start() for each in _FLATTENED.finditer(text) if not self._source.spells(each[0]))
        return places | {each.start() for each in _SYMBOL.finditer(text) if not self._target.spells(each[0])}

    def _units(self, text: str, lacking: set[int], again: bool) -> Iterator[Swap]:
        """Those that need a code have no stand-in yet, and neighbours among them are joined."""
        pending: Swap | None = None
        for unit in _UNIT.finditer(text):
            start, end = unit.span()
            swap = None if lacking.isdisjoint(range(start, end)) else self._swap(unit, again)
            if swap and swap.is_kept and not swap.stand_in:
                pending = swap._replace(start_char=(pending or swap).start_char)
                continue
            yield from filter(None, (pending, swap))
            pending = None
        yield from filter(None, [pending])

    def _swap(self, unit: regex.Match[str], again: bool) -> Swap:
        word, (start, end) = unicodedata.normalize("NFC", unit[0]), unit.span()
        if unit["joint"] and (not _JOINTS[word] or self._source.spells(_JOINTS[word])):
            return Swap(start, end, _JOINTS[word], is_kept=False)
        plain = "".join(letter if self._source.spells(letter) else _plain(letter) for letter in word)
        if not word.isalpha() or not self._source.spells(plain):
            return Swap(start, end, "")
        if word.islower() and is_word(word, self._language):
            return Swap(start, end, plain, is_kept=False)
        if self._source.spells(word.lower()) and is_word(word, self._language):
            return Swap(start, end, word.lower(), is_kept=False)
        is_taken = plain.lower() in unit.string.lower()
        return Swap(start, end, "" if again or is_taken or not self._target.spells(plain) else plain)

    def _with_codes(self, text: str, swaps: list[Swap], again: bool) -> Iterator[Swap]:
        """The same characters get the same code in every sentence, so that context stays coherent."""
        taken, owners = text.lower(), dict[str, str]()
        for swap in swaps:
            start, end, stand_in, is_kept = swap
            kept = text[start:end]
            if is_kept and (not stand_in or owners.setdefault(stand_in.lower(), kept) != kept):
                free = (code for code in _codes(kept, again) if code.lstrip(_CODE_LETTERS) not in taken)
                code = next((code for code in free if self._source.spells(code) and self._target.spells(code)), "")
                taken += f" {code}"
                stand_in = " " * text[:start][-1:].isalnum() + code + " " * text[end:][:1].isalnum()
            yield swap._replace(stand_in=stand_in)


def _is_ornament(text: str, swap: Swap, start: int, end: int) -> bool:
    """Emoji, tags and the like. At a sentence's edge, the model need not see them."""
    return swap.is_kept and bool(_ORNAMENT.fullmatch(text, start, end))


def _codes(kept: str, again: bool) -> Iterator[str]:
    """Models copy numbers and names like X42. An amount gets a number, which fits its place in the sentence."""
    first = (zlib.crc32(kept.encode(errors="replace")) + again) % len(_CODE_NUMBERS)
    is_amount = any(map(str.isnumeric, kept)) and not any(map(str.isalpha, kept))
    letter = "" if is_amount and not again else _CODE_LETTERS[again]
    return (f"{letter}{number}" for number in chain(_CODE_NUMBERS[first:], _CODE_NUMBERS[:first]))


def _plain(letter: str) -> str:
    """r for ř, and l for ł."""
    with suppress(KeyError, ValueError):
        return unicodedata.lookup(unicodedata.name(letter).partition(" WITH ")[0].replace("DOTLESS ", ""))
    return letter


def _pattern(swap: Swap) -> str:
    """One group, which takes in the spaces that were added."""
    name = swap.stand_in.strip()
    if name.isalpha():
        ending = "" if swap.is_kept and len(name) >= _MIN_DISTINCT else r"(?!\p{Latin})"
        return rf"((?<!\p{{Latin}}){regex.escape(name)}{ending})"
    before, after = (" ?" * is_added for is_added in (swap.stand_in[0] == " ", swap.stand_in[-1] == " "))
    return rf"({before}(?<!\d){regex.escape(name)}(?!\d){after})"
