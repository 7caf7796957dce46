"""Reading a document as fastcoref does."""

import numpy as np

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.examples import Example, Featurizer, marked_mentions
from fairseq_coref.coref.pieces import Indices, PieceTokenizer
from fairseq_coref.coref.pretrained import EncoderFiles
from fairseq_coref.documents import Document


class PieceFeaturizer(Featurizer):
    """Gives the network one long sentence, in which every piece is a word.

    The special tokens stand once, around the whole document, and can be in spans like any other piece. A segment ends
    when it is full, even within a word.
    """

    def __init__(self, encoder: EncoderFiles, cfg: NetworkConfig) -> None:
        super().__init__(None, cfg, genres=[])
        self._tokenizer = _WholeWords(encoder.tokenizer_json, encoder.unknown_piece)
        self._unknown_piece, self._segment_pieces = encoder.unknown_piece, cfg.segment_pieces

    def __call__(self, document: Document) -> Example:
        marked = np.array([(*span, entity) for span, entity, _ in marked_mentions(document)], np.int64).reshape(-1, 3)
        piece_ids, word_pieces = self._split(document.words, needed_words=marked[:, :2])
        prefix, suffix = (self._tokenizer.prefix, self._tokenizer.suffix) if document.words else ([], [])

        def framed(values: Indices, filler: int) -> Indices:
            return np.pad(values.repeat(word_pieces), (len(prefix), len(suffix)), constant_values=filler)

        forms: dict[str, int] = {}
        word_form = np.array([forms.setdefault(word.casefold(), len(forms) + 1) for word in document.words], np.int64)
        piece_word = framed(np.arange(len(word_pieces)), -1)
        stop_piece = len(prefix) + word_pieces.cumsum()
        first, last, entity = marked.T
        zeros = np.zeros_like(piece_word)
        return Example(
            piece_ids=np.concatenate([prefix, piece_ids, suffix]).astype(np.int64),
            word_pieces=zeros + 1,
            word_sentence=zeros,
            word_block=np.arange(len(piece_word)) // self._segment_pieces,
            word_speaker=zeros,
            word_form=framed(word_form, 0),
            genre=0,
            mentions=np.column_stack([stop_piece[first] - word_pieces[first], stop_piece[last] - 1, entity]),
            name=document.name,
            word_inputs={"document_word": piece_word},
        )

    def document_words(self, example: Example, places: Indices) -> Indices:
        return example.word_inputs["document_word"][places]

    def _split(self, words: list[str], needed_words: Indices) -> tuple[Indices, Indices]:
        """An invisible word has no piece, as in fastcoref, unless a mention needs it as its first or last."""
        piece_ids, word_pieces = self._tokenizer.split(words, self._segment_pieces)
        missing = np.unique(needed_words[word_pieces[needed_words] == 0])
        piece_ids = np.insert(piece_ids, word_pieces.cumsum()[missing], self._unknown_piece)
        word_pieces[missing] = 1
        return piece_ids, word_pieces


class _WholeWords(PieceTokenizer):
    """Leaves each word all its pieces, however many or few."""

    def _fit(self, pieces: list[int], limit: int) -> list[int]:
        return pieces and super()._fit(pieces, len(pieces))
