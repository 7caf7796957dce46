"""Loading a model through transformers, and its config as the JSON text that our checkpoints keep."""

import errno
import json
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairseq_coref.errors import InputError

Change = Callable[[str, Any], Any]  # from an entry's name and value to the value that it gets

# Entries that would make transformers fetch or run code, or that only say where the files once were.
# Names must match whole: `conv_kernel_size` and `quantization_dim` shape a network.
_UNKEPT_ENTRY = re.compile(
    r"_?(attn|experts)_implementation\w*|auto_map|use_kernels|kernels_mode|(kernel|quantization)_config"
    r"|_?name_or_path|(torch_|_pre_quantization_)?dtype"
)


@contextmanager
def loading(name: str, role: str = "") -> Iterator[None]:
    """Silence transformers' reports on unused weights, and turn its many kinds of failure into one line."""
    try:
        with quietly(keep_bars=sys.stderr.isatty() and not Path(name).is_dir()):  # a download keeps its bar
            yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(f"{role}{name}: cannot be downloaded: {error.strerror}") from error
        what = (
            "cannot load this folder"
            if Path(name).is_dir()
            else "no such file or folder, and no such model within reach"
        )
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{role}{name}: {what} ({reason})") from error


def load_model(auto_class: Any, name: str, role: str = "", **options: Any) -> tuple[Any, Collection[str]]:
    """In fp32, with the names of the weights that its files lack. No code or kernel is fetched from the hub."""
    with loading(name, role):
        model, report = auto_class.from_pretrained(
            name, dtype="float32", trust_remote_code=False, use_kernels=False, output_loading_info=True, **options
        )
    return model, report["missing_keys"]


@contextmanager
def quietly(keep_bars: bool = False) -> Iterator[None]:
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not keep_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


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
