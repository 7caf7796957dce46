import json
import multiprocessing
import os
import shutil
import signal
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from fairseq_coref import Resolver
from fairseq_coref.api.batches import Resolve, Rewrite, Translate, journal, run_job
from fairseq_coref.documents import ReadOptions, read_documents, write_documents
from fairseq_coref.errors import InputError
from tests import translation_kit as kit
from tests.encoders import story
from tests.launch import run

TEXT = "Ana saw Tom. She saw a fox. He left."
REWRITTEN = "Ana saw Tom. Ana saw a fox. Tom left."
OTHERS = '"z":1e400, "a" : [0.12345678901234567890123, 1.50], "odd": "\\u00e9\\ud83d\u2028", "text": 7, "edits": 1'
BAD = [
    ('{"contents": "cut', "is not valid JSON"),
    ('{"key": 3, "contents": null}', "'contents' is null (key 3)"),
    ('{"key": 4, "body": "Hi"}', "lacks the field 'contents'"),
    ('{"key": 5, "contents": ["Hi"]}', "'contents' must be a string"),
    ('{"contents": "Hi"}', "lacks the field 'key'"),
    ('{"key": 7, "contents": "caf\udce9"}', "byte 0xe9 is not valid UTF-8"),
    ('{"key": 8, "contents": "\\ud83d"}', "a JSON string holds half of a surrogate pair"),
    ("[1]", "expected a JSON object"),
]
FIELDS = ["--text-field", "contents", "--id-field", "key"]


