"""Text that describes a stored file well enough to rebuild it, with no help from the code that wrote it.

A description keeps every name, setting and shape. It keeps no weights: `_weights` makes them from their place in the
file. Never change that rule or the notation, as the recorded outputs depend on them.
"""

import base64
import hashlib
import math
import re
from argparse import Namespace
from collections import OrderedDict

import numpy as np
import safetensors
import safetensors.torch
import torch

from tests.launch import USER_DIR, run

HERE = "<HERE>"  # the folder in which the files lie


def describe(path, here):
    if path.is_dir():
        return {"folder": {each.name: describe(each, here) for each in sorted(path.iterdir())}}
    if path.suffix == ".pt":
        return {"torch": _describe_value(torch.load(path, weights_only=False), "", {})}
    if path.suffix == ".safetensors":
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata()
        return {"safetensors": _describe_value(safetensors.torch.load_file(path), "", {}), "metadata": metadata}
    if path.suffix in (".bin", ".idx", ".model", ".spm"):
        return {"base64": base64.b64encode(path.read_bytes()).decode()}
    return {"text": path.read_bytes().decode().replace(str(here), HERE)}


def rebuild(description, path, here):
    match description:
        case {"folder": entries}:
            path.mkdir(exist_ok=True)
            for name, entry in entries.items():
                rebuild(entry, path / name, here)
        case {"torch": content}:
            torch.save(_rebuild_value(content), path)
        case {"safetensors": content, "metadata": metadata}:
            safetensors.torch.save_file(_rebuild_value(content), path, metadata)
        case {"base64": content}:
            path.write_bytes(base64.b64decode(content))
        case {"text": content}:
            path.write_bytes(content.replace(HERE, str(here)).encode())


def output_of(check, here):
    """The parts of a command's output that the check keeps."""
    words = check["command"].split()
    plugin = [] if words[0] == "fairseq-coref" else ["--user-dir", USER_DIR]
    return re.findall(check["keep"], run(*words, *plugin, cwd=here).stdout, re.MULTILINE)


def _describe_value(value, place, places):
    """`places` remembers where each tensor was first met, so that tied weights stay equal."""
    if isinstance(value, torch.Tensor):
        dtype = str(value.dtype).removeprefix("torch.")
        if not value.is_floating_point() or place.endswith(("/step", "version")):
            return {"$values": [dtype, value.tolist()]}
        return {"$weights": [dtype, list(value.shape), places.setdefault(value.data_ptr(), place)]}
    if isinstance(value, Namespace):
        return {"$namespace": _describe_value(vars(value), place, places)}
    if isinstance(value, dict):
        items = {key: _describe_value(each, f"{place}/{key}", places) for key, each in value.items()}
        if isinstance(value, OrderedDict):
            return {"$ordered": items}
        return items if all(isinstance(key, str) for key in items) else {"$items": list(map(list, items.items()))}
    if isinstance(value, list | tuple):
        items = [_describe_value(each, f"{place}/{number}", places) for number, each in enumerate(value)]
        return items if isinstance(value, list) else {"$tuple": items}
    assert value is None or type(value) in (bool, int, float, str), f"{place} is a {type(value)}"
    return value.replace(str(USER_DIR), USER_DIR.name) if isinstance(value, str) else value


def _rebuild_value(value):
    match value:
        case {"$values": [dtype, values]}:
            return torch.tensor(values, dtype=getattr(torch, dtype))
        case {"$weights": [dtype, shape, place]}:
            return _weights(shape, place).to(getattr(torch, dtype))
        case {"$namespace": items}:
            return Namespace(**_rebuild_value(items))
        case {"$ordered": items}:
            return OrderedDict(_rebuild_value(items))
        case {"$items": items}:
            return dict(_rebuild_value(items))
        case {"$tuple": items}:
            return tuple(_rebuild_value(items))
        case dict():
            return {key: _rebuild_value(each) for key, each in value.items()}
        case list():
            return [_rebuild_value(each) for each in value]
    return value


def _weights(shape, place):
    """Even over -1 to 1, from a hash and so the same under any library. Adam's squares are positive."""
    digest = hashlib.shake_128(place.encode()).digest(2 * math.prod(shape))
    weights = torch.from_numpy(np.frombuffer(digest, "<i2") / 2**15).reshape(shape)
    return weights.abs() if place.endswith("exp_avg_sq") else weights
