import subprocess
from pathlib import Path

from fairseq_coref.api.resolver import Resolver
from fairseq_coref.documents import read_documents
from tests.encoders import clusters_of, story
from tests.launch import ROOT
from tests.manual.pages import Block
from tests.manual.shell import run_page

SCRIPT = ROOT / "examples" / "distillation" / "run.sh"
TINY = "--scorer-dim 32 --max-span-words 2 --segment-pieces 24 --spans-per-word 0.5 --lr 2e-2 --encoder-lr 1e-2"


def links(documents):
    return {(n, a, b) for n, each in enumerate(documents) for c in clusters_of(each) for a in c for b in c if a < b}


def tune_briefly(_, arguments):
    brief = "--max-epoch 1 --save-interval 1 --validate-interval 1 --lr 3e-4 --encoder-lr 1e-4".split()
    return arguments + brief if "--finetune-from-model" in arguments else arguments


def test_a_student_learns_from_raw_text(trained, tiny_encoder, stories, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("texts").mkdir()
    for seed in range(30, 50):
        Path(f"texts/{seed}.txt").write_text(" ".join(story(seed, scenes=2).words).replace(" .", "."))
    flags = (
        f"--pretrained-encoder {tiny_encoder} {TINY} --encoder-dropout 0 --dropout 0 --max-epoch 9 --save-interval 9"
    )
    command = f"GOLD={stories} {SCRIPT} {trained[0]} texts out {flags} --validate-interval 9"
    run_page(Path("distillation"), [Block(1, "sh", command, None, None)], tune_briefly)

    assert len(list(read_documents("out/model-labelled/train.jsonl.gz"))) == 20
    unseen = [story(seed, scenes=2) for seed in range(60, 66)]
    for model in ("out/student/checkpoint_best.pt", "out/checkpoint_best.pt"):  # the first saw no gold label
        found, right = links(Resolver.load(model).resolve(unseen)), links(unseen)
        assert len(found & right) > 0.7 * len(found | right), model

    other = subprocess.run([SCRIPT, "other.pt", "texts", "out"], capture_output=True, text=True)
    assert other.returncode == 1
    assert "name another OUT" in other.stderr
