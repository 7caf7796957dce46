"""Writes fastcoref.json: what the fastcoref package makes of the tiny models of tests/fastcoref_kit.py.

fastcoref needs transformers 4, so the models are saved in our environment and run in its own. From the checkout:

    python -m venv peer && peer/bin/pip install torch fastcoref==2.1.6 'transformers<5'
    PYTHONPATH=. python tests/coref/start_end/freeze_fastcoref.py peer/bin/python
"""

import json
import random
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve()


def save_models(python):
    from tests.encoders import WORDS
    from tests.fastcoref_kit import save_fastcoref

    rng = random.Random(0)
    texts = [rng.choices([*WORDS, "Donau", "\u200b"], k=length) for length in (1, 3, 9, 14, 20, 24)]
    texts[3][2] = "Donaudampfer" * 3  # more subwords than our own models keep of a word
    with tempfile.TemporaryDirectory() as scratch:
        folders = [save_fastcoref(Path(scratch, family), family) for family in ("bert", "roberta", "xlm-roberta")]
        subprocess.run([python, HERE, "--run", json.dumps(texts), *folders], check=True)


def run_models(texts, folders):
    sys.path.append(str(HERE.parents[3] / "scripts"))
    from benchmarking.peer import FCoref, word_clusters

    frozen = {"versions": {name: version(name) for name in ("fastcoref", "transformers", "torch")}, "texts": texts}
    for folder in folders:
        model, outputs = FCoref(folder, device="cpu", nlp=None, enable_progress_bar=False), []
        model.model.register_forward_hook(lambda _, __, output, outputs=outputs: outputs.append(output))
        results = [model.predict(words, is_split_into_words=True) for words in texts]  # alone, so nothing is padded
        frozen[Path(folder).name] = {
            "clusters": list(map(word_clusters, results)),
            "spans": [kept_spans(*(part[0] for part in output)) for output in outputs],
        }
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in frozen.items())
    HERE.with_name("fastcoref.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def kept_spans(starts, ends, mention_scores, link_scores):
    """For each, its first and last subword, its mention score, and the score of its best link (0 for the first)."""
    best = [row[:number].max().item() if number else 0.0 for number, row in enumerate(link_scores)]
    spans = zip(starts.tolist(), ends.tolist(), mention_scores[starts, ends].tolist(), best, strict=True)
    return [[round(value, 4) for value in span] for span in spans]


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        run_models(json.loads(sys.argv[2]), sys.argv[3:])
    else:
        save_models(sys.argv[1])
