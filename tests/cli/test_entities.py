import csv
import gzip
import json

import pytest

from fairseq_coref import Resolver, join_documents, list_entities, make_document, read
from fairseq_coref.cli import main
from fairseq_coref.documents import Entity, Mention
from tests.launch import run

CHAPTERS = {
    "ch1.txt": "Ana saw Tom. She saw a fox. He left.\n",
    "ch2.txt": "",
    "ch10.txt": "\n\nTom saw Ana. He saw a fox. She left.\nEva saw Tom.",
}


@pytest.fixture
def entities(trained, tmp_path):
    (tmp_path / "book").mkdir()
    for name, text in CHAPTERS.items():
        (tmp_path / "book" / name).write_text(text)
    return lambda *arguments, **more: run("fairseq-coref", "entities", trained[0], *arguments, cwd=tmp_path, **more)


def test_each_file_gets_a_table(entities):
    rows = [line.split() for line in entities("book").stdout.splitlines() if line]
    assert [row[0] for row in rows if len(row) == 1] == ["ch1", "ch10"]
    assert ["Ana", "2", "she", "(1)", "book/ch1.txt:1"] in rows
    assert ["book/ch10.txt:3"] in [row[-1:] for row in rows]


def test_one_document_is_the_same_as_json_as_csv_and_from_python(entities, trained, tmp_path, monkeypatch):
    flags = ["book", "--one-document", "--regroup", "--language", "en"]
    rows = json.loads(entities(*flags, "--format", "json").stdout)
    assert [(row["file"], row["line"]) for row in rows if row["name"] == "Tom"] == [("book/ch1.txt", 1)]
    assert [row["mentions"] for row in rows] == sorted((row["mentions"] for row in rows), reverse=True)
    assert rows[0]["mentions"] >= 4

    monkeypatch.chdir(tmp_path)
    result = Resolver.load(trained[0])(join_documents(read("book", language="en")), regroup=True)
    assert [row.to_dict() for row in list_entities(result)] == rows

    entities(*flags, "-o", "who.csv")
    with (tmp_path / "who.csv").open(encoding="utf-8-sig", newline="") as file:
        saved = [(row["document"], row["name"], int(row["mentions"])) for row in csv.DictReader(file)]
    assert saved == [(row["document"], row["name"], row["mentions"]) for row in rows]
    entities(*flags, "-o", "who.csv.gz")
    assert gzip.decompress((tmp_path / "who.csv.gz").read_bytes()) == (tmp_path / "who.csv").read_bytes()


def test_a_transcript_lists_its_speakers(entities):
    call = "Zoe: I saw my fox.\nMax: I saw my fox. I left."
    output = entities("-", "--transcript", "--link-bias", "-100", "--format", "json", "--language", "en", stdin=call)
    assert [(row["name"], row["mentions"], row["line"]) for row in json.loads(output.stdout)] == [
        ("Max", 3, 2),
        ("Zoe", 2, 1),
    ]


def test_finding_none_is_said(entities):
    result = entities("book", "--min-mentions", 99, "--format", "json")
    assert json.loads(result.stdout) == []
    assert "found no entities" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("book -o who.xlsx", "who.xlsx: the name tells no format"),
        ("book/ch1.txt -o book/ch1.txt", "is also an input"),
        ("book --transcript --layout html", "--transcript does not go with --layout html"),
        ("book gone.txt -o who.csv", "gone.txt"),
    ],
)
def test_a_refusal_writes_nothing(entities, arguments, cause, tmp_path):
    result = entities(*arguments.split(), check=False)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert cause in result.stderr
    assert {file.name: file.read_text() for file in tmp_path.rglob("*") if file.is_file()} == CHAPTERS


@pytest.mark.parametrize(("name", "label"), [("call.txt", "Zoe:"), ("call.md", "**Zoe:**")])
def test_rewriting_a_transcript_keeps_its_labels(trained, name, label, tmp_path):
    (tmp_path / name).write_text(f"{label} Ana saw Tom.\n\nHe: She saw a fox. He left.\n")
    flags = ["--transcript", "--min-score", 0, "--language", "en"]
    rewritten = run("fairseq-coref", "rewrite", trained[0], tmp_path / name, *flags).stdout
    assert rewritten == f"{label} Ana saw Tom.\n\nHe: Ana saw a fox. Tom left.\n"


def test_rewriting_refuses_a_transcript_with_a_layout(capsys):
    assert main(["rewrite", "en", "call.txt", "--transcript", "--layout", "markdown"]) == 1
    assert "--transcript does not go with --layout markdown" in capsys.readouterr().err


def test_markup_is_no_part_of_any_name(entities, tmp_path):
    (tmp_path / "a.html").write_text("<script>Eva saw Eva.</script>\r\n<p\r\n>An&#97; saw <b>Tom</b>. She left.</p>")
    rows = json.loads(entities("a.html", "--format", "json", "--language", "en").stdout)
    assert [(row["name"], row["file"], row["line"]) for row in rows] == [("Ana", "a.html", 3)]
    (tmp_path / "b.txt").write_text("\n<script>Ana")
    assert "error: b.txt:2: " in entities("b.txt", "--layout", "html", check=False).stderr


def test_names_are_prose_in_parts_of_any_layout():
    sources = {
        "html": "<p>AT&amp;T <b>Labs</b> <code>i\nt</code>",
        "text": "a <b> c",
        "markdown": "\n**Eva** [Ruiz](a.md)",
    }
    parts = [make_document(source, layout=layout, language="en") for layout, source in sources.items()]
    parts = [part.with_entities([Entity([Mention.span(0, len(part.words) - 1)])]) for part in parts]
    rows = list_entities(join_documents(parts))
    assert [(row.name, row.first.line) for row in rows] == [("AT&T Labs `i t`", 1), ("a <b> c", 1), ("Eva Ruiz", 2)]
