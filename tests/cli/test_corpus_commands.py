"""`convert`, `split` and `stats`."""

import gzip
import json
import subprocess
import sys

import pytest

from fairseq_coref.documents import find_split, read_documents, write_documents
from tests.documents.samples import CONLL, CONLLU, sentence


@pytest.fixture
def run(tmp_path, run_here):
    (tmp_path / "a.conll").write_text(CONLL, "utf-8")
    (tmp_path / "b.conllu").write_text(CONLLU, "utf-8")
    write_documents([sentence("a b", name=f"doc{number}") for number in range(20)], "corpus.jsonl")
    return run_here


def names(path):
    return [document.name for document in read_documents(path)]


def test_convert(run, tmp_path):
    run("convert a.conll new/a.conll.gz")
    assert gzip.decompress((tmp_path / "new/a.conll.gz").read_bytes()).decode() == CONLL
    assert run("convert b.conllu - --output-format conllu") == CONLLU
    records = map(json.loads, run("convert a.conll b.conllu -").splitlines())
    assert [record["doc_key"] for record in records] == ["bc/talk/00/talk_0001_2", "cuento"]


def test_convert_replaces_a_file_only_on_request(run, tmp_path):
    assert "b.conllu: exists" in run("convert a.conll b.conllu", fails=True)
    assert (tmp_path / "b.conllu").read_text("utf-8") == CONLLU
    run("convert a.conll b.conllu --overwrite")
    assert names("b.conllu") == names("a.conll")


