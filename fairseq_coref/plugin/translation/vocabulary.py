"""Both languages' subwords, and the fairseq dictionaries that go with them."""

import io
from collections.abc import Iterable

from fairseq.data import Dictionary

from fairseq_coref.augment import MARKER_SYMBOLS, Markers, Subwords


class Vocabulary:
    markers: Markers  # once `add_markers` has run

    def __init__(self, source: Subwords, target: Subwords) -> None:
        self.source_subwords, self.target_subwords = source, target
        self.source_dictionary, self.target_dictionary = _dictionary(source), _dictionary(target)
        self._symbols = list(self.source_dictionary.symbols), list(self.target_dictionary.symbols)
        self.pad: int = self.target_dictionary.pad()
        self.eos: int = self.target_dictionary.eos()
        self.separator: int = self.target_dictionary.bos()  # between concatenated sentences; no text produces it
        self.target_markers: list[int] = []

    def add_markers(self) -> None:
        """Append the annotation markers. A joined dictionary stays joined, so that embeddings can be shared."""
        self.markers = Markers(*map(self.source_dictionary.add_symbol, MARKER_SYMBOLS))
        if self._symbols[0] == self._symbols[1]:
            self.target_markers = [self.target_dictionary.add_symbol(symbol) for symbol in MARKER_SYMBOLS]

    def numbers_like(self, other: "Vocabulary") -> bool:
        return self._symbols == other._symbols

    def decode(self, ids: Iterable[int]) -> str:
        return self.target_subwords.decode(ids)


class PieceText:
    """What fairseq's commands use in place of a `--bpe`: raw text to pieces between spaces, and back."""

    def __init__(self, vocabulary: Vocabulary, decodes: bool) -> None:
        self._vocabulary, self._decodes = vocabulary, decodes

    def encode(self, text: str) -> str:
        symbols = self._vocabulary.source_dictionary.symbols
        return " ".join(symbols[number] for number in self._vocabulary.source_subwords.encode(text).ids)

    def decode(self, text: str) -> str:
        """fairseq sends both languages through here; the one that knows more of the pieces reads them."""
        if not self._decodes:
            return text
        vocabulary, pieces = self._vocabulary, text.split(" ") if text else []
        subwords, dictionary = max(
            (vocabulary.target_subwords, vocabulary.target_dictionary),
            (vocabulary.source_subwords, vocabulary.source_dictionary),
            key=lambda side: sum(piece in side[1] for piece in pieces),
        )
        return subwords.decode(map(dictionary.index, pieces))


def _dictionary(subwords: Subwords) -> Dictionary:
    return Dictionary.load(io.StringIO(subwords.dictionary_text()))
