"""From raw text to an annotation tool, and from its export to scores, splits and a training."""

import json

import pytest

from fairseq_coref.documents import find_split, read_documents, write_documents
from tests import launch
from tests.documents.samples import sentence
from tests.documents.tools.kit import chained, fill
from tests.training import train

SUFFIXES = [".webanno", ".brat", ".label-studio.json"]


@pytest.fixture
def run(run_here):
    write_documents([sentence(f"Mia {n} herself", [(0, 0), (2, 2)], name=f"a/{n}") for n in range(10)], "corpus.conll")
    return run_here


def names(path):
    return sorted(document.name for document in read_documents(path))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_corpus_commands(run, suffix):
    run(f"convert corpus.conll out{suffix}")
    assert json.loads(run(f"score corpus.conll out{suffix} --json"))["conll"] == 100
    assert json.loads(run(f"stats out{suffix} --json"))["mentions"] == 20
    assert "herself" in run(f"view out{suffix}")
    assert "pass --overwrite" in run(f"convert corpus.conll out{suffix}", fails=True)
    assert "lost" in run(f"convert out{suffix} out{suffix} --overwrite", fails=True)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_new_split_leaves_nothing_of_the_old_one(run, tmp_path, suffix):
    run(f"convert corpus.conll out{suffix}")
    run(f"split out{suffix} data")
    assert find_split("data", "valid").name == f"dev{suffix}"
    assert "exists" in run(f"split out{suffix} data --seed 2", fails=True)
    run(f"split out{suffix} data --seed 2 --shares train=5,dev=5 --overwrite")
    assert sorted(names(f"data/train{suffix}") + names(f"data/dev{suffix}")) == names("corpus.conll")
    run(f"split out{suffix} data --output-format conllu --overwrite")
    assert not list(tmp_path.glob(f"data/*{suffix}"))


def test_a_flag_names_the_format_of_any_output(run, tmp_path):
    run("convert corpus.conll plain --output-format brat")
    assert run("convert plain/a~3.ann - --output-format webanno").startswith("#FORMAT=WebAnno TSV 3.3\n")
    assert "cannot go to standard output" in run("convert corpus.conll - --output-format brat", fails=True)
    assert "is also" in run("convert plain/a~3.ann plain/a~3.txt --output-format conll --overwrite", fails=True)


@pytest.mark.parametrize(
    "flags, message",
    [
        ("-o all.tsv", "can hold only one document"),
        ("-o kept.brat", "kept.brat: exists"),
        ("--output-format webanno", "name a file for webanno with -o"),
    ],
)
def test_resolve_refuses_an_output_before_it_loads_a_model(run, tmp_path, flags, message):
    fill(tmp_path, {"kept.brat/a.ann": "corrected"})
    assert message in run(f"resolve no-model corpus.conll {flags}", fails=True)


def test_resolve_writes_the_same_entities_for_every_tool(trained, run, tmp_path):
    fill(tmp_path, {"texts/one.txt": "🦊 Ana saw Tom.\r\n\r\nShe saw a fox. He left.", "texts/two.txt": "Rain fell."})
    for suffix in [".jsonl", *SUFFIXES]:
        launch.run("fairseq-coref", "resolve", trained[0], "texts", "-o", f"out{suffix}", cwd=tmp_path)
    launch.run("fairseq-coref", "resolve", trained[0], "texts/one.txt", "-o", "texts/one.ann", cwd=tmp_path)
    for output in ["texts/one.ann", *(f"out{suffix}" for suffix in SUFFIXES)]:
        found, expected = (next(read_documents(path)) for path in (output, "out.jsonl"))
        assert found.entities == sorted(expected.entities, key=lambda entity: entity.mentions) != []
    assert (tmp_path / "label-studio.xml").is_file() and (tmp_path / "texts/annotation.conf").is_file()


@pytest.mark.slow
def test_training_on_a_project_as_inception_exports_it(tiny_encoder, tmp_path):
    people = {"INITIAL_CAS": False, "anna": True, "ben": False}
    files = {
        f"export/annotation/{name}.txt/{person}.tsv": chained(name, links)
        for name in ("Ana", "Mia", "Kim")
        for person, links in people.items()
    }
    flags = "--train-subset export --hold-out 0.3 --max-update 1"
    refused = train(fill(tmp_path, files), tiny_encoder, tmp_path / "no", flags, check=False)
    assert "--annotator anna,ben" in refused.error
    assert train(tmp_path, tiny_encoder, tmp_path / "model", f"{flags} --annotator anna").logs("valid")
