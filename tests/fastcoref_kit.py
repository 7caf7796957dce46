"""A tiny folder in the layout that fastcoref saves, what fastcoref makes of it, and its head in plain equations."""

import json
import zlib

import numpy
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

from tests.encoders import save_encoder
from tests.launch import ROOT

DIM, WIDTH, SHARE, SEGMENT = 12, 4, 0.4, 16
SIDES = {"s": "start", "e": "end"}


def save_fastcoref(folder, family="bert", pickled=False):
    """Random weights, large enough for many links. If they change, coref/start_end/freeze_fastcoref.py must run."""
    save_encoder(folder, family, dropout=0.0)
    prefix = family.removeprefix("xlm-")
    weights = {f"{prefix}.{name}": weight for name, weight in load_file(folder / "model.safetensors").items()}
    weights = {name: _noise(name, each.shape, 0.3) + ("LayerNorm.weight" in name) for name, each in weights.items()}
    shapes = {f"mention_{side}_classifier": (1, DIM) for side in SIDES.values()}
    shapes |= {f"antecedent_{a}2{b}_classifier": (DIM, DIM) for a in SIDES for b in SIDES}
    shapes["mention_s2e_classifier"] = (DIM, DIM)
    for role in ("start_mention", "end_mention", "start_coref", "end_coref"):
        shapes |= {f"{role}_mlp.dense": (DIM, 16), f"{role}_mlp.layer_norm": (DIM,)}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = _noise(f"{name}.weight", shape, 0.6)
        weights[f"{name}.bias"] = _noise(f"{name}.bias", shape[:1], 0.1)
    (folder / "model.safetensors").unlink()
    if pickled:  # as transformers 4.11 saved biu-nlp/f-coref
        position_ids = {f"{prefix}.embeddings.position_ids": torch.arange(130)[None]}
        torch.save(weights | position_ids, folder / "pytorch_model.bin")
    else:
        save_file(weights, folder / "model.safetensors")
    head = {"max_span_length": WIDTH, "top_lambda": SHARE, "ffnn_size": DIM, "max_segment_len": SEGMENT}
    edit_config(folder, architectures=["FCorefModel"], coref_head=head | {"dropout_prob": 0.3})
    return folder


def _noise(name, shape, scale):
    """Seeded by the weight's name. Unlike torch's numbers, those of `RandomState` are the same in every release."""
    return torch.tensor(numpy.random.RandomState(zlib.crc32(name.encode())).normal(0, scale, shape)).float()


def frozen_output():
    """The `texts`, and by family the `clusters` and kept `spans` that the fastcoref package finds in each."""
    return json.loads((ROOT / "tests/coref/start_end/fastcoref.json").read_text(encoding="utf-8"))


def edit_config(folder, **entries):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | entries))


class Plain:
    """One span and one pair at a time. It shares nothing with the package."""

    def __init__(self, folder):
        self.weights = load_file(folder / "model.safetensors")
        self.epsilon = json.loads((folder / "config.json").read_text())["layer_norm_eps"]

    def scores(self, starts, ends, candidates, count):
        """The mention scores of the best `count` candidates, and the score of every link between them."""
        start, end = self._role("start_mention", starts), self._role("end_mention", ends)
        mentions = {
            (first, last): self._layer("mention_start_classifier", start[first])[0]
            + self._layer("mention_end_classifier", end[last])[0]
            + self._layer("mention_s2e_classifier", start[first]) @ end[last]
            for first, last in candidates
        }
        kept = sorted(sorted(mentions, key=lambda span: -mentions[span].item())[:count])
        vectors = {"s": self._role("start_coref", starts), "e": self._role("end_coref", ends)}

        def link(span, antecedent):
            return sum(
                self._layer(f"antecedent_{a}2{b}_classifier", vectors[a][own]) @ vectors[b][other]
                for a, own in zip("se", span, strict=True)
                for b, other in zip("se", antecedent, strict=True)
            )

        links = {(i, j): mentions[i] + mentions[j] + link(i, j) for i in kept for j in kept if j < i}
        return {span: mentions[span] for span in kept}, links

    def _layer(self, name, values):
        return self.weights[f"{name}.weight"] @ values + self.weights[f"{name}.bias"]

    def _role(self, role, states):
        hidden = functional.gelu(torch.stack([self._layer(f"{role}_mlp.dense", state) for state in states]))
        gain, bias = (self.weights[f"{role}_mlp.layer_norm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(hidden, (DIM,), gain, bias, self.epsilon)
