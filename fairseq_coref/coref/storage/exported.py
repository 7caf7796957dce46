"""The format of an exported resolver: a folder in the layout of the Hugging Face hub. Nothing in it is code.

`config.json` holds a `ModelSpec`'s state, but for its two large parts, which have files of their own. A folder of
trained parts alone names a `base` encoder, which has the tokenizer and the other weights.
"""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import save_file
from torch import Tensor

from fairseq_coref.documents.json_values import read_json
from fairseq_coref.documents.lines import read_blocks
from fairseq_coref.errors import check_version
from fairseq_coref.pretrained.weights import read_safetensors

FOLDER_VERSION = 2
LIBRARY = "fairseq_coref"
CONFIG, WEIGHTS, TOKENIZER, LEXICON = "config.json", "model.safetensors", "tokenizer.json", "lexicon.json"

State = dict[str, Any]


def is_exported(folder: Path) -> bool:
    config = read_json(folder / CONFIG) if (folder / CONFIG).is_file() else {}
    return config.get("library_name") == LIBRARY and "resolver" in config


def write_folder(folder: Path, state: State, weights: dict[str, Tensor], facts: State, base: State | None) -> None:
    """`state` is that of a `ModelSpec`, `facts` are for the model card, and `base` is the state of a `BaseEncoder`."""
    state = dict(state)
    if encoder := state.get("encoder"):
        if base is None:
            (folder / TOKENIZER).write_text(encoder["tokenizer_json"], encoding="utf-8")
            _write_json(folder / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"})
        kept = {name: value for name, value in encoder.items() if not name.endswith("_json")}
        state["encoder"] = kept | {"config": json.loads(encoder["config_json"])}
    if state.get("lexicon"):
        _write_json(folder / LEXICON, state["lexicon"])
        state["lexicon"] = LEXICON
    config = {"library_name": LIBRARY, "format_version": FOLDER_VERSION, "resolver": state, "card": facts}
    _write_json(folder / CONFIG, config | ({"base": base} if base else {}))
    # Copies, since safetensors refuses tied weights, such as T5's embeddings.
    weights = {name: weight.contiguous().clone() for name, weight in weights.items()}
    save_file(weights, folder / WEIGHTS, metadata={"format": "pt"})
    (folder / WEIGHTS).chmod((folder / CONFIG).stat().st_mode)  # safetensors lets only the owner read it


def read_folder(folder: Path) -> tuple[State, dict[str, Tensor], State, State | None]:
    """What `write_folder` was given. Raises KeyError, TypeError or the like for a missing or faulty entry."""
    config = read_json(folder / CONFIG)
    check_version(folder, config["format_version"], FOLDER_VERSION)
    state = dict(config["resolver"])
    if state["encoder"]:
        encoder = dict(state["encoder"])
        encoder["config_json"] = json.dumps(encoder.pop("config"))
        encoder["tokenizer_json"] = "" if config.get("base") else "".join(read_blocks(folder / TOKENIZER))
        state["encoder"] = encoder
    if state.get("lexicon"):
        state["lexicon"] = read_json(folder / LEXICON)
    return state, read_safetensors(folder / WEIGHTS), dict(config.get("card", {})), config.get("base")


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
