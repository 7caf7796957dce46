"""A Hugging Face model's tokenizer as subwords. Ids are the tokenizer's own.

Only loading from a model needs transformers. What is stored is read by `tokenizers` or `sentencepiece` alone.
"""

import base64
import json
import os
import tempfile
import zlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq_coref.augment.subwords.language_tags import default_languages, language_settings
from fairseq_coref.augment.subwords.models import UNKNOWN_MARK, Subwords, Tokenizer, format_dictionary
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.pretrained.loading import loading

_FAST_TOKENIZER = "tokenizer.json"


class HuggingFaceTokenizer(Tokenizer):
    """One side of a pretrained model. It reads `before + sentence + EOS + after`; `encode` gives the sentence alone."""

    kind = "huggingface"

    def __init__(self, name: str, files: str, settings: str) -> None:
        self.name, self._files, self._settings = name, files, settings
        self._values = values = json.loads(settings)
        self.eos_id, self.unknown_id = values["eos_id"], values["unknown_id"]
        self.pad_id: int = values["pad_id"]
        self.special_ids: frozenset[int] = frozenset(values["special_ids"])
        self.before: tuple[int, ...] = tuple(values["before"])  # the prefix and language tags
        self.after: tuple[int, ...] = tuple(values["after"])

    def __len__(self) -> int:
        return self._values["size"]

    @cached_property
    def symbols(self) -> list[str]:
        """A different string for every row of the model's embeddings, which may outnumber the tokenizer's subwords."""
        subwords = {number: subword for subword, number in self._segmenter.vocabulary.items()}
        return [subwords.get(number) or f"<unused_row_{number}>" for number in range(len(self))]

    def encode(self, text: str) -> Subwords:
        ids, char_spans = self._segmenter.encode(text)
        return Subwords([self.unknown_id if number in self.special_ids else number for number in ids], char_spans)

    def decode(self, ids: Iterable[int]) -> str:
        size, unknown = len(self), {self.unknown_id} - {self.pad_id}  # a byte-level tokenizer has no `<unk>`
        kept = [id for id in map(int, ids) if id < size and (id in unknown or id not in self.special_ids)]
        return " ".join(self._segmenter.decode(kept, self.unknown_id).split())

    def dictionary_text(self) -> str:
        """The subwords, for people to read. A fairseq dictionary would number them otherwise."""
        return format_dictionary((symbol, 1) for symbol in self.symbols)

    def state(self) -> dict[str, str]:
        return {"kind": self.kind, "name": self.name, "files": self._files, "settings": self._settings}

    def save(self, folder: AnyPath) -> None:
        """Write the files that `AutoTokenizer.from_pretrained(folder)` reads."""
        for name, content in json.loads(self._files).items():
            (Path(folder) / Path(name).name).write_bytes(_unpack(content))

    @cached_property
    def _segmenter(self) -> "_FastSegmenter | _SentencePieceSegmenter":
        if "sentencepiece" in self._values:
            return _SentencePieceSegmenter(
                _unpack(self._values["sentencepiece"]), self._values["vocabulary"], self.unknown_id
            )
        return _FastSegmenter(_unpack(json.loads(self._files)[_FAST_TOKENIZER]).decode())