@pytest.fixture
def model(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return trained[0]


def command(*arguments, **options):
    return run("fairseq-coref", *arguments, "--no-progress-bar", **options)


def save(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
    return path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def dump(count):
    texts = (" ".join(story(seed, scenes=1 + seed % 3).words) for seed in range(count))
    return [json.dumps({"key": seed, "contents": text}) for seed, text in enumerate(texts)]


def records(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


def test_rewriting_changes_the_text_alone_and_lists_the_edits(model, tmp_path):
    line = f'{{"key": 12345678901234567890123, "contents": "{TEXT}", {OTHERS}}}'
    result = run("fairseq-coref", "rewrite", model, save(tmp_path / "in.jsonl", [line]), *FIELDS, "--min-score", 0)
    assert result.stdout.startswith(line.replace(TEXT, REWRITTEN)[:-1] + ', "fairseq_coref_edits": [')
    expected = Resolver.load(model)(TEXT).rewrite(min_score=0).to_dict()["edits"]
    assert records(result.stdout)[0]["fairseq_coref_edits"] == expected and len(expected) == 2
    assert "1/1 [" in result.stderr and "<00:00" in result.stderr
    flags = ["--min-score", 1, "--no-edits", "--output-field", "new"]
    assert command("rewrite", model, "in.jsonl", *FIELDS, *flags).stdout == f'{line[:-1]}, "new": "{TEXT}"}}\n'


def test_resolving_adds_its_fields_beside_the_users(model, tmp_path):
    line = f'{{"key": "k1", "contents": "{TEXT}", "clusters": [[[0, 1]]], {OTHERS}}}'
    output = command("resolve", model, save(tmp_path / "in.jsonl", [line]), *FIELDS, "--scores").stdout
    assert output.startswith(line[:-1])
    (record,), expected = records(output), Resolver.load(model)(TEXT)
    assert record["doc_key"] == "k1"
    assert record["scored_entities"] == expected.to_dict()["entities"]
    assert [entity["main"]["text"] for entity in record["scored_entities"]] == ["Ana", "Tom"]
    assert record["char_clusters"] == [[[0, 3], [13, 16]], [[8, 11], [28, 30]]]
    assert record["fairseq_coref_clusters"] == [[[0, 0], [4, 4]], [[2, 2], [9, 9]]]


def test_scores_in_a_corpus_record_go_with_its_entities(model, tmp_path):
    save(tmp_path / "in.jsonl", [f'{{"key": 5, "text": "{TEXT}", "n": 1e400}}'])
    command("resolve", model, "in.jsonl", "--id-field", "key", "--scores", "-o", "first.jsonl")
    first = json.loads((tmp_path / "first.jsonl").read_text(), parse_float=Decimal)
    assert (first["doc_key"], first["n"], len(first["scored_entities"])) == ("5", Decimal("1e400"), 2)
    assert "scored_entities" not in command("resolve", model, "first.jsonl").stdout


@pytest.mark.parametrize("name", ["out.jsonl", "out.conll", "out.conllu.gz"])
def test_a_job_in_many_chunks_writes_what_the_library_does(name, model, stories, tmp_path):
    (tmp_path / "story.txt").write_text(TEXT, encoding="utf-8-sig")
    save(tmp_path / "texts.jsonl", [json.dumps({"text": TEXT, "n": 1.5})] * 2)
    inputs = [stories / "train.conll", stories / "dev.jsonl.gz", "story.txt", "texts.jsonl"]
    command("resolve", model, *inputs, "-o", name, "--max-tokens", 16)
    documents = (each for path in inputs for each in read_documents(path, ReadOptions(accept_raw_text=True)))
    resolved = Resolver.load(model).resolve(documents)
    write_documents((each if "conllu" in name else each.without_heads() for each in resolved), f"library-{name}")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"library-{name}").read_bytes()


@pytest.mark.parametrize("name", ["resolve", "rewrite"])
def test_bad_records_are_skipped_and_listed(name, model, tmp_path):
    good = dump(2)
    save(tmp_path / "in.jsonl", [BAD[0][0], good[0], *(line for line, _ in BAD[1:]), good[1]])
    result = command(name, model, "in.jsonl", *FIELDS, "--on-error", "skip", "-o", "out.jsonl")
    assert [each["key"] for each in records((tmp_path / "out.jsonl").read_text())] == [0, 1]
    *listed, last = result.stderr.splitlines()
    for message, line, (_, cause) in zip(listed, [1, *range(3, 10)], BAD, strict=True):
        assert f"skipped in.jsonl:{line}: {cause}" in message
    assert last.endswith("skipped 8 of 10 documents")
    assert names_in(tmp_path) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize("name", ["resolve", "rewrite", "translate"])
def test_the_input_is_checked_before_the_model_is_looked_for(name, tmp_path):
    path = save(tmp_path / "in.jsonl", ['{"text": "Hi"}'] * 2000 + ['{"text": null}'])
    for output in [[], ["-o", "out.jsonl"]]:
        result = command(name, "absent.pt", "in.jsonl", *output, cwd=tmp_path, check=False)
        assert result.error.endswith("in.jsonl:2001: 'text' is null") and not result.stdout
    result = command(name, "absent.pt", path, *FIELDS, "--on-error", "skip", check=False)
    assert "every document is faulty" in result.error
    assert names_in(tmp_path) == ["in.jsonl"]


def test_translating_changes_the_text_alone_and_skips_what_is_too_long(tmp_path):
    texts = ["We see the dog. It is red.\n\nWe wait.", "We wait. It is " + "red " * 2000, "", "It is red."]
    lines = [f'{{"key": {key}, "contents": {json.dumps(text)}, {OTHERS}}}' for key, text in enumerate(texts)]
    path = save(tmp_path / "in.txt", lines)
    arguments = ["translate", kit.model("cadec"), path, *FIELDS, "--beam", 2, "-o", tmp_path / "out.jsonl"]
    assert "in.txt:2: sentence 2 has " in command(*arguments, check=False).error
    assert names_in(tmp_path) == ["in.txt"]
    errors = command(*arguments, "--on-error", "skip").stderr
    assert "split it into sentences (key 1)" in errors and "skipped 1 of 4" in errors
    del texts[1], lines[1]
    rows = zip(lines, texts, kit.translator("cadec")(texts, layout="text"), strict=True)
    expected = [line.replace(json.dumps(old), json.dumps(new, ensure_ascii=False)) for line, old, new in rows]
    assert (tmp_path / "out.jsonl").read_text().split("\n")[:-1] == expected != lines


def test_standard_input_is_checked_as_it_comes(model):
    stdin = f'{{"text": "{TEXT}"}}\n{{"text": null}}\n{{"text": "Hi"}}\n'
    result = command("rewrite", model, "-", stdin=stdin, check=False)
    assert (len(records(result.stdout)), result.error.endswith("<stdin>:2: 'text' is null")) == (1, True)
    result = command("resolve", model, "-", "--on-error", "skip", stdin=stdin)
    assert [each["doc_key"] for each in records(result.stdout)] == ["stdin", "stdin-3"]


def test_a_text_comes_back_in_its_own_form(model, tmp_path):
    (tmp_path / "story.txt").write_bytes(f"\ufeff{TEXT}\r\n".encode())
    command("rewrite", model, "story.txt", "--min-score", 0, "-o", "new.txt")
    assert (tmp_path / "new.txt").read_bytes() == f"\ufeff{REWRITTEN}\r\n".encode()
    assert command("rewrite", model, "-", "--min-score", 0, stdin=TEXT).stdout == REWRITTEN
    (record,) = records(command("rewrite", model, "story.txt", "--min-score", 0, "--edits").stdout)
    assert (record["id"], record["file"], record["text"]) == ("story", "story.txt", f"{REWRITTEN}\r\n")
    assert len(record["edits"]) == 2


def test_a_folder_of_texts_gives_a_folder_and_keeps_their_code(model, tmp_path):
    code = {"a.txt": "{}", "sub/a.md": "```\n{}\n```", "sub/b.html": "<pre>{}</pre>"}
    for name, frame in code.items():
        save(tmp_path / "in" / name, [TEXT, "", frame.format(TEXT)])
    save(tmp_path / "in/latin.txt", ["Hi", "caf\udce9"])
    result = command("rewrite", model, "in", "--min-score", 0, "--on-error", "skip", "-o", "out")
    assert "skipped in/latin.txt:2: byte 0xe9" in result.stderr
    written = {str(path.relative_to(tmp_path / "out")): path.read_text() for path in (tmp_path / "out").rglob("*.*")}
    assert written.keys() == code.keys()
    for name, text in written.items():
        assert not text.startswith(TEXT)
        assert text.endswith(code[name].format(TEXT) + "\n") == (name != "a.txt")
    assert "out: exists" in command("rewrite", model, "in", "-o", "out", check=False).error


def test_an_empty_part_among_others_has_no_records(model, tmp_path):
    save(tmp_path / "parts/a.jsonl", [json.dumps({"text": TEXT})])
    save(tmp_path / "parts/b.jsonl", [])
    result = command("rewrite", model, "parts", "--min-score", 0)
    assert [each["text"] for each in records(result.stdout)] == [REWRITTEN]
    assert "no records are in parts/b.jsonl" in result.stderr


def test_piped_records_after_a_stray_line_are_not_one_text(model):
    stdin = "SET\n" + 2 * (json.dumps({"text": TEXT}) + "\n")
    result = command("rewrite", model, "-", "--min-score", 0, "--on-error", "skip", stdin=stdin)
    assert [each["text"] for each in records(result.stdout)] == [REWRITTEN] * 2 and "<stdin>:1" in result.stderr


def test_a_records_own_layout_keeps_its_code(model, tmp_path):
    code = f"\n\n```\n{TEXT}\n```"
    source = save(tmp_path / "a.jsonl", [json.dumps({"text": TEXT + code, "layout": "markdown"})])
    run_job(Rewrite(model, min_score=0), source, "out.jsonl")
    assert [each["text"] for each in records((tmp_path / "out.jsonl").read_text())] == [REWRITTEN + code]


def test_a_closing_slash_asks_for_a_folder(model, tmp_path):
    run_job(Rewrite(model, min_score=0), save(tmp_path / "a.txt", [TEXT]), "out/")
    assert (tmp_path / "out/a.txt").read_text() == f"{REWRITTEN}\n"


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("rewrite a/x.txt b/x.txt -o out", "has the same name as a/x.txt"),
        ("rewrite a/x.txt -o a/x.txt", "is also an input"),
        ("rewrite a/x.txt --min-score nan", "must be from 0 to 1"),
        ("translate a/x.txt --on-error skip", "are for JSON lines"),
        ("rewrite a/x.txt --output-field new", "--output-field is for JSON lines"),
        ("rewrite a/x.txt --id-field key", "--id-field is for JSON lines"),
        ("rewrite a/x.jsonl -o out/", "one file of JSON lines"),
        ("rewrite a/x.txt --edits -o out.md", "one file of JSON lines"),
        ("rewrite a/x.txt --edits --output-field file", "is where a text's file goes"),
        ("rewrite a/x.jsonl --output-field edits", "is where the edits go"),
        ("translate a/x.jsonl --id-field key --output-field key", "the ids would be lost"),
        ("rewrite key.conll", "is a corpus"),
        ("resolve a/x.txt --scores -o out.conll", "only JSON lines"),
        ("resolve a -o out.jsonl", "is in x.jsonl and x.txt, and would count twice"),
        ("resolve a/x.txt --guidelines none --on-error skip -o out.jsonl", "knows no guidelines"),
    ],
)
def test_what_cannot_be_done_leaves_nothing(arguments, message, model, tmp_path):
    twin = '{"doc_key": "x.txt", "sentences": [["Hi", "Ana"]]}'
    for name, line in {"a/x.txt": "Hi Ana", "b/x.txt": "Hi", "a/x.jsonl": twin}.items():
        save(tmp_path / name, [line])
    write_documents([story(1)], "key.conll")
    name, *rest = arguments.split()
    assert message in command(name, model, *rest, check=False).error
    assert names_in(tmp_path) == ["a", "b", "key.conll"]


