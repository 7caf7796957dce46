"""Tokenizers: raw text to dictionary ids with character offsets, and back."""

import base64
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

from fairseq_coref.errors import FormatError

UNKNOWN_MARK = "\ufffd"  # what an unknown subword is decoded to

_BYTE = re.compile(r"<0x[0-9A-F]{2}>")
_WORD = re.compile(r"[^ \t\r\n]+")
_JOINER = "@@"
_MAX_CACHED_WORDS = 20_000
SPECIAL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
EOS, UNK = 2, 3
_OVERWRITE = " #fairseq:overwrite"


class Dictionary(NamedTuple):
    """A fairseq dictionary file, read without fairseq."""

    text: str
    symbols: list[str]
    ids: dict[str, int]  # only what text may produce: `</s>` in a sentence is unknown, not its end


def parse_dictionary(text: str, origin: str = "dictionary") -> Dictionary:
    symbols = list(SPECIAL_SYMBOLS)
    ids = {symbol: number for number, symbol in enumerate(symbols)}
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else [], start=1):
        line = line.rstrip()
        symbol, _, count = line.removesuffix(_OVERWRITE).rpartition(" ")
        if not symbol or not count.removeprefix("-").isdecimal():
            raise FormatError(origin, number, f"expected 'SYMBOL COUNT', as in a fairseq dictionary, not {line[:60]!r}")
        if symbol in ids and not line.endswith(_OVERWRITE):
            raise FormatError(origin, number, f"the symbol {symbol!r} is already in the dictionary")
        ids[symbol] = len(symbols)
        symbols.append(symbol)
    return Dictionary(text, symbols, {symbol: ids[symbol] for symbol in ids if symbol not in SPECIAL_SYMBOLS})


def format_dictionary(counts: Iterable[tuple[str, int]]) -> str:
    """The file for these symbols and counts, padded like fairseq's to a multiple of eight for half precision."""
    lines = [f"{symbol} {count}\n" for symbol, count in counts if _is_storable(symbol)]
    padding = -(len(lines) + len(SPECIAL_SYMBOLS)) % 8
    return "".join(lines + [f"madeupword{number:04d} 0\n" for number in range(padding)])


def _is_storable(symbol: str) -> bool:
    return symbol not in SPECIAL_SYMBOLS and not symbol.startswith("madeupword") and not set(symbol) & set(" \r\n")


class Subwords(NamedTuple):
    """An encoded sentence, without EOS."""

    ids: list[int]
    char_spans: list[tuple[int, int]]  # in text order, end exclusive; a span may include spaces, or be empty


class Tokenizer(ABC):
    """One language's way from text to ids. A new kind subclasses this, and `tokenizer_from_state` must know it."""

    kind: ClassVar[str]
    eos_id = EOS
    unknown_id = UNK

    @abstractmethod
    def __len__(self) -> int:
        """The number of ids, special symbols included."""

    @abstractmethod
    def encode(self, text: str) -> Subwords: ...

    @abstractmethod
    def decode(self, ids: Iterable[int]) -> str:
        """Raw text, with `UNKNOWN_MARK` for `<unk>`. Other special symbols, and markers, are left out."""

    @property
    @abstractmethod
    def symbols(self) -> list[str]:
        """The subword of each id."""

    @cached_property
    def gap_ids(self) -> frozenset[int]:
        """What stands for a character that has no subword: `<unk>`, or bytes, which are too rare to be learned."""
        return frozenset([self.unknown_id, *(id for id, symbol in enumerate(self.symbols) if _BYTE.fullmatch(symbol))])

    def spells(self, text: str) -> bool:
        """Whether it has subwords that give back this very text."""
        ids = self.encode(text).ids
        return self.gap_ids.isdisjoint(ids) and self.decode(ids) == text

    @abstractmethod
    def dictionary_text(self) -> str:
        """The content of `dict.LANG.txt`."""

    @abstractmethod
    def state(self) -> dict[str, str]:
        """`kind`, and the constructor's arguments: all that a checkpoint needs."""

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = {name: value for name, value in self.state().items() if name != "kind"}
        return partial(type(self), **arguments), ()


