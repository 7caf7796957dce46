"""Every version of every stored format still opens, and gives what the release that wrote it gave."""

import json
import re
from pathlib import Path

import pytest

from fairseq_coref.augment.corpus import prepared
from fairseq_coref.coref import spec
from fairseq_coref.coref.storage import exported
from fairseq_coref.tools.experiment import runs
from fairseq_coref.translation import folders
from fairseq_coref.translation import spec as translator_spec
from tests.stored.descriptions import output_of, rebuild

FROZEN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.json"))}
VERSIONS = {
    "resolver": spec.FORMAT_VERSION,
    "exported_resolver": exported.FOLDER_VERSION,
    "translation": translator_spec.FORMAT_VERSION,
    "exported_translator": folders.FORMAT_VERSION,
    "prepared": prepared.FORMAT_VERSION,
    "experiment": runs.RECORD_VERSION,
}


def parts(lines):
    """The text and the decimal numbers of lines that may come in any order."""
    pieces = re.split(r"(-?\d+\.\d+)", "\n".join(sorted(lines)))
    return pieces[::2], [float(piece) for piece in pieces[1::2]]


@pytest.mark.parametrize("name", FROZEN)
def test_a_stored_file_gives_its_recorded_output(name, tmp_path):
    frozen = json.loads(FROZEN[name].read_bytes())
    rebuild(frozen["files"], tmp_path, tmp_path)
    for check in frozen["checks"]:
        (text, numbers), (recorded_text, recorded_numbers) = parts(output_of(check, tmp_path)), parts(check["output"])
        assert text == recorded_text
        assert numbers == pytest.approx(recorded_numbers, rel=1e-4, abs=2e-3)


def test_every_version_of_every_format_is_frozen():
    """A description's name lists the formats that it holds, each with its version."""
    frozen = {(kind, int(version)) for name in FROZEN for kind, version in re.findall(r"(\w+)-(\d+)", name)}
    assert frozen == {(kind, version) for kind, newest in VERSIONS.items() for version in range(1, newest + 1)}
