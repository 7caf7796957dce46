"""A Hugging Face config as the JSON text that our checkpoints keep, and back."""

import json
import re
from collections.abc import Callable
from typing import Any

Change = Callable[[str, Any], Any]  # from an entry's name and value to the value that it gets

# Entries that would make transformers fetch or run code, or that only say where the files once were.
# Names must match whole: `conv_kernel_size` and `quantization_dim` shape a network.
_UNKEPT_ENTRY = re.compile(
    r"_?(attn|experts)_implementation\w*|auto_map|use_kernels|kernels_mode|(kernel|quantization)_config"
    r"|_?name_or_path|(torch_|_pre_quantization_)?dtype"
)


def config_to_json(config: Any) -> str:
    return json.dumps(kept_entries(json.loads(config.to_json_string(use_diff=False))))


def config_from_json(text: str, change_number: Change | None = None) -> Any:
    """No layer is ever dropped: it would pass for unused, and several workers would wait for its gradient."""
    from transformers import AutoConfig

    def change(name: str, value: Any) -> Any:
        return 0.0 if "layerdrop" in name else change_number(name, value) if change_number else value

    entries = kept_entries(json.loads(text), change)
    config = AutoConfig.for_model(**entries)
    for name, value in entries.items():  # T5 derives a switch from another one, which it then overwrites
        if isinstance(value, bool) and getattr(config, name, value) != value:
            setattr(config, name, value)
    return config


def kept_entries(entries: dict[str, Any], change_number: Change = lambda _, value: value) -> dict[str, Any]:
    def kept(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return kept_entries(value, change_number)
        return change_number(name, value) if type(value) in (int, float) else value

    return {name: kept(name, value) for name, value in entries.items() if not _UNKEPT_ENTRY.fullmatch(name)}
