"""Hugging Face folders and hub names, read as if they were checkpoints.

A folder that we exported also has `translator.json` and `translator.safetensors`, with all that transformers has no
place for.
"""

import json
import os
from pathlib import Path
from typing import Any

import torch

from fairseq_coref.augment.subwords.huggingface import HuggingFaceTokenizer, own_languages, pretrained_tokenizers
from fairseq_coref.documents.lines import read_blocks
from fairseq_coref.errors import AnyPath, InputError, check_version
from fairseq_coref.pretrained.loading import loading
from fairseq_coref.pretrained.names import find_model
from fairseq_coref.pretrained.weights import read_safetensors
from fairseq_coref.translation.checkpoints import Checkpoint
from fairseq_coref.translation.description import ARCH, WEIGHTS_PREFIX, ModelDescription, fetch_transformer
from fairseq_coref.translation.spec import TranslatorSpec
from fairseq_coref.translation.vocabulary import vocabulary_of

FORMAT_VERSION = 1
SETTINGS, WEIGHTS = "translator.json", "translator.safetensors"
DISPLACED = "displaced_rows"  # among the weights: the end of the embedding, as it was before markers were put there


def read_model(model: AnyPath, use: TranslatorSpec | tuple[str, str] | None = None) -> Checkpoint:
    """A checkpoint file, an exported folder, or a Hugging Face model, for which `use` is as in `read_untouched`."""
    try:
        path = find_model(model)
    except FileNotFoundError:
        raise InputError(f"{model}: no such file") from None
    if (path / SETTINGS).is_file():
        return _exported(os.fspath(model), path)
    return read_untouched(os.fspath(model), use) if (path / "config.json").is_file() else Checkpoint.read(path)


def read_untouched(name: str, use: TranslatorSpec | tuple[str, str] | None) -> Checkpoint:
    """What transformers would load. It has no settings: `use` gives the data that it has to suit, or its languages."""
    transformer = fetch_transformer(name)
    if isinstance(use, TranslatorSpec):
        languages, vocabulary = use.languages, use.vocabulary
        _require_tokenizer(name, transformer, *vocabulary.pretrained_tokenizers)
    else:
        languages = (use[0], use[1]) if use else own_languages(name)
        vocabulary = vocabulary_of(*pretrained_tokenizers(name, *languages))
    spec = TranslatorSpec(languages, vocabulary).resting_on(ModelDescription.of(transformer, name))
    return Checkpoint(name, {"_name": ARCH}, transformer.state_dict(prefix=WEIGHTS_PREFIX), spec, is_untouched=True)


def _exported(name: str, folder: Path) -> Checkpoint:
    try:
        settings = json.loads("".join(read_blocks(folder / SETTINGS)))
        check_version(name, settings["version"], FORMAT_VERSION)
        spec, model_config = TranslatorSpec.from_state(settings["task_state"], name), settings["model_config"]
        weights, prefix = read_safetensors(folder / WEIGHTS), settings["prefix"]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{name}: its {SETTINGS} is damaged; export the model again") from error
    transformer = fetch_transformer(str(folder))
    if spec is not None and DISPLACED in weights:
        rows, displaced = len(spec.vocabulary.source_tokenizer), weights.pop(DISPLACED)
        resize_embedding(transformer, rows)
        with torch.no_grad():
            transformer.get_input_embeddings().weight[rows - len(displaced) :] = displaced
    return Checkpoint(name, model_config, {**weights, **transformer.state_dict(prefix=prefix)}, spec)


def resize_embedding(transformer: Any, rows: int) -> None:
    if transformer.get_input_embeddings().num_embeddings != rows:  # resizing also ties weights that a config calls tied
        transformer.resize_token_embeddings(rows, mean_resizing=False)


def _require_tokenizer(name: str, transformer: Any, source: HuggingFaceTokenizer, target: HuggingFaceTokenizer) -> None:
    from transformers import AutoTokenizer

    parts = transformer.get_encoder().get_input_embeddings(), transformer.get_output_embeddings()
    fits = [len(part.weight) for part in parts] == [len(source), len(target)]
    if fits and name != source.name:
        with loading(name):
            subwords = AutoTokenizer.from_pretrained(name, trust_remote_code=False).get_vocab()
        fits = all(subwords.get(symbol, number) == number for number, symbol in enumerate(source.symbols))
    if not fits:
        raise InputError(f"{name} has another tokenizer than the data; prepare the data with --pretrained-model {name}")
