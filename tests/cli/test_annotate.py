import io

import pytest

from fairseq_coref.cli import main
from tests.augment.helpers import write_corpus

CUP = {
    "sentences": [["The", "cup", "fell", "."], ["It", "broke", "."], ["Fix", "it"]],
    "clusters": [[[0, 1], [4, 4], [8, 8]]],
}
LINES = ["The cup fell.", "It broke.", "Fix it"]
ANNOTATED = [
    "The cup fell.",
    "[START] The cup [SEPERATOR] It [END] broke.",
    "Fix [START] The cup [SPLIT] It [SEPERATOR] it [END]",
]


@pytest.fixture
def annotate(tmp_path, capsys):
    def annotate(lines, *arguments, documents=1):
        prefix = write_corpus(tmp_path / "c", en=lines, jsonl=[CUP] * documents, docids="001")
        status = main(["annotate", f"{prefix}.en", "--clusters", f"{prefix}.jsonl", *map(str, arguments)])
        captured = capsys.readouterr()
        return captured.err if status else captured.out.splitlines()

    return annotate


def test_the_output_has_the_inputs_lines(annotate):
    assert annotate(["", *LINES, "", "", *LINES, ""], documents=2) == ["", *ANNOTATED, "", "", *ANNOTATED, ""]
    assert annotate([" _eos ".join(LINES)] * 2, documents=2) == [" _eos ".join(ANNOTATED)] * 2


def test_context_stops_at_a_document_and_at_the_window(annotate, tmp_path):
    assert annotate(LINES, "--docids", tmp_path / "c.docids")[1:] == [ANNOTATED[1], "Fix it"]
    assert annotate(LINES, "--context", 1)[2] == "Fix [START] It [SEPERATOR] it [END]"


@pytest.mark.parametrize(
    "flags, inserted",
    [
        (["--heads", "--reversed"], "It [SPLIT] cup"),
        (["--no-pronouns"], "The cup"),
        (["--max-mentions", 1], "It"),
        (["--max-chars", 11], "It"),
    ],
)
def test_options(annotate, flags, inserted):
    assert annotate(LINES, *flags)[2] == f"Fix [START] {inserted} [SEPERATOR] it [END]"


def test_with_context(annotate):
    assert annotate(LINES, "--with-context")[:2] == [
        LINES[0],
        f"[START] It [SEPERATOR] The cup [END] fell. _eos {ANNOTATED[1]}",
    ]


def test_standard_input_to_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\r\n".join(LINES).encode("utf-8-sig"))))
    prefix = write_corpus(tmp_path / "c", jsonl=[CUP])
    assert main(["annotate", "-", "--clusters", f"{prefix}.jsonl", "-o", f"{prefix}.out"]) == 0
    assert (tmp_path / "c.out").read_text().splitlines() == ANNOTATED


def test_a_mismatch_leaves_no_output(annotate, tmp_path):
    assert "c.en:5 has 'A cup" in annotate([*LINES, "", "A cup fell."], "-o", tmp_path / "out", documents=2)
    assert not (tmp_path / "out").exists()


def test_a_dash_is_standard_output(annotate):
    assert annotate(LINES, "-o", "-") == ANNOTATED


@pytest.mark.parametrize("command", [["annotate", "-", "--clusters", "c.jsonl"], ["translate", "model.pt", "-"]])
def test_eos_marks_on_standard_input_are_not_taken_for_text(command, tmp_path, monkeypatch, capsys):
    write_corpus(tmp_path / "c", jsonl=[CUP])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(" _eos ".join(LINES).encode()))))
    assert main(command) == 1
    assert ":1: has _eos marks" in capsys.readouterr().err
