import io
import json
import os
import pty
import subprocess
import sys

import pytest

from fairseq_coref.cli import main
from tests.documents.samples import CONLL, JSONL, SAMPLES
from tests.launch import ROOT, run

SALE = "Ann: [Zoë]1 sold [[her]1 café]2\nBo: Sell [it]2\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for format, content in SAMPLES.items():
        (tmp_path / f"sample.{format}").write_text(content, encoding="utf-8")


@pytest.fixture
def view(capsys):
    def view(command, status=0):
        assert main(["view", *command.split()]) == status
        return capsys.readouterr()[bool(status)]

    return view


def test_text_from_several_files(view):
    assert view("sample.jsonl sample.conll") == f"# sale\n{SALE}\n# bc/talk/00/talk_0001_2\n{SALE}"
    assert "\x1b[36mZoë" in view("sample.jsonl --color always")


def test_one_page_from_all_formats(view, tmp_path):
    command = "sample.conll sample.conllu sample.jsonl --title Samples -o"
    assert view(f"{command} new/page.html") == ""
    page = (tmp_path / "new" / "page.html").read_text(encoding="utf-8")
    assert page.count("<article") == 3
    assert "<title>Samples</title>" in page
    assert view(f"{command} -") == page


def test_gold_and_predicted_from_one_file(view, tmp_path, capsys):
    both = json.loads(JSONL) | {"predicted_clusters": [[[0, 0], [2, 2], [5, 5]]]}
    (tmp_path / "both.jsonl").write_text(json.dumps(both))
    main(["score", "both.jsonl", "both.jsonl", "--clusters-field", "predicted_clusters", "--json"])
    conll = json.loads(capsys.readouterr().out)["conll"]
    command = "both.jsonl --gold both.jsonl --clusters-field predicted_clusters"
    assert view(command).splitlines() == [
        f"# sale  CoNLL {conll:.1f}",
        "",
        "gold       Ann: [Zoë]1 sold [[her]1 café]2(missed)",
        "predicted  Ann: [Zoë]1 sold [her]1 café",
        "",
        "gold       Bo: Sell [it]2(put in 1)",
        "predicted  Bo: Sell [it]1(should be 2)",
    ]
    assert "partial match" in view(f"{command} --match partial -o -")


@pytest.mark.parametrize(
    "command, message",
    [
        ("sample.conll -o sample.conll", "sample.conll: the page's name must end in .html"),
        ("sample.conll --match head", "--match needs --gold"),
        ("sample.conll absent.conll -o page.html", "absent.conll"),
        ("sample.conll --gold sample.conllu -o page.html", "different documents"),
        ("broken.conll -o page.html", "broken.conll:4: "),
    ],
)
def test_bad_input_leaves_no_page(view, tmp_path, command, message):
    (tmp_path / "broken.conll").write_text(CONLL.replace("\t7)", "\t-"), encoding="utf-8")
    assert message in view(command, status=1)
    assert not list(tmp_path.glob("*.html*"))


def test_a_terminal_that_lacks_a_letter(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["view", "sample.jsonl"]) == 0
    assert b"[Zo\\xeb]1" in sys.stdout.buffer.getvalue()


def test_colour_on_a_real_terminal_and_no_torch():
    script = """if True:
        import sys
        from fairseq_coref.cli import main
        main(["view", "sample.conllu", "--gold", "sample.conllu", "-o", "page.html"])
        main(["view", "sample.jsonl"])
        assert "torch" not in sys.modules
    """
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", script], stdout=terminal, env=environment, check=True)
    assert b"\x1b[33mit" in os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)


def test_straight_from_a_model(trained, stories, tmp_path):
    model, corpus = trained[0], stories / "dev.jsonl.gz"
    shown = run("fairseq-coref", "view", "-", "--model", model, stdin="Ana saw Tom. She left.").stdout
    assert shown.splitlines()[1].startswith("[Ana]1 saw ")
    conll = json.loads(run("fairseq-coref", "evaluate", model, corpus, "--json").stdout)["conll"]
    run("fairseq-coref", "view", corpus, "--model", model, "--gold", corpus, "-o", tmp_path / "page.html")
    assert f"3 documents, CoNLL F1 <b>{conll:.1f}</b>" in (tmp_path / "page.html").read_text(encoding="utf-8")
