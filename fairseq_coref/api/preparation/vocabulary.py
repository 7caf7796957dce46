"""A prepared folder's tokenizers: learned, given, or already there."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fairseq_coref.api.preparation.corpora import ParallelCorpus, Split, digest
from fairseq_coref.augment import PreparedFolder, Tokenizer
from fairseq_coref.augment.corpus.prepared import SUBWORDS, read_json, read_tokenizers
from fairseq_coref.augment.subwords.huggingface import pretrained_tokenizers
from fairseq_coref.augment.subwords.language_tags import OtherLanguagesError
from fairseq_coref.augment.subwords.learning import learn_tokenizer, load_tokenizer
from fairseq_coref.augment.subwords.models import KINDS
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.hashing import file_digest
from fairseq_coref.output import atomic_path

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class SubwordOptions:
    """How to learn subwords from the training text, or where to take them from."""

    kind: str = "sentencepiece"  # or "subword-nmt"
    vocab_size: int = 8000
    separate: bool = False  # a vocabulary for each language
    models: Sequence[AnyPath] = ()  # given: one for both languages, or the source's and the target's
    dictionaries: Sequence[AnyPath] = ()  # fairseq dictionaries for `models`: one or two
    folder: AnyPath | None = None  # a prepared folder, whose subwords are copied
    pretrained: AnyPath | None = None  # a Hugging Face encoder-decoder, whose tokenizer is used
    prefix: str | None = None  # with `pretrained`: text before every source, in place of the model's own

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"subwords are one of {', '.join(KINDS)}, not {self.kind!r}")
        if len(self.models) > 2 or len(self.dictionaries) > 2:
            raise InputError("give one subword model or dictionary for both languages, or one for each")
        if self.dictionaries and not self.models:
            raise InputError("a --dictionary needs the --subword-model that it was made with")
        if self.folder and self.models:
            raise InputError("give --subwords-from or --subword-model, not both")
        if self.pretrained and (self.folder or self.models or self.separate):
            raise InputError("--pretrained-model brings its own subwords; drop the other options for them")
        if self.prefix is not None and not self.pretrained:
            raise InputError("--prefix needs --pretrained-model")


def settle_tokenizers(
    output: Path, languages: tuple[str, str], options: SubwordOptions | None, train: Split | None
) -> tuple[Tokenizer, Tokenizer]:
    """Make the folder's tokenizers and dictionaries, unless it has them: its splits and models depend on those."""
    path = output / SUBWORDS
    chosen = options or SubwordOptions()
    if path.is_file():
        stored = read_json(path, "languages", "options")
        if stored["languages"] != list(languages):
            raise InputError(f"{output}: was prepared for {'-'.join(stored['languages'])}; choose another folder")
        if options is not None and stored["options"] != _options_digest(options):
            raise InputError(
                f"{output}: was prepared with other subwords; drop those options, or choose another folder"
            )
        if train and stored.get("learned_from") not in (None, _text_digest(train)):
            raise InputError(
                f"{output}: its subwords were learned from other training text; choose another folder "
                f"(--subwords-from {output} keeps them)"
            )
        return read_tokenizers(output)
    source, target = _make(chosen, languages, train)
    output.mkdir(parents=True, exist_ok=True)
    for language, tokenizer in zip(languages, (source, target), strict=True):
        (output / f"dict.{language}.txt").write_bytes(tokenizer.dictionary_text().encode())
    are_given = chosen.models or chosen.folder or chosen.pretrained
    record = {
        "languages": languages,
        "options": _options_digest(chosen),
        "learned_from": _text_digest(train) if train and not are_given else None,
        "source": source.state(),
        "target": target.state(),
    }
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(record), encoding="utf-8")
    return source, target


def _make(options: SubwordOptions, languages: tuple[str, str], train: Split | None) -> tuple[Tokenizer, Tokenizer]:
    if options.pretrained:
        try:
            return pretrained_tokenizers(options.pretrained, *languages, options.prefix)
        except OtherLanguagesError as error:
            raise InputError(f"{error}; to teach it these languages, give a --prefix, which may be empty") from error
    if options.folder:
        folder = PreparedFolder(options.folder)
        known = {folder.source_lang: folder.source_tokenizer, folder.target_lang: folder.target_tokenizer}
        if known.keys() != set(languages):
            raise InputError(f"{options.folder}: has subwords for {' and '.join(known)}, not {' and '.join(languages)}")
        return known[languages[0]], known[languages[1]]
    if not options.models and train is None:
        raise InputError(
            "without --train there is nothing to learn subwords from; "
            "give --subword-model, --subwords-from or --pretrained-model"
        )

    def make(side: int, fields: tuple[str, ...]) -> Tokenizer:
        texts = partial(_texts, train, fields)
        if options.models:
            return load_tokenizer(
                options.models[side], options.dictionaries[side] if options.dictionaries else None, texts
            )
        log.info("learning up to %s subwords of the %s with %s", options.vocab_size, " and ".join(fields), options.kind)
        return learn_tokenizer(options.kind, texts, options.vocab_size)

    if options.separate or len(options.models) == 2 or len(options.dictionaries) == 2:
        return make(0, ("source",)), make(-1, ("target",))
    joined = make(0, ("source", "target"))
    return joined, joined


def _texts(train: Split | None, fields: tuple[str, ...]) -> Iterator[str]:
    for corpus in train.corpora if train else ():
        assert isinstance(corpus, ParallelCorpus)
        for pair in corpus.pairs():
            yield from (getattr(pair, field) for field in fields)


def _text_digest(train: Split) -> str:
    return digest(*(each.text_digest for each in train.surveys))


def _options_digest(options: SubwordOptions) -> str:
    if options.pretrained:
        return digest(os.fspath(options.pretrained), options.prefix)
    if options.folder:
        return digest([tokenizer.state() for tokenizer in read_tokenizers(PreparedFolder(options.folder).path)])
    if options.models:
        return digest(options.separate, *map(file_digest, [*options.models, *options.dictionaries]))
    return digest(options.separate, options.kind, options.vocab_size)