@pytest.mark.parametrize(
    "command",
    [
        "convert a.conll a.conll --overwrite",
        "convert linked a.conll --overwrite",
        "split corpus.jsonl . --shares new=1,corpus=1 --overwrite",
        "resolve en linked -o a.conll",
        "resolve model a.conll -o model/config.json",
        "evaluate en b.conllu a.conll -o linked/c.conll",
        "view page.html -o page.html",
        "view a.conll --gold page.html -o page.html",
    ],
)
def test_no_command_writes_over_an_input(run, tmp_path, command):
    for name in ["model/config.json", "linked/c.conll", "page.html"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).hardlink_to(tmp_path / "a.conll") if "linked" in name else (tmp_path / name).write_text("a")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert "which would be lost" in run(command, fails=True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_shard_is_not_written_where_the_next_would_read_it(run):
    assert "other shards would read it" in run("resolve en . -o 0.jsonl --num-shards 2", fails=True)


def test_convert_takes_predictions_where_only_one_set_fits(run, tmp_path):
    record = {"tokens": ["a", "b"], "clusters": [[[0, 0], [1, 1]]], "predicted_clusters": []}
    (tmp_path / "both.jsonl").write_text(json.dumps(record))
    assert "(0)" not in run("convert both.jsonl - --output-format conll")
    assert record.items() <= json.loads(run("convert both.jsonl -")).items()


def test_a_failed_conversion_leaves_the_old_output(run, tmp_path):
    (tmp_path / "cut.conll").write_text(CONLL + CONLL[:200], "utf-8")
    before = sorted(tmp_path.iterdir())
    assert "cut.conll:11: the document has no '#end document'" in run(
        "convert cut.conll b.conllu --overwrite", fails=True
    )
    assert "pass --overwrite" in run("convert a.conll corpus.jsonl b.conllu", fails=True)
    assert "out.txt: the name tells no format" in run("convert missing out.txt", fails=True)
    assert sorted(tmp_path.iterdir()) == before and (tmp_path / "b.conllu").read_text("utf-8") == CONLLU


def test_an_earlier_output_is_not_read_with_its_folder(run):
    run("convert corpus.jsonl data/corpus.jsonl")
    run("convert data data/all.jsonl")
    assert "data/all.jsonl: lies in the input folder data" in run("convert data data/all.jsonl --overwrite", fails=True)
    assert "is in all.jsonl and corpus.jsonl, and would count twice" in run("split data data/parts", fails=True)


def test_split_depends_on_the_seed_and_the_names_alone(run):
    assert "out/train.jsonl: 16 documents, 32 words" in run("split corpus.jsonl out")
    train, dev, test = (names(find_split("out", name)) for name in ["train", "valid", "test"])
    assert (len(dev), len(test)) == (2, 2) and sorted(train + dev + test) == sorted(names("corpus.jsonl"))
    write_documents(list(read_documents("corpus.jsonl"))[::-1], "reversed.conll")
    run("split reversed.conll same")
    run("split corpus.jsonl other --seed 2")
    assert names("same/dev.conll")[::-1] == dev != names("other/dev.jsonl")


def test_split_by_numbers_in_order(run):
    run("split corpus.jsonl out --shares test=3,dev=1,train=16 --in-order --output-format conllu")
    assert (names("out/test.conllu"), names("out/dev.conllu")) == (["doc0", "doc1", "doc2"], ["doc3"])


def test_parts_of_a_text_stay_together(run):
    write_documents([sentence("a", name=f"nw/a_000{text}_{part}") for text in "123" for part in "012"], "parts.conll")
    run("split parts.conll out")
    for split in ["train", "dev", "test"]:
        assert len({name[:-2] for name in names(f"out/{split}.conll")}) == 1


def test_folds_test_each_document_once(run):
    run("split corpus.jsonl out --folds 3")
    everything = sorted(names("corpus.jsonl"))
    assert sorted(name for fold in "012" for name in names(f"out/{fold}/test.jsonl")) == everything
    assert all(sorted(names(f"out/{fold}")) == everything for fold in "012")


@pytest.mark.parametrize(
    "first, second, left",
    [
        ("", "--shares train=9,dev=1", "dev.jsonl train.jsonl"),
        ("", "--output-format conll --seed 2", "dev.conll test.conll train.conll"),
        ("--folds 5", "--folds 3", "0 1 2"),
        ("--folds 3", "", "dev.jsonl test.jsonl train.jsonl"),
        ("", "--folds 3", "0 1 2"),
    ],
)
def test_a_new_split_leaves_nothing_of_the_earlier_one(run, tmp_path, first, second, left):
    run(f"split corpus.jsonl out {first}")
    assert "pass --overwrite" in run(f"split corpus.jsonl out {second}", fails=True)
    assert "removed with the earlier split" in run(f"split corpus.jsonl out {second} --overwrite")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == left.split()


def test_a_new_split_removes_no_file_of_the_users(run, tmp_path):
    run("split corpus.jsonl out --shares train=9,held=1")
    run("convert a.conll out/test.conll")
    run("convert corpus.jsonl out/all.conll")
    again = "split corpus.jsonl out --shares train=9,dev=1 --overwrite"
    assert "out/held.jsonl: has documents that the new split deals out again" in run(again, fails=True)
    (tmp_path / "out/held.jsonl").unlink()
    assert "removed" not in run(again)


def test_a_split_of_other_names_is_not_left_beside_the_new_one(run):
    run("split corpus.jsonl out --shares training=9,testing=1")
    assert "out/testing.jsonl: has documents" in run("split corpus.jsonl out --overwrite", fails=True)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("a.conll out", "3 splits need as many documents of different names, but the input has 1"),
        ("corpus.jsonl out --folds 21", "21 folds need"),
        ("corpus.jsonl out --folds 0", "--folds must be at least 3"),
        ("corpus.jsonl a.conll out", "the inputs mix conll and jsonl"),
        ("corpus.jsonl a.conll", "a.conll: is a file"),
        ("corpus.jsonl . --shares new=1,corpus=1", "corpus.jsonl: is also an input"),
    ],
)
def test_split_refuses(run, tmp_path, arguments, message):
    assert message in run(f"split {arguments}", fails=True)
    assert len(list(tmp_path.iterdir())) == 3


def test_stats(run):
    counts = json.loads(run("stats a.conll b.conllu --json --max-span-words 1,2"))
    assert counts["inputs"]["b.conllu"]["words"] == 10
    expected = {"documents": 2, "words": 16, "mentions": 8, "singletons": 0, "zero_mentions": 1}
    assert expected.items() <= counts.items() and counts["discontinuous_mentions"] == 1
    assert counts["reachable_mentions"] == {"1": 6, "2": 7}
    rows = [" ".join(line.split()) for line in run("stats a.conll corpus.jsonl --max-span-words 1").splitlines()]
    assert "documents 1 20 21" in rows and "reachable at width 1 3 (75.0%) 0 3 (75.0%)" in rows


def test_reading_a_corpus_imports_nothing_heavy(run):
    code = (
        "import sys; from fairseq_coref.cli import main; main(['convert', 'b.conllu', 'c.jsonl']); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "fairseq_coref.documents" in modules and not {"torch", "spacy", "numpy", "regex"} & set(modules)
