import json

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from fairseq_coref import export
from tests.launch import run

SOURCE = ["Ana saw a fox .", "She ran .", "Tom left .", "He said it ."]
TARGET = ["Mia saw a owl .", "Eva ran", "Bob left .", "Kim"]


def similarity(folder, source, target, *arguments, **options):
    for name, lines in {"source": source, "target": target}.items():
        (folder / name).write_text("\n".join(lines))
    files = ["--source", folder / "source", "--target", folder / "target", "--lines", 2, "--segment-pieces", 64]
    return run("fairseq-coref", "similarity", *arguments, *files, **options)


def test_it_is_the_cosine_of_mean_pooled_subwords(tiny_encoder, trained, tmp_path):
    export(trained[0], tmp_path / "exported")
    models = tiny_encoder, trained[0], tmp_path / "exported"
    rows = json.loads(similarity(tmp_path, SOURCE, TARGET, *models, "--json").stdout)["models"]
    model, tokenizer = AutoModel.from_pretrained(tiny_encoder), AutoTokenizer.from_pretrained(tiny_encoder)

    def pool(lines):
        texts = [tokenizer(" ".join(half), return_tensors="pt") for half in (lines[:2], lines[2:])]
        return torch.stack([model(**text).last_hidden_state[0, 1:-1].mean(0) for text in texts])

    partners = {"parallel": pool(TARGET), "non_parallel": pool(TARGET).flip(0)}
    expected = {name: torch.cosine_similarity(pool(SOURCE), other).mean().item() for name, other in partners.items()}
    assert rows[str(tiny_encoder)] == pytest.approx(expected, abs=1e-5)
    assert rows[str(trained[0])] != pytest.approx(expected, abs=1e-3)
    assert rows[str(tmp_path / "exported")] == pytest.approx(rows[str(trained[0])])


def test_files_of_unequal_length_are_refused(tiny_encoder, tmp_path):
    assert "source:4: has no counterpart" in similarity(tmp_path, SOURCE, TARGET[:3], tiny_encoder, check=False).error
