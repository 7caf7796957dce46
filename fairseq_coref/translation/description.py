"""Fetching a Hugging Face encoder-decoder, and building it again from what a checkpoint keeps of it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from fairseq_coref.errors import InputError
from fairseq_coref.pretrained.loading import config_from_json, config_to_json, load_model

WEIGHTS_PREFIX = "transformer."  # of its weights, among those of our model
ARCH = "pretrained_seq2seq"


@dataclass(frozen=True)
class ModelDescription:
    """All of a model but its weights and its tokenizer, as plain data."""

    name: str  # as it was given; never used to load
    config_json: str
    generation_json: str
    ties: list[list[str]]  # the names of each weight that has several; a config does not always tell

    @classmethod
    def of(cls, transformer: Any, name: str) -> "ModelDescription":
        names = defaultdict(list)
        for each, weight in transformer.named_parameters(remove_duplicate=False):
            names[weight].append(each)
        ties = [group for group in names.values() if len(group) > 1]
        return cls(name, config_to_json(transformer.config), transformer.generation_config.to_json_string(), ties)

    @property
    def config(self) -> Any:
        return config_from_json(self.config_json)

    @property
    def generation_config(self) -> Any:
        from transformers import GenerationConfig

        return GenerationConfig.from_dict(json.loads(self.generation_json))

    @property
    def max_positions(self) -> int | None:
        """Relative positions set no limit."""
        return getattr(self.config, "max_position_embeddings", None)

    def build(self, dropout: float | None = None) -> Any:
        """The model without its weights. `dropout` replaces every such probability."""
        import transformers
        from transformers.initialization import no_init_weights

        config = config_from_json(
            self.config_json, lambda name, value: float(dropout) if dropout is not None and "dropout" in name else value
        )
        with no_init_weights():
            transformer = transformers.AutoModelForSeq2SeqLM.from_config(config, trust_remote_code=False)
        transformer.generation_config = self.generation_config
        for first, *others in self.ties:
            for name in others:
                owner, _, attribute = name.rpartition(".")
                setattr(transformer.get_submodule(owner), attribute, transformer.get_parameter(first))
        return transformer


def fetch_transformer(name: str) -> Any:
    """The model of a hub name or a folder, in fp32."""
    import transformers

    transformer, missing = load_model(transformers.AutoModelForSeq2SeqLM, name)
    if missing:
        raise InputError(f"{name}: {len(missing)} weights are missing, first {min(missing)}")
    return transformer
