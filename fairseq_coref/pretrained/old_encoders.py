"""What the files of an old encoder leave unsaid, and transformers would refuse or guess wrongly."""

import unicodedata
from collections.abc import Callable
from typing import Any

import transformers
from transformers.models.auto.configuration_auto import CONFIG_MAPPING_NAMES
from transformers.models.auto.tokenization_auto import get_tokenizer_config

_BERT_ENTRIES = {"hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size", "type_vocab_size"}
_TELLING_SHARE = 0.01  # of a vocabulary; an uncased one may have a few stray capitals


def load_config(name: str) -> Any:
    try:
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    except ValueError:
        entries, _ = transformers.PreTrainedConfig.get_config_dict(name)
        if "model_type" in entries or "auto_map" in entries or not (model_type := _model_type(entries)):
            raise
        return transformers.AutoConfig.for_model(model_type, **entries)


def load_tokenizer(name: str, config: Any) -> Any:
    """BERT's tokenizer drops case and accents unless a file says otherwise. A vocabulary that has them says so too."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, config=config, trust_remote_code=False)
    if not getattr(tokenizer, "do_lower_case", False):
        return tokenizer
    subwords = tokenizer.get_vocab().keys() - tokenizer.get_added_vocab().keys()

    def has_many(kind: Callable[[str], bool]) -> bool:
        return sum(map(kind, subwords)) > _TELLING_SHARE * len(subwords)

    told = {"do_lower_case": has_many(_has_capital), "strip_accents": has_many(_has_accent)}
    if not any(told.values()):
        return tokenizer
    stated = get_tokenizer_config(name)
    kept = {option: False for option, is_told in told.items() if is_told and option not in stated}
    return transformers.AutoTokenizer.from_pretrained(name, config=config, trust_remote_code=False, **kept)


def _model_type(entries: dict[str, Any]) -> str | None:
    """That of the class that was saved, or else of the original BERT. A wrong one would find its weights missing."""
    families = {config.removesuffix("Config"): model_type for model_type, config in CONFIG_MAPPING_NAMES.items()}
    for saved in entries.get("architectures") or ():
        if fitting := [family for family in families if saved.startswith(family)]:
            return families[max(fitting, key=len)]
    return "bert" if entries.keys() >= _BERT_ENTRIES and "embedding_size" not in entries else None


def _has_capital(subword: str) -> bool:
    return subword != subword.lower() and not subword.startswith(("[", "<"))


def _has_accent(subword: str) -> bool:
    return not subword.isascii() and any(unicodedata.category(c) == "Mn" for c in unicodedata.normalize("NFD", subword))
