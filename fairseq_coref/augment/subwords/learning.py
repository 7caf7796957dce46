"""Subword models, learned from a corpus or read from files."""

import base64
import contextlib
import io
import os
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from fairseq_coref.augment.subwords.models import (
    SPECIAL_SYMBOLS,
    SentencePiece,
    SubwordNmt,
    Tokenizer,
    format_dictionary,
    parse_dictionary,
)
from fairseq_coref.documents.lines import read_lines
from fairseq_coref.errors import AnyPath, FormatError, InputError

Texts = Callable[[], Iterable[str]]  # a corpus that can be read more than once

_MIN_KEPT_WORDS = 50_000
_KEPT_WORDS_PER_SUBWORD = 8
_MAX_WORD_CHARS = 1000
_MIN_SIZE_FOR_BYTES = 2000  # a smaller vocabulary cannot spare 256 entries


def learn_tokenizer(kind: str, texts: Texts, vocab_size: int) -> Tokenizer:
    """Learn byte-pair merges from the counts of the most frequent words, so memory does not grow with the corpus."""
    words = _count_words(texts(), max(_MIN_KEPT_WORDS, _KEPT_WORDS_PER_SUBWORD * vocab_size))
    if not words:
        raise InputError("there is no training text to learn subwords from")
    if kind == SentencePiece.kind:
        return SentencePiece(_learn_sentencepiece(words, vocab_size))
    return _with_counted_dictionary(_learn_codes(words, vocab_size), texts)


def load_tokenizer(model: AnyPath, dictionary: AnyPath | None, texts: Texts) -> Tokenizer:
    """A sentencepiece model or subword-nmt codes, told apart by content. Codes without a dictionary count `texts`."""
    dictionary_text = None
    if dictionary is not None:
        dictionary_text = "".join(f"{line}\n" for line in read_lines(dictionary) if line.strip())
        parse_dictionary(dictionary_text, os.fspath(dictionary))
    with contextlib.suppress(RuntimeError, ValueError):
        if content := Path(model).read_bytes():
            return SentencePiece(base64.b64encode(content).decode(), dictionary_text)
    codes = _read_codes(model)
    return _with_counted_dictionary(codes, texts) if dictionary_text is None else SubwordNmt(codes, dictionary_text)


def _count_words(texts: Iterable[str], kept: int) -> list[tuple[str, int]]:
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(text.split())
        if len(counts) > 2 * kept:
            counts = Counter(dict(counts.most_common(kept)))
    return [(word[:_MAX_WORD_CHARS], count) for word, count in counts.most_common(kept)]


def _learn_sentencepiece(words: list[tuple[str, int]], vocab_size: int) -> str:
    import sentencepiece

    model = io.BytesIO()
    has_bytes = vocab_size >= _MIN_SIZE_FOR_BYTES
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in words),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=vocab_size,
            hard_vocab_limit=False,
            byte_fallback=has_bytes,
            character_coverage=0.9999 if has_bytes else 1.0,
            pad_id=3,  # a fourth special symbol, as in fairseq, so that the dictionary has `vocab_size` entries
            num_threads=1,
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        if "required_chars" in str(error):
            raise InputError(f"--vocab-size {vocab_size} is too small for the characters of this text") from error
        raise InputError(f"sentencepiece could not learn from this text: {error}") from error
    return base64.b64encode(model.getvalue()).decode()


def _learn_codes(words: list[tuple[str, int]], vocab_size: int) -> str:
    from subword_nmt.learn_bpe import learn_bpe

    codes = io.StringIO()
    if any(len(word) > 1 for word, _ in words):
        with contextlib.redirect_stderr(io.StringIO()):  # it chatters
            lines = (f"{word} {count}" for word, count in words)
            learn_bpe(lines, codes, vocab_size - len(SPECIAL_SYMBOLS), is_dict=True, total_symbols=True)
    if codes.getvalue().count("\n") < 2:  # the first line is the version
        raise InputError(f"subword-nmt found nothing to merge: the text or --vocab-size {vocab_size} is too small")
    return codes.getvalue()


def _read_codes(path: AnyPath) -> str:
    codes = []
    for number, line in enumerate(read_lines(path), start=1):
        fields = line.strip(" ").split(" ")
        if len(fields) == 2 or (len(fields) == 3 and fields[2].isdecimal()):  # fastBPE adds a count
            codes.append(" ".join(fields[:2]))
        elif line.strip():
            raise FormatError(path, number, "expected a sentencepiece model, or subword-nmt's two symbols a line")
    if not any(not code.startswith("#version:") for code in codes):
        raise FormatError(path, None, "has no subword merges")
    if not codes[0].startswith("#version:") and not any(code.endswith(" </w>") for code in codes):
        codes.insert(0, "#version: 0.2")  # fastBPE writes this version without saying so
    return "\n".join(codes) + "\n"


def _with_counted_dictionary(codes: str, texts: Texts) -> Tokenizer:
    segmenter = SubwordNmt(codes)
    counts = Counter(subword for text in texts() for subword in segmenter.segment(text)[0])
    if not counts:
        raise InputError("subword-nmt codes need a --dictionary, or --train to make one from")
    return SubwordNmt(codes, format_dictionary(sorted(counts.items(), key=lambda item: (-item[1], item[0]))))
