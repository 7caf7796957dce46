"""A head that only a `--user-dir` knows."""

import shutil
import subprocess
import sys

import pytest

from fairseq_coref.documents import read_documents
from tests.encoders import clusters_of
from tests.launch import ROOT, USER_DIR, run
from tests.training import arguments, weights

VARIABLE = "FAIRSEQ_COREF_USER_DIR"


@pytest.fixture(scope="module")
def own(tmp_path_factory, stories, tiny_encoder):
    """A copy of `user_dir` under another name, and the model that was trained with it."""
    out = tmp_path_factory.mktemp("own")
    folder = shutil.copytree(ROOT / "user_dir", out / "my_heads")
    flags = "--arch coref_bilinear --link-dim 12 --max-epoch 12 --validate-interval 12 --save-interval 12"
    flags += " --lr 1e-2 --encoder-lr 3e-3 --dropout 0.1"
    run("fairseq-train", *arguments(stories, tiny_encoder, out, flags, folder))
    assert len(weights(out)["network.linker.query.weight"]) == 12
    return folder, out / "checkpoint_last.pt"


def test_it_learns_and_is_exported_and_resolves_in_windows(own, stories, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(own[0]))
    run("fairseq-coref", "export", own[1], tmp_path / "model")
    key, out = stories / "train.conll", tmp_path / "out.conll"
    run("fairseq-coref", "resolve", tmp_path / "model", key, "-o", out, "--window-words", 20)
    found, expected = ([clusters_of(each) for each in read_documents(path)] for path in (out, key))
    assert sum(one == other for one, other in zip(found, expected, strict=True)) >= 9


def test_python_loads_it_after_an_import_and_without_fairseq(own):
    code = f"""import sys
sys.path.append({str(own[0].parent)!r})
import my_heads, fairseq_coref
fairseq_coref.Resolver.load({str(own[1])!r})(words=["Ana", "left"])
assert "fairseq" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_the_folder_that_the_checkpoint_names_is_never_imported(own, stories):
    error = run("fairseq-coref", "resolve", own[1], stories / "train.conll", check=False).error
    assert "checkpoint_last.pt: the architecture 'coref_bilinear' is unknown" in error and VARIABLE in error
    flags = ["--user-dir", USER_DIR, "--task", "coref", "--path", own[1], "--valid-subset", "dev"]
    assert "'coref_bilinear' is unknown" in run("fairseq-validate", stories, *flags, check=False).error


@pytest.mark.parametrize(
    "name, code, expected",
    [
        ("missing", None, "__init__.py: cannot be imported"),
        ("broken", "import no_such_module", "No module named 'no_such_module'"),
        ("empty", "", "'coref_bilinear' is unknown"),
        ("json", "", "rename the folder"),
    ],
)
def test_a_faulty_folder_gets_a_clear_error(own, stories, tmp_path, monkeypatch, name, code, expected):
    if code is not None:
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text(code)
    monkeypatch.setenv(VARIABLE, str(tmp_path / name))
    assert expected in run("fairseq-coref", "resolve", own[1], stories / "train.conll", check=False).error
