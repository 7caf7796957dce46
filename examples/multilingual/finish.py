"""Makes the package's folder of a trained checkpoint.  usage: finish.py CHECKPOINT CORPORA FOLDER"""

import json
import sys
from pathlib import Path

from fairseq_coref import export

LANGUAGES = ["en", "de", "es", "fr", "ru"]
RESOLVING = {"link_bias": 0.5, "max_antecedents": 50, "nearest_antecedents": 16}  # chosen on the development sets
CALIBRATION = ["en_calibration.conllu", "es_dev.conllu", "fr_dev.conll", "ru_dev.conllu"]  # the openly licensed ones


def main(checkpoint: Path, corpora: Path, folder: Path) -> None:
    export(checkpoint, folder, trained_only=True, languages=LANGUAGES, license="cc-by-sa-4.0", overwrite=True)
    config = json.loads((folder / "config.json").read_bytes())
    config["resolver"]["config"] |= RESOLVING
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    export(folder, folder, trained_only=True, calibrate_on=[corpora / name for name in CALIBRATION], overwrite=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
