"""Tokenizers, which cut text into subwords, and ways to keep the characters for which they have none."""

from collections.abc import Mapping

from fairseq_coref.augment.subwords.huggingface import HuggingFaceTokenizer
from fairseq_coref.augment.subwords.models import KINDS, Tokenizer
from fairseq_coref.errors import InputError


def tokenizer_from_state(state: Mapping[str, str]) -> Tokenizer:
    kinds: dict[str, type[Tokenizer]] = {**KINDS, HuggingFaceTokenizer.kind: HuggingFaceTokenizer}
    arguments = dict(state)
    kind = arguments.pop("kind")
    if kind not in kinds:
        raise InputError(f"subwords of the kind {kind!r} are unknown to this release; upgrade fairseq-coref")
    return kinds[kind](**arguments)
