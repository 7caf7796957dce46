"""Exports a weighted mean of models that descend from one.  usage: blend.py FOLDER MODEL WEIGHT MODEL WEIGHT...

The mean is less noisy than each, and forgets less of what only the earlier ones were taught. The last gives the config.
"""

import sys
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

from fairseq_coref import export
from fairseq_coref.coref.storage.exported import WEIGHTS


def trained_parts(model: str, folder: Path) -> dict[str, Tensor]:
    export(model, folder, trained_only=True, overwrite=True)
    return load_file(folder / WEIGHTS)


def main(folder: Path, weights: dict[str, float]) -> None:
    models = [(trained_parts(model, folder), weight / sum(weights.values())) for model, weight in weights.items()]
    mean = {
        name: sum(share * parts[name].float() for parts, share in models).to(last.dtype)
        for name, last in models[-1][0].items()
    }
    save_file(mean, folder / WEIGHTS, {"format": "pt"})


if __name__ == "__main__":
    main(Path(sys.argv[1]), dict(zip(sys.argv[2::2], map(float, sys.argv[3::2]), strict=True)))
