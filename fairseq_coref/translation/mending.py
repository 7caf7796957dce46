"""From a model's drafts to translations that lose nothing: what fails is translated again, at last in parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import regex

from fairseq_coref.augment.subwords.masking import Masked, Masker
from fairseq_coref.augment.subwords.models import UNKNOWN_MARK
from fairseq_coref.augment.subwords.spelling import Speller
from fairseq_coref.languages import language
from fairseq_coref.languages.word_lists import is_word

CUT_MARK = "[…]"

_EMOJI = r"[\p{Emoji_Presentation}\ufe0f]"
_SENTENCE_GAP = regex.compile(rf"(?<=\b\p{{Ll}}{{3,}}\.|\w[!?])\s+(?=\p{{L}})|(?<=\w\s?{_EMOJI}+)\s+(?=\p{{Lu}})")
_ANY_SENTENCE_GAP = regex.compile(rf"(?:[\p{{Sentence_Terminal}}…;]|{_EMOJI})\W*\w")
_CLAUSE_GAPS = [
    regex.compile(gap) for gap in (r"(?<=[;:]|\s[–—-])\s+(?=\S)|(?<=；)(?=\S)", r"(?<=,)\s+(?=\S)|(?<=，)(?=\S)")
]
_WORD = regex.compile(r"\p{L}+")
_MIN_ECHO_WORDS = 3  # in lower case; fewer may be right as they are, like the particles of a name
_MIN_SUBWORDS_TO_COMPARE = 16
_MIN_LENGTH_RATIO = 0.5  # of the translation's subwords to the source's
_MAX_REPEATS = 3  # of the mean subword; more is a loop, which more room would not end


class Draft(NamedTuple):
    """What the model made of a masked sentence."""

    ids: Sequence[int]
    source_subwords: int
    is_cut: bool = False  # at the length cap
    had_context: bool = False


class Translation(NamedTuple):
    text: str
    faults: tuple[str, ...] = ()  # what could not be mended, for the user


@dataclass(frozen=True)
class Mender:
    """`translate_alone` takes sentences without context, and whether to raise the length cap for them."""

    masker: Masker
    speller: Speller
    languages: tuple[str, str]
    translate_alone: Callable[[Sequence[Masked], bool], list[Draft]]

    def __call__(self, sentences: Sequence[str], drafts: Sequence[Draft]) -> list[Translation]:
        mended = self._mend([self.masker(each) for each in sentences], drafts, may_repeat=True)
        return [
            Translation(text, faults or ("the translation has no word",) * _lacks_words(text, sentence))
            for sentence, (text, faults) in zip(sentences, mended, strict=True)
        ]

    def _mend(self, sentences: Sequence[Masked], drafts: Sequence[Draft], may_repeat: bool) -> list[Translation]:
        """All that needs another try goes through the model together."""
        results: dict[int, Translation] = {}
        repeated: dict[int, Translation | None] = {}
        divided: dict[int, list[_Part]] = {}
        for number, (masked, draft) in enumerate(zip(sentences, drafts, strict=True)):
            result, is_whole = self._read(masked, draft)
            is_cramped = draft.is_cut and len(draft.ids) < _MAX_REPEATS * len(set(draft.ids))
            if not is_whole and may_repeat and (result is None or is_cramped or draft.had_context):
                repeated[number] = result
            elif result is None:
                divided[number] = _around_kept(masked)
            elif not is_whole and (parts := _clauses(masked)):
                divided[number] = parts
            else:
                results[number] = result
        if repeated:
            again = [self.masker(sentences[number].text, again=True) for number in repeated]
            seconds = self._mend(again, self.translate_alone(again, True), may_repeat=False)
            for (number, first), second in zip(repeated.items(), seconds, strict=True):
                if first and first.faults and first.faults == second.faults and not _clauses(sentences[number]):
                    second = first  # nothing was gained, and the first had its context
                results[number] = second
        if divided:
            masked_parts = [
                self.masker(part.text.strip()) for parts in divided.values() for part in parts if part.is_open
            ]
            translations = iter(self._mend(masked_parts, self.translate_alone(masked_parts, False), may_repeat=True))
            for number, parts in divided.items():
                done = [part.replaced(next(translations)) if part.is_open else Translation(part.text) for part in parts]
                faults = dict.fromkeys(fault for each in done for fault in each.faults)
                results[number] = Translation("".join(each.text for each in done).strip(), tuple(faults))
        return [results[number] for number in range(len(sentences))]

    def _read(self, masked: Masked, draft: Draft) -> tuple[Translation | None, bool]:
        """The draft as text, unless a stand-in was lost or did harm; and whether it seems to cover its source."""
        if not draft.source_subwords:
            return Translation(masked.text.strip()), True
        spelled = self.speller.decode(draft.ids, masked.text)
        text = masked.restore(f"{spelled} {CUT_MARK}" if draft.is_cut else spelled)
        if text is None or ((is_echo := _is_echo(masked, text)) and any(swap.is_kept for swap in masked.swaps)):
            return None, False
        if not spelled:
            return Translation(masked.text.strip(), ("the model gave no translation, so the source is copied",)), False
        if _is_invented(text, masked.text, *self.languages):
            fault = "the model wrote another sentence in the source's language, so the source is copied"
            return Translation(masked.text.strip(), (fault,)), False
        faults = ["the model copied the source, and did not translate it"] if is_echo else []
        if UNKNOWN_MARK in spelled:
            faults.append(f"the model wrote a character that its vocabulary lacks, marked {UNKNOWN_MARK}")
        ratio = len(draft.ids) / draft.source_subwords
        is_short = draft.source_subwords >= _MIN_SUBWORDS_TO_COMPARE and ratio < _MIN_LENGTH_RATIO
        if draft.is_cut:
            faults.append(f"the model did not end its translation, which is cut off at {CUT_MARK}")
        elif is_short:
            faults.append(
                "the translation is less than half as long as its source; the model may have left something out"
            )
        lacks_sentence = ratio < 1 and len(_ANY_SENTENCE_GAP.findall(text)) < len(_SENTENCE_GAP.findall(masked.text))
        return Translation(text, tuple(faults)), not (draft.is_cut or is_short or lacks_sentence)


def _lacks_words(translation: str, source: str) -> bool:
    return bool(_WORD.search(source)) and not any(map(str.isalnum, translation))


def _is_echo(masked: Masked, text: str) -> bool:
    """A model may take the whole sentence for a name, and copy it. Often a stand-in is the cause."""
    words = _WORD.findall(text)
    return words == _WORD.findall(masked.text) and sum(map(str.islower, words)) >= _MIN_ECHO_WORDS


def _is_invented(translation: str, text: str, source: str, target: str) -> bool:
    """As when t5-small makes "The staff were very friendly and helpful." of "We stayed in the kitchen."."""
    words, known = (set(_WORD.findall(each.lower())) for each in (translation, text))
    own, others = (language(each).common_words for each in (source, target))
    if len(words & own) < 2 or not others or words & others or words == known:
        return False
    return all(is_word(word, source) for word in words) and not all(is_word(word, target) for word in words - own)


class _Part(NamedTuple):
    text: str
    is_open: bool  # still to be translated

    def replaced(self, translation: Translation) -> Translation:
        """With the spaces that were around it."""
        return translation._replace(text=self.text.replace(self.text.strip(), translation.text, 1))


def _around_kept(masked: Masked) -> list[_Part]:
    kept = [char for swap in masked.swaps if swap.is_kept for char in (swap.start_char, swap.end_char)]
    cuts = [0, masked.start_char, *kept, masked.end_char, len(masked.text)]
    parts = []
    for number, (start, end) in enumerate(pairwise(cuts)):
        text = masked.text[start:end]
        words = regex.search(r"\w.*", text, regex.DOTALL) if number % 2 and any(map(str.isalpha, text)) else None
        parts += [_Part(text[: words.start()], False), _Part(words[0], True)] if words else [_Part(text, False)]
    return parts


def _clauses(masked: Masked) -> list[_Part]:
    """Its sentences, or else two halves; nothing if it has no place to cut."""
    text = masked.text

    def gaps(pattern: regex.Pattern[str]) -> list[int]:
        places = (gap.end() for gap in pattern.finditer(text))
        return [char for char in places if not any(swap.start_char < char < swap.end_char for swap in masked.swaps)]

    cuts = gaps(_SENTENCE_GAP)
    for pattern in _CLAUSE_GAPS:
        cuts = cuts or sorted(gaps(pattern), key=lambda char: abs(2 * char - len(text)))[:1]
    return [_Part(text[start:end], True) for start, end in pairwise([0, *cuts, len(text)])] if cuts else []
