"""Makes the package's folder of a trained checkpoint.  usage: finish.py CHECKPOINT CALIBRATION_CORPUS... FOLDER"""

import json
import sys
from pathlib import Path

from fairseq_coref import export

# Chosen on the development sets. F1 is flat from a link bias of -0.5 to 0.5, and pronouns are surest at the low end.
RESOLVING = {"link_bias": -0.5, "max_antecedents": 64, "nearest_antecedents": 16}


def finish(
    checkpoint: Path,
    held_out: Path | list[Path],
    folder: Path,
    resolving: dict[str, float],
    languages: str | list[str] = "en",
) -> None:
    export(checkpoint, folder, trained_only=True, languages=languages, license="cc-by-sa-4.0", overwrite=True)
    config = json.loads((folder / "config.json").read_bytes())
    config["resolver"]["config"] |= {"sure_mention_score": 0.0, **resolving}
    config["resolver"]["regroups"] = languages == "en"  # by English names and titles
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    export(folder, folder, trained_only=True, calibrate_on=held_out, overwrite=True)


if __name__ == "__main__":
    checkpoint, *corpora, folder = map(Path, sys.argv[1:])
    finish(checkpoint, corpora, folder, RESOLVING)
