"""Trained models, made ready to translate and score."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fairseq_coref.errors import InputError
from fairseq_coref.translation.architectures import Architecture
from fairseq_coref.translation.checkpoints import Checkpoint
from fairseq_coref.translation.compatibility import ensemble_spec, spec_in_use
from fairseq_coref.translation.decoding import Decoding
from fairseq_coref.translation.models.building import rebuild_model
from fairseq_coref.translation.search import MakeGenerator, Searches, beam_generator
from fairseq_coref.translation.spec import TranslatorSpec


def load_ensemble(
    checkpoints: Iterable[Checkpoint], prepared: TranslatorSpec | None = None
) -> tuple[TranslatorSpec, list[Any]]:
    """`prepared` has the tokenizers for a stock checkpoint."""
    specs, models = [], []
    for checkpoint in checkpoints:
        if checkpoint.spec is None:
            _check_stock_translator(checkpoint, prepared)
        specs.append(spec_in_use(checkpoint.spec, prepared, {}))
        models.append(rebuild_model(checkpoint.model_config, specs[-1]))
        checkpoint.load_into(models[-1])
    if not models:
        raise InputError("name at least one checkpoint")
    return ensemble_spec(specs), models


def build_decoding(
    spec: TranslatorSpec,
    models: Sequence[Any],
    settings: Mapping[str, Any],
    max_subwords: int,
    architecture: Architecture,
    make_generator: MakeGenerator = beam_generator,
) -> Decoding:
    """`settings` go by the names of `fairseq-generate`'s flags."""
    vocabulary = spec.vocabulary
    banned = list(vocabulary.target_markers)
    if spec.inputs.concatenate == "both" and vocabulary.separator is not None:
        banned.append(vocabulary.separator)
    searches = Searches(vocabulary, banned, settings, make_generator)
    return architecture.decoding(models, searches, architecture.collater(spec.inputs, vocabulary), max_subwords)


def _check_stock_translator(checkpoint: Checkpoint, prepared: TranslatorSpec | None) -> None:
    if "decoder.embed_tokens.weight" not in checkpoint.weights:
        raise InputError(f"{checkpoint.path}: is no translation model, but {checkpoint.arch}")
    if prepared is None:
        raise InputError(f"{checkpoint.path}: a stock checkpoint has no subwords; name its prepared folder as --data")
    checkpoint.require_vocabulary_of(prepared)
