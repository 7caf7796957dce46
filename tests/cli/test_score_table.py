import csv
import html
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fairseq_coref.cli import main
from fairseq_coref.tables import latex_table, markdown_table
from tests.cli.test_score import GOLD, GUESS, write

NAMES = "abcdefghijkl"
ODD = r"=a|b_*c*_<i>&{50%}--\[x]$#~^`.jsonl"
THREE = f"key out/base out/good out/{ODD}"


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("key", dict.fromkeys(NAMES, GOLD))
    for path, right in {"out/base": 4, "out/good": 11, f"out/{ODD}": 0}.items():
        write(path, {name: GOLD if index < right else GUESS for index, name in enumerate(NAMES)})

    def run(arguments, status=0):
        assert main(["score", *arguments.split(), "--resamples", "5000"]) == status
        out, err = capsys.readouterr()
        assert not (status and out)
        return err if status else out

    return run


def cells_of(markdown):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    rows = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in page.split("<tr>")[1:]]
    assert not any("<" in cell for row in rows for cell in row)
    return [list(map(html.unescape, row)) for row in rows]


def test_each_system_has_the_report_that_it_gets_alone(score):
    table = json.loads(score(f"{THREE} --table --json --errors"))
    assert [system.pop("name") for system in table["systems"]] == ["base", "good", ODD]
    for number, system in enumerate(table["systems"]):
        flags = "--bootstrap --json --errors" + " --baseline out/base" * bool(number)
        alone = json.loads(score(f"key {system.pop('path')} {flags}"))
        assert system == alone and table["signature"] == alone["signature"]
    assert table["systems"][1]["comparison"]["conll"]["p_value"] == 2 / 2**7


def test_all_formats_give_the_same_figures(score):
    worst = json.loads(score(f"{THREE} --table json"))["systems"][2]
    test, conll = worst["comparison"]["conll"], "73.33 (73.33, 73.33)"
    difference = "{:+.2f} ({:+.2f}, {:+.2f})".format(test["difference"], *test["interval"])
    text, markdown, latex = (score(f"{THREE} --table {format}") for format in ("", "markdown", "latex"))
    assert all(worst["signature"] in each for each in (text, markdown, latex))
    expected = [ODD, "66.67", "73.33", "80.00", "60.00", conll, difference, "0.1250"]
    assert re.split("  +", text.splitlines()[4]) == cells_of(markdown)[-1] == expected
    assert difference.replace("-", "$-$") in latex and conll in latex
    first, _, row = csv.DictReader(score(f"{THREE} --table csv").splitlines())
    assert (row["System"], row["Signature"], first["p"], row["p"]) == (f"'{ODD}", worst["signature"], "", "0.125")
    figures = [float(row[f"Difference{end}"]) for end in ("", " low", " high")]
    assert figures == pytest.approx([test["difference"], *test["interval"]], abs=1e-4)


@settings(max_examples=100)
@given(st.text(r"""a1é -|\`*_[]()<>&;#!~$%^{}:@'" """, max_size=12).map(str.strip).filter(bool))
def test_any_name_stays_text(name):
    assert cells_of(markdown_table(["System", name], [[name, "1"]])) == [["System", name], [name, "1"]]
    cell = latex_table(["System", "F1"], [[name, "1"]]).splitlines()[4].rpartition(" & ")[0]
    plain = re.sub(r"\\text[a-z]+\{(?:\\char34)?\}|\\[&%$#_{}]|\{[\[*]?\}", "x", cell)
    assert plain.strip() and not re.search(r"""[\\&%$#_{}~^<>|`"\[*]|--|'{2}""", plain)


def test_names_metrics_and_a_baseline(score):
    rows = cells_of(score("key out/good --baseline out/base --table markdown --names Old New --metrics lea muc"))
    assert [row[0] for row in rows] == ["System", "Old", "New"] and rows[0][1:] == ["LEA", "MUC", "Difference", "p"]
    assert rows[2][3].startswith("+19.44 (") and "(" not in rows[2][1]
    header, row = cells_of(score("key out/good --table markdown --bootstrap"))
    assert header[-1] == "CoNLL" and all("(" in cell for cell in row[1:])


def test_each_file_of_a_folder_may_get_a_column(score):
    for folder, second in {"keys": GOLD, "one": [], "two": GOLD}.items():
        write(f"{folder}/en_a.jsonl", {"a": GOLD})
        write(f"{folder}/es_b.jsonl", {"b": second})
    header, one, two = cells_of(score("keys one two --table markdown --corpus-per-file --metrics conll"))
    assert header[1:4] == ["en_a.jsonl", "es_b.jsonl", "CoNLL"]
    assert one[1:4] == ["100.00", "0.00", "50.00 (50.00, 50.00)"] and two[4].startswith("+50.00")


def test_warnings_name_the_system_and_speak_of_the_key_once(score, caplog):
    write("none", {name: [] for name in NAMES})
    score("key out/base none --table --match head")
    assert "the response none has no mention" in caplog.text and caplog.text.count("the key states no head") == 1


def test_four_files_stay_two_corpora_but_a_likely_mistake_is_named(score, caplog):
    assert "Macro average" in score("key out/base key out/good") and not caplog.records
    assert "Macro average" in score(THREE) and "out/good is read as a second key" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("out/good", "unless --table"),
        ("short --table", "the response short lacks document 'b'"),
        ("--names a", "--names goes with --table"),
        ("--table --names a b", "1 expected, 2 given"),
        ("--table latex --json", "choose one"),
        ("--table csv --by genre", "--by does not fit"),
        ("--table --metrics zero_parent", "has nothing for it"),
        ("--table --baseline key --baseline key", "give --baseline once"),
    ],
)
def test_refusals(score, arguments, message):
    write("short", {"a": GOLD})
    assert message in score(f"key out/base {arguments}", status=1)


def test_a_baseline_among_the_responses_moves_to_the_top_with_its_name(score):
    moved = score("key out/good out/base --baseline ./out/base --table --names Good Base")
    assert moved == score("key out/base out/good --table --names Base Good")
    assert moved == score("key out/good --baseline out/base --table --names Base Good")