def killed(task, output, saves, source="in.jsonl", **options):
    """Run the job in another process, which gets SIGKILL with a chunk and a half written after so many saves."""

    def main():
        save, remaining = journal.Journal.save, iter(range(saves))

        def save_or_die(self):
            if next(remaining, None) is not None:
                return save(self)
            self.written.write(b'{"half": ')
            self.written.flush()
            return os.kill(os.getpid(), signal.SIGKILL)

        journal.Journal.save, sys.stdin = save_or_die, Path("in.jsonl").open()  # noqa: SIM115
        run_job(task, source, output, progress_bar=False, **options)

    process = multiprocessing.get_context("fork").Process(target=main)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize(
    "kind, more, output",
    [(Rewrite, {"min_score": 0}, "jsonl.gz"), (Resolve, {"scores": True}, "jsonl"), (Resolve, {}, "conllu")],
)
def test_a_killed_job_resumes_to_the_same_bytes(kind, more, output, model, tmp_path, caplog):
    lines = dump(90)
    lines[3] = lines[70] = "broken"
    save(tmp_path / "in.jsonl", lines)
    task = kind(model, text_field="contents", id_field="key", options={"max_tokens": 64}, **more)
    run_job(task, "in.jsonl", f"whole.{output}", on_error="skip")
    (tmp_path / f"out.{output}").write_text("earlier")
    for saves in (0, 2, 1):
        killed(task, f"out.{output}", saves, on_error="skip")
        assert (tmp_path / f"out.{output}").read_text() == "earlier"
    caplog.clear()
    with caplog.at_level("INFO"):
        assert run_job(task, "in.jsonl", f"out.{output}", on_error="skip", progress_bar=False) == 2
    assert 20 < int(caplog.messages[0].removeprefix("resuming after ").split()[0]) < 70
    assert [each.split(":")[1] for each in caplog.messages if "skipped in.jsonl" in each] == ["4", "71"]
    assert (tmp_path / f"out.{output}").read_bytes() == (tmp_path / f"whole.{output}").read_bytes()
    assert names_in(tmp_path) == ["in.jsonl", f"out.{output}", f"whole.{output}"]


