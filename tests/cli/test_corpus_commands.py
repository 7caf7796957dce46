"""`convert`, `split` and `stats`."""

import gzip
import json
import subprocess
import sys

import pytest

from fairseq_coref.cli import main
from fairseq_coref.documents import find_split, read_documents, write_documents
from tests.documents.samples import CONLL, CONLLU, sentence


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.conll").write_text(CONLL, "utf-8")
    (tmp_path / "b.conllu").write_text(CONLLU, "utf-8")
    write_documents([sentence("a b", name=f"doc{number}") for number in range(20)], "corpus.jsonl")

    def run(command, fails=False):
        assert main(command.split()) == int(fails)
        printed = capsys.readouterr()
        return printed.err if fails else printed.out

    return run


def names(path):
    return [document.name for document in read_documents(path)]


def test_convert(run, tmp_path):
    run("convert a.conll new/a.conll.gz")
    assert gzip.decompress((tmp_path / "new/a.conll.gz").read_bytes()).decode() == CONLL
    assert run("convert b.conllu - --output-format conllu") == CONLLU
    records = map(json.loads, run("convert a.conll b.conllu -").splitlines())
    assert [record["doc_key"] for record in records] == ["bc/talk/00/talk_0001_2", "cuento"]


def test_convert_in_place(run, tmp_path):
    run("convert a.conll a.conll")
    assert (tmp_path / "a.conll").read_text("utf-8") == CONLL


def test_a_failed_conversion_leaves_the_old_output(run, tmp_path):
    (tmp_path / "cut.conll").write_text(CONLL + CONLL[:200], "utf-8")
    before = sorted(tmp_path.iterdir())
    assert "cut.conll:11: the document has no '#end document'" in run("convert cut.conll b.conllu", fails=True)
    assert "pass --overwrite" in run("convert a.conll corpus.jsonl b.conllu", fails=True)
    assert "out.txt: the name tells no format" in run("convert missing out.txt", fails=True)
    assert sorted(tmp_path.iterdir()) == before and (tmp_path / "b.conllu").read_text("utf-8") == CONLLU


def test_an_earlier_output_is_not_read_with_its_folder(run):
    run("convert corpus.jsonl data/corpus.jsonl")
    for command, output in [("split data data/parts", "data/parts/train"), ("convert data data/all.jsonl", "data/all")]:
        run(command)
        assert f"{output}.jsonl: lies in the input folder data" in run(f"{command} --overwrite", fails=True)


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
    "arguments, message",
    [
        ("a.conll out", "3 splits need as many documents of different names, but the input has 1"),
        ("corpus.jsonl out --folds 21", "21 folds need"),
        ("corpus.jsonl out --folds 0", "--folds must be at least 3"),
        ("corpus.jsonl a.conll out", "the inputs mix conll and jsonl"),
        ("corpus.jsonl a.conll", "a.conll: is a file"),
        ("corpus.jsonl . --shares new=1,corpus=1", "corpus.jsonl: exists"),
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
