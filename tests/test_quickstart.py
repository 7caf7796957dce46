"""The README's first command, with a real encoder."""

import subprocess

from tests.launch import ROOT


def test_the_quickstart_prints_the_clusters_that_the_readme_shows(tmp_path):
    result = subprocess.run([ROOT / "examples/quickstart.sh", tmp_path], capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
    clusters = "  Maria = She = her\n  a bicycle = it\n  Tom = he = his\n"
    assert result.stdout.endswith(clusters)
    assert clusters in (ROOT / "README.md").read_text(encoding="utf-8")
