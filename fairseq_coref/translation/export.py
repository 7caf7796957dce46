"""From a checkpoint back to a Hugging Face folder."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from fairseq_coref.augment.annotation import MARKER_NAMES
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.languages import language_code
from fairseq_coref.output import atomic_folder
from fairseq_coref.pretrained.loading import quietly
from fairseq_coref.pretrained.names import public_name
from fairseq_coref.translation import folders
from fairseq_coref.translation.description import ARCH, WEIGHTS_PREFIX
from fairseq_coref.translation.loading import load_ensemble
from fairseq_coref.translation.models.huggingface.model import PretrainedSeq2Seq
from fairseq_coref.translation.spec import TranslatorSpec

log = logging.getLogger(__name__)


def export_translator(path: AnyPath, folder: AnyPath) -> None:
    """Write a model that rests on a `pretrained_seq2seq` into a new or empty folder, for transformers and for us.

    Adapters are merged into the weights, and annotation markers become tokens.
    """
    checkpoint = folders.read_model(path)
    if checkpoint.spec is None or checkpoint.spec.pretrained is None:
        raise InputError(
            f"{checkpoint.path}: is a {checkpoint.arch}, which transformers cannot run; "
            f"only translators that rest on --arch {ARCH} are exported"
        )
    with atomic_folder(folder) as scratch, quietly(), torch.no_grad():
        spec, (model,) = load_ensemble([checkpoint])
        place, core = next(each for each in model.named_modules() if isinstance(each[1], PretrainedSeq2Seq))
        core.merge_adapters()
        prefix = f"{place}.{WEIGHTS_PREFIX}" if place else WEIGHTS_PREFIX
        ours = {name: weight for name, weight in model.state_dict().items() if not name.startswith(prefix)}

        transformer = checkpoint.spec.pretrained.build()  # with its own dropout rates
        transformer.load_state_dict(core.transformer.state_dict())
        spec.vocabulary.pretrained_tokenizers[0].save(scratch)
        if spec.inputs.annotation is not None:
            ours[folders.DISPLACED] = _add_markers(transformer, core, scratch)
        start, *tags = core.network.lead
        transformer.generation_config.update(decoder_start_token_id=start, forced_bos_token_id=next(iter(tags), None))
        transformer.save_pretrained(scratch)

        save_file(ours, scratch / folders.WEIGHTS)
        _write_settings(scratch / folders.SETTINGS, spec, checkpoint.model_config, prefix)
        (scratch / "README.md").write_text(_card(spec), encoding="utf-8")
        for path in scratch.glob("*.safetensors"):  # safetensors lets only the owner read them
            path.chmod((scratch / folders.SETTINGS).stat().st_mode)
    if unread := _unread_parts(spec):
        log.warning("transformers alone will not use %s; Translator.load does", ", ".join(unread))


def _add_markers(transformer: Any, model: PretrainedSeq2Seq, folder: Path) -> Tensor:
    """Give the tokenizer and the embedding the markers of `fairseq-coref annotate`. Returns the rows they displace."""
    from transformers import AddedToken, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    tokenizer.add_tokens([AddedToken(name, lstrip=True, normalized=False) for name in MARKER_NAMES])
    tokenizer.save_pretrained(folder)
    ids, rows = tokenizer.convert_tokens_to_ids(list(MARKER_NAMES)), model.network.source_embedding.weight
    folders.resize_embedding(transformer, max(len(rows), max(ids) + 1))
    transformer.get_input_embeddings().weight[ids] = model.encoder.additions.marker_rows(rows)
    if len(transformer.get_output_embeddings().weight) > max(ids):
        transformer.generation_config.suppress_tokens = [*(transformer.generation_config.suppress_tokens or ()), *ids]
    return rows[min(ids) :].clone()


def _write_settings(path: Path, spec: TranslatorSpec, model_config: dict[str, Any], prefix: str) -> None:
    merged = {"_name": ARCH}
    if spec.base_config is not None:
        spec, model_config = replace(spec, base_config=merged), {**model_config, "base_checkpoint": None}
    settings: dict[str, Any] = {
        "version": folders.FORMAT_VERSION,
        "prefix": prefix,
        "model_config": model_config if spec.base_config else merged,
        "task_state": spec.to_state(rename=public_name),
    }
    path.write_text(json.dumps(settings, indent=1), encoding="utf-8")


def _card(spec: TranslatorSpec) -> str:
    source, unread = spec.vocabulary.pretrained_tokenizers[0], _unread_parts(spec)
    codes = dict.fromkeys(filter(None, map(language_code, spec.languages)))  # the hub takes no region or script
    facts = {"library_name": "transformers", "pipeline_tag": "translation", "language": list(codes)}
    resolver = ', resolver="RESOLVER"' * spec.inputs.needs_clusters
    notes = [
        f"put `{prefix}` before each source." if (prefix := source.decode(source.before)) else "",
        "mark antecedents with `fairseq-coref annotate`." if spec.inputs.annotation else "",
        f"the model runs without {', '.join(unread)}." if unread else "",
    ]
    return "\n".join(
        [
            *("---", *(f"{name}: {json.dumps(value)}" for name, value in facts.items()), "---", ""),
            *(f"# A translator from {' to '.join(spec.languages)}", "", "```python"),
            "from fairseq_coref import Translator\n",
            *(f'print(Translator.load("THIS_MODEL"{resolver})("Your text."))', "```", ""),
            *(f"With transformers alone, {note}\n" for note in notes if note),
        ]
    )


def _unread_parts(spec: TranslatorSpec) -> list[str]:
    inputs = spec.inputs
    parts = {
        "the second pass": inputs.second_pass,
        "the cluster labels": inputs.has_labels,
        "the mention vectors": inputs.vector_dim,
        "the mark on concatenated context": inputs.concatenate != "none",
    }
    return [name for name, is_there in parts.items() if is_there]