class _DictionaryTokenizer(Tokenizer):
    """A segmenter, whose subwords a fairseq dictionary numbers."""

    def __init__(self, model: str, dictionary: str) -> None:
        self._model = model
        self._dictionary = parse_dictionary(dictionary)

    @abstractmethod
    def segment(self, text: str) -> tuple[list[str], list[tuple[int, int]]]:
        """The subwords as strings, and their places in `text`."""

    @abstractmethod
    def _join(self, subwords: list[str]) -> str: ...

    def __len__(self) -> int:
        return len(self._dictionary.symbols)

    def encode(self, text: str) -> Subwords:
        subwords, char_spans = self.segment(text)
        ids = self._dictionary.ids
        return Subwords([ids.get(subword, UNK) for subword in subwords], char_spans)

    def decode(self, ids: Iterable[int]) -> str:
        symbols = self.symbols
        kept = (number for number in map(int, ids) if UNK <= number < len(symbols))
        return self._join([UNKNOWN_MARK if number == UNK else symbols[number] for number in kept])

    @property
    def symbols(self) -> list[str]:
        return self._dictionary.symbols

    def dictionary_text(self) -> str:
        return self._dictionary.text

    def state(self) -> dict[str, str]:
        return {"kind": self.kind, "model": self._model, "dictionary": self._dictionary.text}


class SentencePiece(_DictionaryTokenizer):
    """`model` is a sentencepiece model file in base64. Without a dictionary, its own vocabulary serves."""

    kind = "sentencepiece"

    def __init__(self, model: str, dictionary: str | None = None) -> None:
        import sentencepiece

        self._processor = processor = sentencepiece.SentencePieceProcessor(model_proto=base64.b64decode(model))
        if dictionary is None:
            real = (i for i in range(len(processor)) if not processor.is_control(i) and not processor.is_unknown(i))
            dictionary = format_dictionary((processor.id_to_piece(i), 1) for i in real)
        super().__init__(model, dictionary)

    def segment(self, text: str) -> tuple[list[str], list[tuple[int, int]]]:
        encoded = self._processor.encode(text, return_type="offset_mapping")
        return encoded["pieces"], encoded["offsets"]

    def _join(self, subwords: list[str]) -> str:
        # A given dictionary may hold subwords that the model lacks; sentencepiece copies those as they are.
        return " ".join(self._processor.decode_pieces(subwords).replace("▁", " ").split()) if subwords else ""


class SubwordNmt(_DictionaryTokenizer):
    """`model` is the text of subword-nmt's codes file. Words are whatever spaces separate."""

    kind = "subword-nmt"

    def __init__(self, model: str, dictionary: str = "") -> None:
        from subword_nmt.apply_bpe import BPE

        self._bpe = BPE(io.StringIO(model), separator=_JOINER)
        super().__init__(model, dictionary)

    def segment(self, text: str) -> tuple[list[str], list[tuple[int, int]]]:
        if len(self._bpe.cache) > _MAX_CACHED_WORDS:
            self._bpe.cache.clear()
        subwords, char_spans = [], []
        for word in _WORD.finditer(text):
            start = word.start()
            parts = self._bpe.segment_tokens([word.group()])
            for number, part in enumerate(parts, start=1):
                end = start + len(part) - (len(_JOINER) if number < len(parts) else 0)
                char_spans.append((start, end))
                start = end
            subwords += parts
        return subwords, char_spans

    def _join(self, subwords: list[str]) -> str:
        return "".join(
            subword.removesuffix(_JOINER) if subword.endswith(_JOINER) else f"{subword} " for subword in subwords
        ).strip()


KINDS: dict[str, type[Tokenizer]] = {kind.kind: kind for kind in (SentencePiece, SubwordNmt)}  # those that we learn
