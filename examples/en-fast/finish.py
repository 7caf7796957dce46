"""Makes the package's folder of a trained checkpoint.  usage: finish.py CHECKPOINT CALIBRATION_CORPUS FOLDER"""

import runpy
import sys
from pathlib import Path

# Chosen on the development sets. Segments half as long as in training cost 0.5 F1, and save 5% of the time.
RESOLVING = {"link_bias": 0.5, "max_antecedents": 32, "least_mention_score": -3.0, "segment_pieces": 128}

if __name__ == "__main__":
    runpy.run_path(str(Path(__file__).parents[1] / "en" / "finish.py"))["finish"](*map(Path, sys.argv[1:]), RESOLVING)
