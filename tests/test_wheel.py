"""What a built wheel holds. scripts/test_install.sh installs one, which takes too long for every run."""

import shutil
import subprocess
import sys
import zipfile

from tests.launch import ROOT, USER_DIR


def test_a_wheel_built_from_the_source_archive_has_every_file_of_the_package(tmp_path):
    def build(kind, folder):
        code = f"from setuptools import build_meta; build_meta.build_{kind}({str(tmp_path)!r})"
        result = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    source = tmp_path / "source"
    package = shutil.copytree(USER_DIR, source / USER_DIR.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for file in ROOT.iterdir():
        if file.suffix in (".py", ".toml", ".txt", ".in", ".md"):
            shutil.copy(file, source)
    build("sdist", source)
    subprocess.run(["tar", "-xf", *tmp_path.glob("*.tar.gz"), "-C", tmp_path], check=True)
    build("wheel", next(tmp_path.glob("fairseq*/setup.py")).parent)

    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == {file.relative_to(source).as_posix() for file in package.rglob("*") if file.is_file()}
    assert {"fairseq_coref/py.typed", "fairseq_coref/recipes/coref/ontonotes_bert_base.yaml"} <= shipped