class _FastSegmenter:
    def __init__(self, description: str) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_str(description)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "</s>" in a sentence is text

    @property
    def vocabulary(self) -> dict[str, int]:
        return self._tokenizer.get_vocab()

    def encode(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return encoding.ids, encoding.offsets

    def decode(self, ids: list[int], unknown_id: int) -> str:
        text = self._tokenizer.decode(ids, skip_special_tokens=False)
        unknown = self._tokenizer.id_to_token(unknown_id) if unknown_id in ids else None
        return text.replace(unknown, UNKNOWN_MARK) if unknown else text


class _SentencePieceSegmenter:
    """As in Marian and M2M100, where a vocabulary of its own numbers sentencepiece's subwords."""

    def __init__(self, model: bytes, vocabulary: dict[str, int], unknown_id: int) -> None:
        import sentencepiece

        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.vocabulary, self._unknown_id = vocabulary, unknown_id
        self._subwords = {number: subword for subword, number in vocabulary.items()}

    def encode(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        encoded = self._processor.encode(text, return_type="offset_mapping")
        return [self.vocabulary.get(subword, self._unknown_id) for subword in encoded["pieces"]], encoded["offsets"]

    def decode(self, ids: list[int], unknown_id: int) -> str:
        subwords = [UNKNOWN_MARK if id == unknown_id else self._subwords[id] for id in ids if id in self._subwords]
        return self._processor.decode_pieces(subwords).replace("▁", " ") if subwords else ""


def pretrained_tokenizers(
    name: AnyPath, source_lang: str, target_lang: str, prefix: str | None = None
) -> tuple[HuggingFaceTokenizer, HuggingFaceTokenizer]:
    """The source's and the target's subwords of a hub model or a folder.

    `prefix` is text to put before every source. By default it is what the model asks for between these languages.
    """
    name = os.fspath(name)
    config, tokenizer = _config_and_tokenizer(name)
    if not config.is_encoder_decoder:
        raise InputError(f"{name}: is a {config.model_type} model, which is no encoder-decoder")
    if tokenizer.eos_token_id is None or tokenizer.pad_token_id is None:
        raise InputError(f"{name}: its tokenizer lacks an end-of-sentence token or a padding token")
    tags, prefix = language_settings(name, config, tokenizer, (source_lang, target_lang), prefix)
    if tags:
        tokenizer.src_lang, tokenizer.tgt_lang = tags
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        paths = sorted(path for path in Path(folder).iterdir() if path.is_file())
        files = json.dumps({path.name: _pack(path.read_bytes()) for path in paths})
    source, target = (
        HuggingFaceTokenizer(name, files, json.dumps(_side_settings(name, config, tokenizer, prefix, is_target)))
        for is_target in (False, True)
    )
    return source, target


def own_languages(name: str) -> tuple[str, str]:
    """What a hub model or a folder translates if nobody chooses."""
    return default_languages(*_config_and_tokenizer(name))


def _config_and_tokenizer(name: str) -> tuple[Any, Any]:
    from transformers import AutoConfig, AutoTokenizer

    with loading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        return config, AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def _side_settings(name: str, config: Any, tokenizer: Any, prefix: str, is_target: bool) -> dict[str, Any]:
    frame = (tokenizer(text_target="") if is_target else tokenizer(prefix.strip()))["input_ids"]
    if tokenizer.eos_token_id not in frame:
        raise InputError(f"{name}: its tokenizer does not end a sentence with {tokenizer.eos_token}")
    end = frame.index(tokenizer.eos_token_id)
    is_separate = is_target and getattr(tokenizer, "separate_vocabs", False)
    vocabulary = tokenizer.target_encoder if is_separate else tokenizer.get_vocab()
    unknown_id = vocabulary.get(tokenizer.unk_token, tokenizer.pad_token_id)
    size = (is_target and getattr(config, "decoder_vocab_size", None)) or config.get_text_config(is_target).vocab_size
    if max(frame) >= size:
        raise InputError(f"{name}: its tokenizer has subwords for which the model has no embedding")
    special = {vocabulary[token] for token in tokenizer.all_special_tokens if token in vocabulary}
    settings = {
        "size": size,
        "eos_id": vocabulary[tokenizer.eos_token],
        "pad_id": vocabulary[tokenizer.pad_token],
        "unknown_id": unknown_id,
        "special_ids": sorted(special | {number for number in vocabulary.values() if number >= size}),
        "before": frame[:end],
        "after": frame[end + 1 :],
    }
    if tokenizer.is_fast:
        return settings
    processor = getattr(tokenizer, "spm_target" if is_target else "spm_source", getattr(tokenizer, "sp_model", None))
    if processor is None:
        raise InputError(
            f"{name}: its tokenizer is built on neither tokenizers nor sentencepiece, and gives no offsets"
        )
    return {**settings, "sentencepiece": _pack(processor.serialized_model_proto()), "vocabulary": vocabulary}


def _pack(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 1)).decode()


def _unpack(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text))
