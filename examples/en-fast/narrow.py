"""Exports a model with half its feed-forward units switched off.  usage: narrow.py MODEL TEXTS FOLDER

A unit whose weights are all zero gets no gradient, so it stays off in training, and a CPU skips it when it resolves.
The choice is that of the Optimal Brain Surgeon (Hassibi and Stork 1993), on what the units do in a sample of TEXTS.
"""

import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from fairseq_coref import export, read
from fairseq_coref.coref.batch import collate
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.storage.exported import WEIGHTS

KEPT_SHARE, SAMPLE_DOCUMENTS, DAMPING = 0.5, 250, 0.01


@torch.no_grad()
def moments_of_units(model: Path, texts: Path) -> list[Tensor]:
    """For each layer, the mean products of its units' values and a last, constant 1."""
    network, featurizer = Checkpoint.read(model).restore()
    documents, sums = list(read(texts)), {}

    def add(layer: torch.nn.Module, inputs: tuple[Tensor]) -> None:
        rows = torch.nn.functional.pad(inputs[0].flatten(0, -2), (0, 1), value=1.0)
        sums[layer] = sums.get(layer, 0) + (rows.T @ rows).double()

    for layer in network.encoder.transformer.encoder.layer:
        layer.output.dense.register_forward_pre_hook(add)
    for document in documents[:: 1 + len(documents) // SAMPLE_DOCUMENTS]:
        network.encoder.eval()(collate([featurizer(document)], featurizer))
    return [each / each[-1, -1] for each in sums.values()]


def without_least_useful(outputs: Tensor, moments: Tensor) -> tuple[Tensor, Tensor]:
    """`outputs` (dim, units + 1) ends with the bias. The other columns make up for each one that goes."""
    units, outputs = len(moments) - 1, outputs.double()
    inverse = torch.linalg.inv(moments + DAMPING * moments.diagonal().mean() * torch.eye(units + 1))
    is_off = torch.zeros(units, dtype=torch.bool)
    for _ in range(round(units * (1 - KEPT_SHARE))):
        harms = (outputs.square().sum(0) / inverse.diagonal())[:-1]
        unit = harms.masked_fill(is_off, torch.inf).argmin()
        shares = inverse[unit] / inverse[unit, unit]
        outputs.addr_(outputs[:, unit].clone(), shares, alpha=-1)
        inverse.addr_(inverse[:, unit].clone(), shares, alpha=-1)
        is_off[unit] = True
    return outputs.half(), is_off


def main(model: Path, texts: Path, folder: Path) -> None:
    export(model, folder, trained_only=True, overwrite=True)
    weights = load_file(folder / WEIGHTS)
    for number, moments in enumerate(moments_of_units(model, texts)):
        layer = f"encoder.transformer.encoder.layer.{number}"
        weight, bias = weights[f"{layer}.output.dense.weight"], weights[f"{layer}.output.dense.bias"]
        outputs, is_off = without_least_useful(torch.column_stack([weight, bias]), moments)
        weight[:], bias[:] = outputs[:, :-1].masked_fill(is_off, 0), outputs[:, -1]
        for name in ("weight", "bias"):
            weights[f"{layer}.intermediate.dense.{name}"][is_off] = 0
    save_file(weights, folder / WEIGHTS, {"format": "pt"})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
