"""Both languages' tokenizers, and the fairseq dictionaries that go with them."""

from __future__ import annotations

import io
from typing import Any

from fairseq.data import Dictionary

from fairseq_coref.augment import MARKER_SYMBOLS, Markers, Tokenizer
from fairseq_coref.augment.subwords.huggingface import HuggingFaceTokenizer
from fairseq_coref.errors import InputError


class Vocabulary:
    """The vocabulary of a model that is trained from scratch. It never changes."""

    may_pad_left = True
    is_large = False  # if true, logits are made only where there is a loss
    advice = "prepare the data with its subwords and dictionaries (see `fairseq-coref prepare --help`)"

    def __init__(self, source: Tokenizer, target: Tokenizer, has_markers: bool = False) -> None:
        self.source_tokenizer, self.target_tokenizer, self._has_markers = source, target, has_markers
        self.source_dictionary, self.target_dictionary = self._dictionary(source), self._dictionary(target)
        self.text_symbols = list(self.source_dictionary.symbols), list(self.target_dictionary.symbols)  # no markers
        self.pad: int = self.target_dictionary.pad()
        self.eos: int = self.target_dictionary.eos()
        if (self.source_dictionary.pad(), self.source_dictionary.eos()) != (self.pad, self.eos) or self.pad == self.eos:
            raise InputError("the tokenizer must have one id for padding and another for EOS, in both languages")
        self.target_markers: list[int] = []
        if has_markers:
            self.markers = Markers(*map(self.source_dictionary.add_symbol, MARKER_SYMBOLS))
            if self._is_joined:  # it stays so, and embeddings can still be shared
                self.target_markers = [self.target_dictionary.add_symbol(symbol) for symbol in MARKER_SYMBOLS]

    def with_markers(self, has_markers: bool) -> Vocabulary:
        """With the markers of annotation after the last symbol, or without them."""
        if has_markers == self._has_markers:
            return self
        return type(self)(self.source_tokenizer, self.target_tokenizer, has_markers)

    @property
    def separator(self) -> int | None:
        """Between concatenated sentences. No text produces it."""
        return self.target_dictionary.bos()

    @property
    def pretrained_tokenizers(self) -> tuple[HuggingFaceTokenizer, HuggingFaceTokenizer]:
        raise InputError("a pretrained model needs its own tokenizer: prepare the data with --pretrained-model")

    def require_new_embeddings(self) -> None:
        """Raise unless it suits a model that learns its embeddings from scratch."""

    def require_same(self, data: Vocabulary, origin: str) -> None:
        if self._numbering() != data._numbering():
            raise InputError(f"{origin} {self._mismatch()}")

    @property
    def _is_joined(self) -> bool:
        return self.text_symbols[0] == self.text_symbols[1]

    def _numbering(self) -> object:
        return self.text_symbols

    def _mismatch(self) -> str:
        return f"was trained with other dictionaries than the data's; {self.advice}"

    def _dictionary(self, tokenizer: Any) -> Dictionary:
        return Dictionary.load(io.StringIO(tokenizer.dictionary_text()))


class PretrainedVocabulary(Vocabulary):
    """The vocabulary of a Hugging Face model."""

    source_tokenizer: HuggingFaceTokenizer
    target_tokenizer: HuggingFaceTokenizer
    may_pad_left = False  # positions count from the left
    is_large = True
    separator = None  # such a model knows sentences side by side
    _is_joined = False  # its markers are no rows of the embedding

    @property
    def pretrained_tokenizers(self) -> tuple[HuggingFaceTokenizer, HuggingFaceTokenizer]:
        return self.source_tokenizer, self.target_tokenizer

    def require_new_embeddings(self) -> None:
        raise InputError("the data was prepared with --pretrained-model, so it needs --arch pretrained_seq2seq")

    def _numbering(self) -> object:
        return self.text_symbols, [(side.before, side.after) for side in self.pretrained_tokenizers]

    def _mismatch(self) -> str:
        return (
            "has another tokenizer, prefix or language tags than the data; "
            f"prepare the data with --pretrained-model {self.source_tokenizer.name}"
        )

    def _dictionary(self, tokenizer: Any) -> Dictionary:
        return _PretrainedDictionary(tokenizer)


def vocabulary_of(source: Tokenizer, target: Tokenizer) -> Vocabulary:
    return (PretrainedVocabulary if isinstance(source, HuggingFaceTokenizer) else Vocabulary)(source, target)


class _PretrainedDictionary(Dictionary):
    """A tokenizer's own ids, with its special symbols wherever it has them."""

    def __init__(self, tokenizer: HuggingFaceTokenizer) -> None:
        self.symbols, self.count = list(tokenizer.symbols), [1] * len(tokenizer)
        self.indices = {symbol: number for number, symbol in enumerate(self.symbols)}
        special = tokenizer.pad_id, tokenizer.pad_id, tokenizer.eos_id, tokenizer.unknown_id  # it may have no BOS
        self.bos_index, self.pad_index, self.eos_index, self.unk_index = special
        self.bos_word, self.pad_word, self.eos_word, self.unk_word = (self.symbols[number] for number in special)
        self.nspecial = 0
