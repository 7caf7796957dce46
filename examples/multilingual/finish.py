"""Makes the package's folder of a trained checkpoint.  usage: finish.py CHECKPOINT CORPORA FOLDER"""

import runpy
import sys
from pathlib import Path

LANGUAGES = "en de es fr ru ca el it nl pl pt ro sv tr".split()
# Chosen on the development sets. The dropout is for fine-tuning, which starts from these settings.
RESOLVING = {"link_bias": 0.0, "max_antecedents": 50, "nearest_antecedents": 16}
RESOLVING |= {"encoder_dropout": 0.05, "encoder_attention_dropout": 0.0}
CALIBRATION = ["en_calibration.conllu", "es_dev.conllu", "fr_dev.conll", "ru_dev.conllu"]  # the openly licensed ones

if __name__ == "__main__":
    checkpoint, corpora, folder = map(Path, sys.argv[1:])
    finish = runpy.run_path(str(Path(__file__).parents[1] / "en" / "finish.py"))["finish"]
    finish(checkpoint, [corpora / name for name in CALIBRATION], folder, RESOLVING, LANGUAGES)
