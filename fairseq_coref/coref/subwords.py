"""From words to subwords, and from subwords to the segments that an encoder reads."""

import re
from collections.abc import Sequence
from itertools import chain
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Indices = NDArray[np.int64]

MAX_WORD_SUBWORDS = 32  # a longer word keeps its first 31 subwords and its last one
_KNOWN_WORDS = 50_000
_PLAIN_MARKS = str.maketrans("‘’“”", "''\"\"") | {ord(each): normalize("NFKC", each) for each in "ﬀﬁﬂﬃﬄ"}
_LEANS_LEFT = re.compile(r"[.,;:!?%)\]}…”’/-]|[.!?]+|['’](?:s|re|ve|ll|d|m)|n['’]t", re.IGNORECASE)
_LEANS_RIGHT = re.compile(r"[(\[{“‘$£€/¿¡-]|(?:[cdjlmnst]|\w*qu|\w*ll)['’]", re.IGNORECASE)
_UNSPACED = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff01-\uff60\u0e00-\u0e7f]")  # Chinese, Japanese and Thai
_GLUE = "¶"  # a mark that tokenizers seldom join to what follows it


class SubwordTokenizer:
    """Gives every word at least one subword, whatever the tokenizer's family."""

    def __init__(self, tokenizer_json: str, unknown_id: int) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a "[SEP]" in a text is text
        self._unknown_id = unknown_id
        self._known: dict[tuple[int, str], dict[str, list[int]]] = {}  # words that were split, by the other arguments
        self._special_ids = {id_ for id_, token in self._tokenizer.get_added_tokens_decoder().items() if token.special}
        framed = self._tokenizer.encode("a")
        inside = [position for position, sequence in enumerate(framed.sequence_ids) if sequence is not None]
        self.prefix: list[int] = framed.ids[: inside[0]]  # the special tokens around a segment
        self.suffix: list[int] = framed.ids[inside[-1] + 1 :]
        bare, spaced, self._glue = self._encode(["a", " a", _GLUE])
        self._adds_space = bare == spaced  # as SentencePiece does before any text; WordPiece knows no spaces

    def split(self, words: Sequence[str], max_word_subwords: int, space: str = " ") -> tuple[Indices, Indices]:
        """The ids of all subwords, and the number of subwords in each word. Each word is read after `space`."""
        limit = min(max_word_subwords, MAX_WORD_SUBWORDS)
        known = self._known.setdefault((limit, space), {})
        subwords_of = {word: known.get(word, []) for word in words}
        if new := [word for word, ids in subwords_of.items() if not ids]:
            # The space marks a word's start for byte-level tokenizers; the others drop it.
            encoded = dict(zip(new, self._encode([space + word for word in new]), strict=True))
            if self._adds_space and not space:
                encoded |= self._without_space([word for word in new if not word.startswith(" ")])
            subwords_of |= {word: self._fit(ids, limit) for word, ids in encoded.items()}
            if len(known) > _KNOWN_WORDS:
                known.clear()
            known |= {word: subwords_of[word] for word in new if len(word) <= MAX_WORD_SUBWORDS}
        subwords = [subwords_of[word] for word in words]
        return np.fromiter(chain.from_iterable(subwords), np.int64), np.fromiter(map(len, subwords), np.int64)

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def _without_space(self, words: list[str]) -> dict[str, list[int]]:
        """The subwords that these have in the middle of a text, found by reading them after a mark."""
        glued, skip = zip(words, self._encode([_GLUE + word for word in words]), strict=True), len(self._glue)
        return {word: ids[skip:] for word, ids in glued if ids[:skip] == self._glue and ids[skip:]}

    def _fit(self, subwords: list[int], limit: int) -> list[int]:
        # A unigram model finds a literal "</s>" in its vocabulary, whatever the tokenizer is told.
        subwords = [self._unknown_id if subword in self._special_ids else subword for subword in subwords]
        return [*subwords[: limit - 1], subwords[-1]] if len(subwords) > limit else subwords or [self._unknown_id]


def cut_blocks(word_subwords: Indices, sentence_starts: Sequence[int], capacity: int) -> Indices:
    """The first word of each block of at most `capacity` subwords.

    A block ends with a sentence, unless the next sentence is too long for any block.
    """
    num_words = len(word_subwords)
    if 0 < word_subwords.sum() <= capacity:
        return np.zeros(1, dtype=np.int64)
    subwords_before = np.concatenate([[0], word_subwords.cumsum()])
    boundaries = np.array([*sentence_starts, num_words])
    starts, start = [], 0
    while start < num_words:
        starts.append(start)
        stop = int(np.searchsorted(subwords_before, subwords_before[start] + capacity, side="right")) - 1
        sentence = int(np.searchsorted(boundaries, stop, side="right")) - 1  # the one that does not fit
        if stop < num_words:
            first_word, stop_word = boundaries[sentence : sentence + 2]
            if first_word > start and subwords_before[stop_word] - subwords_before[first_word] <= capacity:
                stop = int(first_word)
        start = stop
    return np.array(starts, dtype=np.int64)


def spell(words: Sequence[str], sentence_starts: Sequence[int]) -> list[str]:
    """Each word with plain quotes and letters, and with the space that it would have before it in running text.

    That is what an encoder was pretrained on. It goes by the words alone, so a corpus and raw text look alike.
    """
    edges = {*sentence_starts, len(words)}
    spelled, is_quoting, is_joined = [], False, False
    for index, word in enumerate(words):
        leans_left, leans_right = bool(_LEANS_LEFT.fullmatch(word)), bool(_LEANS_RIGHT.fullmatch(word))
        if word == '"':
            is_quoting = index in edges or not (is_quoting or index + 1 in edges)
            leans_left, leans_right = not is_quoting, is_quoting
        elif word == "'":
            leans_left, leans_right = index not in edges, index in edges
        elif _UNSPACED.match(word):
            leans_left = leans_right = True
        is_spaced = index in edges or not (is_joined or leans_left)
        spelled.append(" " * is_spaced + word.translate(_PLAIN_MARKS))
        is_joined = leans_right
    return spelled
