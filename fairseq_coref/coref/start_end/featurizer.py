"""Reading a document as fastcoref does."""

import numpy as np

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.examples import Example, Featurizer, mention_rows
from fairseq_coref.coref.subwords import Indices, SubwordTokenizer
from fairseq_coref.coref.transformer import EncoderFiles
from fairseq_coref.documents import Document


class SubwordFeaturizer(Featurizer):
    """Gives the network one long sentence, in which every subword is a word.

    The special tokens stand once, around the whole document, and can be in spans like any other subword. A segment ends
    when it is full, even within a word.
    """

    def __init__(self, encoder: EncoderFiles, cfg: NetworkConfig) -> None:
        super().__init__(None, cfg, genres=[])
        self._tokenizer = _WholeWords(encoder.tokenizer_json, encoder.unknown_piece)
        self._unknown_id, self._segment_length = encoder.unknown_piece, cfg.segment_pieces

    def __call__(self, document: Document) -> Example:
        marked = mention_rows(self.marked(document), parts=1)
        subword_ids, word_subwords = self._split(document.words, needed_words=marked[:, :2])
        prefix, suffix = (self._tokenizer.prefix, self._tokenizer.suffix) if document.words else ([], [])

        def framed(values: Indices, filler: int) -> Indices:
            return np.pad(values.repeat(word_subwords), (len(prefix), len(suffix)), constant_values=filler)

        forms: dict[str, int] = {}
        word_form = np.array([forms.setdefault(word.casefold(), len(forms) + 1) for word in document.words], np.int64)
        subword_word = framed(np.arange(len(word_subwords)), -1)
        stop_subword = len(prefix) + word_subwords.cumsum()
        first, last, entity = marked.T
        zeros = np.zeros_like(subword_word)
        return Example(
            subword_ids=np.concatenate([prefix, subword_ids, suffix]).astype(np.int64),
            word_subwords=zeros + 1,
            word_sentence=zeros,
            word_block=np.arange(len(subword_word)) // self._segment_length,
            word_speaker=zeros,
            word_form=framed(word_form, 0),
            genre=0,
            mentions=np.column_stack([stop_subword[first] - word_subwords[first], stop_subword[last] - 1, entity]),
            name=document.name,
            word_inputs={"document_word": subword_word},
        )

    def document_words(self, example: Example, places: Indices) -> Indices:
        return example.word_inputs["document_word"][places]

    def _split(self, words: list[str], needed_words: Indices) -> tuple[Indices, Indices]:
        """As in fastcoref, a word of invisible characters gets no subword, unless a mention starts or ends with it."""
        subword_ids, word_subwords = self._tokenizer.split(words, self._segment_length)
        missing = np.unique(needed_words[word_subwords[needed_words] == 0])
        subword_ids = np.insert(subword_ids, word_subwords.cumsum()[missing], self._unknown_id)
        word_subwords[missing] = 1
        return subword_ids, word_subwords


class _WholeWords(SubwordTokenizer):
    """Keeps all subwords of a word, even if there are very many, or none."""

    def _fit(self, subwords: list[int], limit: int) -> list[int]:
        return subwords and super()._fit(subwords, len(subwords))
