"""The commands, with a model that adds zeros and discontinuous mentions."""

import json
import re
from pathlib import Path

import pytest

from fairseq_coref import Resolver, Result
from fairseq_coref.cli import main
from fairseq_coref.documents import read_documents, write_documents
from tests.documents.samples import CONLL, udapi_mentions
from tests.documents.test_zeros_in_files import BLIND, essence
from tests.encoders import story, story_with_zeros
from tests.with_zeros import random_resolver

TEXT = "Ana saw Tom. She saw a fox, and he left. So did the fox."


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Resolver, "load", lambda *_, **__: random_resolver())
    Path("model.pt").touch()

    def run(command, fails=False):
        assert main(command.split()) == int(fails)
        printed = capsys.readouterr()
        return printed.err if fails else printed.out

    return run


@pytest.mark.parametrize("suffix", ["conllu", "jsonl"])
def test_resolving_writes_what_the_resolver_found(run, suffix):
    Path("blind.conllu").write_text(BLIND, "utf-8")
    Path("story.txt").write_text(TEXT)
    run(f"resolve model.pt blind.conllu story.txt -o out.{suffix}")
    inputs = [*read_documents("blind.conllu"), random_resolver()(TEXT).document]
    expected = list(random_resolver().resolve(inputs))
    assert all(each.added_words for each in expected)
    assert list(map(essence, read_documents(f"out.{suffix}"))) == list(map(essence, expected))
    if suffix == "conllu":
        written = re.sub(r"(?m)^\d\.\d\t.*\n|Entity=[^|\n]*\|?", "", Path("out.conllu").read_text("utf-8"))
        assert written.replace("\t\n", "\t_\n").startswith(BLIND) and udapi_mentions("out.conllu")
    else:
        run("resolve model.pt out.jsonl -o again.conllu")
        assert list(map(essence, read_documents("again.conllu"))) == list(map(essence, expected))


@pytest.mark.parametrize("output", ["out.ann", "out.tsv"])
def test_annotation_tools_get_the_zeros_and_the_text_as_it_was(run, output):
    Path("story.txt").write_text(TEXT)
    run(f"resolve model.pt story.txt -o {output}")
    written, expected = Result(*read_documents(output)), random_resolver()(TEXT)
    assert written.text.split() == TEXT.split()
    assert any(mention.is_zero for mention in written.mentions)
    assert {m.text for m in written.mentions} >= {m.text for m in expected.mentions if len(m.parts) == 1}


def test_conll_keeps_its_columns(run, caplog):
    Path("in.conll").write_text(CONLL, "utf-8")
    run("resolve model.pt in.conll -o out.conll")
    assert re.sub(r"\t\S+\n", "", Path("out.conll").read_text("utf-8")) == re.sub(r"\t\S+\n", "", CONLL)
    assert re.search(r"empty nodes dropped: \d", caplog.text)


@pytest.mark.parametrize("field, flags", [("text", ""), ("body", "--text-field body")])
def test_no_stale_field_survives_in_a_record(run, field, flags):
    Path("in.jsonl").write_text(json.dumps({"id": 1, field: TEXT, "url": "u"}))
    run(f"resolve model.pt in.jsonl {flags} --scores -o out.jsonl")
    record = json.loads(Path("out.jsonl").read_text())
    assert record["url"] == "u" and record["zeros"] and record["discontinuous_mentions"]
    words = [word for sentence in record["sentences"] for word in sentence]
    for number, entity in enumerate(record["scored_entities"]):
        zeros = [(zero["word"], zero["char"], zero["parent"]) for zero in record["zeros"] if zero["entity"] == number]
        scored = [mention for mention in entity["mentions"] if mention.get("is_zero")]
        assert [(each["first_word"], each["start_char"], each["parent_word"]) for each in scored] == zeros
        assert len(entity["mentions"]) - len(zeros) == len((record["clusters"] + [[]])[number])
        assert all(
            not each["text"] or each["text"].startswith(words[each["first_word"]]) for each in entity["mentions"]
        )

    run(f"resolve model.pt out.jsonl {flags} --no-predict-zeros -o again.jsonl")
    assert not [key for key in json.loads(Path("again.jsonl").read_text()) if "zeros" in key]
    (again,) = read_documents("again.jsonl")
    assert essence(again) == essence(random_resolver()(TEXT, zeros=False).document)


@pytest.mark.parametrize("suffix", ["conllu", "jsonl"])
def test_evaluation_gives_the_key_s_empty_nodes_or_has_them_found(run, suffix):
    keys = {"marked": [story_with_zeros(1, scenes=3), story(2, scenes=3)], "unmarked": [story(3, scenes=3)]}
    for name, documents in keys.items():
        write_documents(documents, f"{name}.{suffix}")

    def empty_words(flags):
        run(f"evaluate model.pt marked.{suffix} unmarked.{suffix} -o out.conllu {flags}")
        return [each.empty_words for each in read_documents("out.conllu")]

    assert empty_words("") == [{9, 21, 33}, set(), set()]
    first, second, unmarked = empty_words("--remove-empty-nodes")
    assert first and first != {9, 21, 33} and second and not unmarked
    assert not any(empty_words("--remove-empty-nodes --no-predict-zeros"))
    assert "choose one" in run(f"evaluate model.pt marked.{suffix} --remove-empty-nodes --gold-mentions", fails=True)


def test_blind_input_resolved_and_scored_is_what_evaluation_reports(run, caplog):
    write_documents([story_with_zeros(seed, scenes=4) for seed in range(3)], "key.conllu")
    run("convert key.conllu blind.conllu --blind")
    assert not re.search(r"(?m)^\d\.\d|Entity=", Path("blind.conllu").read_text())
    run("resolve model.pt blind.conllu -o out.conllu")
    scored = json.loads(run("score key.conllu out.conllu --json"))
    evaluated = json.loads(run("evaluate model.pt key.conllu --remove-empty-nodes --json"))
    assert scored["zero_parent"] == evaluated["zero_parent"] and scored["zero_parent"]["f1"] > 0
    assert scored["conll"] == evaluated["conll"] and "key has none" not in caplog.text
    write_documents([story(seed, scenes=4) for seed in range(3)], "overt.conllu")
    run("resolve model.pt overt.conllu -o added.conllu")
    run("score overt.conllu added.conllu")
    assert "key has none, so they count as errors; resolve with --no-predict-zeros" in caplog.text


def test_the_other_commands_show_no_word_for_a_zero(run):
    Path("1.md").write_text(f"# Day\n\n{TEXT}")
    Path("2.md").write_text(TEXT.replace("Tom", "*Bob*"))
    rows = json.loads(run("entities model.pt 1.md 2.md --one-document --format json"))
    assert any("∅" in row["pronouns"] for row in rows) and not any("_" in row["name"] for row in rows)
    assert "_" not in run("rewrite model.pt 2.md --min-score 0")
    assert "∅" in run("view 2.md --model model.pt")
    write_documents([story(1, scenes=3)], "key.conll")
    assert "∅" not in run("view key.conll --model model.pt --gold key.conll")