def test_a_killed_translation_resumes_with_each_record_once(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    texts = [" ".join(each.sentences) for each in kit.documents()] * 3
    lines = [json.dumps({"key": key, "contents": text}) for key, text in enumerate(texts)]
    lines[2] = "broken"
    save(tmp_path / "in.jsonl", lines)
    task = Translate(kit.model("plain"), text_field="contents", loading={"beam": 1, "max_tokens": 16})
    run_job(task, "in.jsonl", "whole.jsonl", on_error="skip")
    for saves in (0, 1, 1):
        killed(task, "out.jsonl", saves, on_error="skip")
        assert not (tmp_path / "out.jsonl").exists()
    caplog.clear()
    with caplog.at_level("INFO"):
        assert run_job(task, "in.jsonl", "out.jsonl", on_error="skip", progress_bar=False) == 1
    assert 2 < int(caplog.messages[0].removeprefix("resuming after ").split()[0]) < len(texts)
    output = (tmp_path / "out.jsonl").read_text()
    assert [each["key"] for each in records(output)] == [0, 1, *range(3, len(texts))]
    assert output == (tmp_path / "whole.jsonl").read_text() and records(output)[0]["contents"] != texts[0]


def test_only_the_same_job_resumes(model, tmp_path):
    lines, copy = dump(40), shutil.copy(model, "model.pt")
    save(tmp_path / "in.jsonl", lines)
    options = {"max_tokens": 64, "link_windows": True, "given_mentions": False}
    killed(Rewrite(copy, text_field="contents", options=options), "out.jsonl", 1)
    shutil.copytree(".out.jsonl.job", ".other.jsonl.job")
    arguments = ["rewrite", copy, "in.jsonl", "--text-field", "contents", "--max-tokens", 64, "-o"]
    assert "differs in min_score; " in command(*arguments, "out.jsonl", "--min-score", 0.1, check=False).error
    with (tmp_path / copy).open("ab") as file:
        file.write(b"0")
    assert "differs in the model; " in command(*arguments, "out.jsonl", check=False).error
    shutil.copy(model, copy)
    assert "resuming after" in command(*arguments, "out.jsonl").stderr
    assert [each["key"] for each in records((tmp_path / "out.jsonl").read_text())] == list(range(40))

    save(tmp_path / "in.jsonl", lines[::-1])
    assert "differs in the input; " in command(*arguments, "other.jsonl", check=False).error
    assert "resuming" not in command(*arguments, "other.jsonl", "--restart").stderr
    assert [each["key"] for each in records((tmp_path / "other.jsonl").read_text())] == list(range(40))[::-1]


def test_standard_input_resumes_too(model, tmp_path, monkeypatch, caplog):
    save(tmp_path / "in.jsonl", dump(40))
    task = Rewrite(model, text_field="contents", options={"max_tokens": 64})
    with (tmp_path / "in.jsonl").open() as stdin, caplog.at_level("INFO"):
        monkeypatch.setattr("sys.stdin", stdin)
        killed(task, "out.jsonl", 1, "-")
        run_job(task, "-", "out.jsonl", progress_bar=False)
    assert caplog.messages[0].startswith("resuming after")
    assert [each["key"] for each in records((tmp_path / "out.jsonl").read_text())] == list(range(40))


def test_a_second_run_on_one_output_is_refused(model, tmp_path):
    save(tmp_path / "in.jsonl", dump(2))

    def engine(task, chunks):
        second = command("resolve", model, "in.jsonl", *FIELDS, "-o", "./out.jsonl", "--restart", check=False)
        assert second.error.endswith("out.jsonl: another run is writing it")
        return map(task.load(), chunks())

    run_job(Rewrite(model, text_field="contents"), "in.jsonl", "out.jsonl", engine=engine)
    assert [each["key"] for each in records((tmp_path / "out.jsonl").read_text())] == [0, 1]


def test_an_input_that_changes_during_the_job_gives_no_output(model, tmp_path):
    save(tmp_path / "in.jsonl", dump(2))

    def engine(task, chunks):
        save(tmp_path / "in.jsonl", dump(1))
        return map(task.load(), chunks())

    with pytest.raises(InputError, match="has changed while it was read"):
        run_job(Rewrite(model, text_field="contents"), "in.jsonl", "out.jsonl", engine=engine)
    assert not (tmp_path / "out.jsonl").exists()
