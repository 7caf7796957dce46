"""A translator without its weights: all that is needed to build it, and to use it without its data.

A checkpoint keeps it as its `task_state`, made of strings, numbers and containers, so it loads under `weights_only`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from fairseq.data import Dictionary

from fairseq_coref.augment import PreparedFolder, Resolving, tokenizer_from_state
from fairseq_coref.augment.subwords.masking import Masker
from fairseq_coref.augment.subwords.spelling import Speller
from fairseq_coref.errors import check_version
from fairseq_coref.translation.description import ModelDescription
from fairseq_coref.translation.options import InputOptions
from fairseq_coref.translation.vocabulary import Vocabulary, vocabulary_of

FORMAT_VERSION = 2  # 1 had neither `pretrained` nor `resolving`
_KEY = "coref_translation"


@dataclass(frozen=True)
class TranslatorSpec:
    """Models get it in place of fairseq's task. Like a task, it has the two dictionaries that stock models ask for."""

    languages: tuple[str, str]
    vocabulary: Vocabulary
    inputs: InputOptions = field(default_factory=InputOptions)
    base_config: dict[str, Any] | None = None  # a CADec's base, whose weights are among the model's
    pretrained: ModelDescription | None = None  # of the model, or of its base
    resolving: Resolving = field(default_factory=Resolving)  # how the resolver made the training data's clusters
    resolver: str | None = None  # its name, never a path
    resolver_signature: str | None = None  # where it gave mention vectors

    def __post_init__(self) -> None:
        """The vocabulary and the inputs are made to suit each other."""
        left_pad_source = self.inputs.left_pad_source and self.vocabulary.may_pad_left
        object.__setattr__(self, "inputs", replace(self.inputs, left_pad_source=left_pad_source))
        object.__setattr__(self, "vocabulary", self.vocabulary.with_markers(self.inputs.annotation is not None))

    @classmethod
    def of_folder(cls, folder: PreparedFolder) -> TranslatorSpec:
        return cls(
            (folder.source_lang, folder.target_lang),
            vocabulary_of(folder.source_tokenizer, folder.target_tokenizer),
            resolving=folder.resolving,
            resolver=folder.resolver,
            resolver_signature=folder.resolver_signature("train"),
        )

    def resting_on(self, pretrained: ModelDescription) -> TranslatorSpec:
        """With the model's limit on positions, less those that its prefix and language tags take."""
        inputs, (source, target) = self.inputs, self.vocabulary.pretrained_tokenizers
        if positions := pretrained.max_positions:
            inputs = inputs.limited(positions - len(source.before) - len(source.after), positions - len(target.before))
        return replace(self, pretrained=pretrained, inputs=inputs)

    @property
    def source_dictionary(self) -> Dictionary:
        return self.vocabulary.source_dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self.vocabulary.target_dictionary

    @property
    def max_positions(self) -> tuple[int, int]:
        return self.inputs.max_source_positions, self.inputs.max_target_positions

    @cached_property
    def masker(self) -> Masker:
        return Masker(self.vocabulary.source_tokenizer, self.vocabulary.target_tokenizer, self.languages[0])

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.vocabulary.target_tokenizer, self.languages[1])

    def to_state(self, rename: Callable[[str], str] = str) -> dict[str, Any]:
        """`rename` gives what is kept of the name or path of a pretrained model."""

        def renamed(part: dict[str, Any]) -> dict[str, Any]:
            return part | {"name": rename(part["name"])} if "name" in part else part

        tokenizers = self.vocabulary.source_tokenizer, self.vocabulary.target_tokenizer
        content = {
            "version": FORMAT_VERSION,
            "languages": list(self.languages),
            "subwords": [renamed(each.state()) for each in tokenizers],
            "inputs": asdict(self.inputs),
            "base_config": self.base_config,
            "pretrained": self.pretrained and renamed(asdict(self.pretrained)),
            "resolving": self.resolving.to_dict(),
            "resolver": self.resolver,
            "resolver_signature": self.resolver_signature,
        }
        return {_KEY: content}

    @classmethod
    def from_state(cls, task_state: Mapping[str, Any], origin: str = "the checkpoint") -> TranslatorSpec | None:
        """None for a checkpoint of another task."""
        content = task_state.get(_KEY)
        if content is None:
            return None
        check_version(origin, content["version"], FORMAT_VERSION)
        return cls(
            tuple(content["languages"]),
            vocabulary_of(*map(tokenizer_from_state, content["subwords"])),
            InputOptions.from_dict(content["inputs"]),
            content["base_config"],
            ModelDescription(**content["pretrained"]) if content.get("pretrained") else None,
            Resolving.from_dict(content.get("resolving", {})),
            content.get("resolver"),
            content.get("resolver_signature"),
        )
