import itertools
import subprocess
import sys

from fairseq_coref.contrastive.sets import read_examples
from tests.launch import ROOT

TOY = ROOT / "examples/toy_translation"


def noun_pairs(text, split):
    """The pairs of nouns that share a document, told from the text alone."""
    lines, docids = (
        (text / f"{split}.{suffix}").read_text(encoding="utf-8").splitlines() for suffix in ("en", "docids")
    )
    documents = itertools.groupby(zip(docids, lines, strict=True), key=lambda row: row[0])
    texts = {" ".join(line for _, line in rows).lower().replace(".", "") for _, rows in documents}
    nouns = (frozenset(noun for the, noun in itertools.pairwise(each.split()) if the == "the") for each in texts)
    return texts, {pair for pair in nouns if len(pair) == 2}


def test_the_test_set_is_unseen_and_only_clusters_decide_it(tmp_path):
    subprocess.run([sys.executable, TOY / "generate.py", tmp_path, "--train", "2000"], check=True)
    for trained, tested in zip(noun_pairs(tmp_path, "train"), noun_pairs(tmp_path, "test"), strict=True):
        assert len(tested) > 10
        assert not trained & tested
    examples = read_examples(tmp_path / "test.contrastive.jsonl")
    assert {example.tags["distance"] for example in examples} == set("0123")
    twins = [pair for pair in itertools.pairwise(examples) if pair[1].tags["category"] == "swapped"]
    assert len(twins) > 100
    for one, other in twins:
        assert (one.source, one.source_context, one.target_context) == (
            other.source,
            other.source_context,
            other.target_context,
        )
        assert one.candidates[0] in other.candidates[1:]


def test_the_short_run_meets_its_goals_and_a_miss_fails(tmp_path):
    result = subprocess.run([TOY / "run.sh", tmp_path, "--short"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    rows = {name: cells for name, *cells in map(str.split, result.stdout.replace("/", "").splitlines()[1:4])}
    assert max(map(float, rows["sentence-level"][:6])) <= 50
    assert min(map(float, rows["annotation"][:6] + rows["cadec-output-labels"][:6])) >= 95

    (tmp_path / "sentence-level").rename(tmp_path / "cadec")
    miss = subprocess.run([sys.executable, TOY / "table.py", tmp_path, "cadec"], capture_output=True, text=True)
    assert (miss.returncode, miss.stderr) == (1, "cadec misses its goal of 95 to 100% on 'alone'\n")
