"""The examples, started on a DATA folder that does not exist. A local server stands in for the web."""

import re
import shlex
from pathlib import Path

import pytest

from fairseq_coref.contrastive.sets import read_examples
from fairseq_coref.documents import find_split, read_documents, read_lines
from fairseq_coref.tools.download.corpora import GUM
from fairseq_coref.tools.experiment.grid import Grid
from tests import mirror
from tests.launch import ROOT
from tests.manual.pages import Block
from tests.manual.shell import run_page

EXAMPLES = ROOT / "examples"
LONGER_TEXT = {  # enough words for word vectors
    GUM.file("coref/ontogum/conllu/GUM_bio_a.conllu"): mirror.conllu("GUM_bio_a")
    + b"".join(b"\n1\t%s\t_\t_\t_\t_\t0\t_\t_\t_\n" % word for word in b"Ana said she left".split() * 4)
}


class Reached(Exception):
    """Carries the arguments of the first long command."""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs a script up to its first training, or else the subcommand `until`, and returns that command's arguments."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def start(command, until="experiment"):
        def intercept(program, arguments):
            if program == "fairseq-train" or arguments[0] == until:
                raise Reached(arguments)
            return [*arguments, "--mirror", address] if arguments[0] == "download" else arguments

        script = Block(1, "sh", f"{shlex.quote(str(EXAMPLES))}/{command}", None, None)
        with mirror.serve(mirror.published() | LONGER_TEXT) as address, pytest.raises(Reached) as reached:
            run_page(Path("example"), [script], intercept)
        return reached.value.args[0]

    return start


def assert_has_the_files_of(grid_file, data):
    grid = Grid.read(grid_file)
    flags = " ".join(flag for setting in grid.settings.values() for flag in setting.flags)
    subsets = ",".join(re.findall(r"--(?:train|valid)-subset (\S+)", flags)).split(",")
    for name in {*subsets, *grid.tests.values()}:
        assert any(document.entities for document in read_documents(find_split(data, name))), name
    for name in filter(None, ",".join(re.findall(r"--target-text (\S+)", flags)).split(",")):
        assert Path(data, name).read_text(encoding="utf-8").strip()


def test_ontogum_is_trained_on_as_conll(start):
    corpus, *flags = start("ontogum/train.sh corpus out")
    train = find_split(corpus, flags[flags.index("--train-subset") + 1])
    assert [document.name for document in read_documents(train)] == ["GUM_bio_a", "GUM_news_b"]


def test_the_family_gets_its_corpus_and_word_vectors(start, tmp_path):
    _, grid, data, *_ = start("ontogum/family.sh data out")
    assert_has_the_files_of(grid, data)
    assert "she " in (tmp_path / "out/window2.txt").read_text(encoding="utf-8")


def test_litbank_is_fetched(start):
    corpus, *_ = start("litbank/run.sh litbank en out")
    assert len(list(read_documents(find_split(corpus, "train")))) == 8


def test_the_cross_lingual_grid_gets_every_file(start):
    _, grid, data, *_ = start("cross_lingual/run.sh data out --all")
    assert_has_the_files_of(grid, data)
    assert len(list(read_documents(f"{data}/de-test119.conll"))) == 119


def test_the_adversary_gets_its_files_and_reads_neither_the_diagnostic_nor_a_test(start):
    _, grid, data, *_ = start("adversary/run.sh data out")
    assert_has_the_files_of(grid, data)
    reads, diagnostic = (set(read_lines(Path(data, name))) for name in ("de-raw.txt", "parallel.de"))
    assert (len(reads - diagnostic), len(diagnostic)) == (10, 300)
    assert next(read_lines(Path(data, "parallel.fr"))) == "dev.fr 0"
    assert [(each.name, each.entities) for each in read_documents(Path(data, "fr-raw.jsonl"))] == [("dev", [])]


def test_real_translation_gets_its_corpora(start):
    corpora = [word for word in start("real_translation/run.sh data out", "prepare") if word.startswith("data/")]
    assert len(corpora) == 5 and all(Path(f"{corpus}.docids").is_file() for corpus in corpora)
    assert Path("data/mt/contrapro/contrapro.json").is_file()


def test_the_contrapro_experiment_gets_its_corpora(start, tmp_path):
    for made in ("corpus/log", "data.log"):  # these steps need the real models
        (tmp_path / "out" / made).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / made).touch()
    _, _, reference, *_ = start("contrapro/run.sh data out", "contrapro")
    assert len(read_examples(reference)) == 2
    names = re.findall(r'"([a-z-]+/(?:train|dev|test))"', "".join(map(Path.read_text, EXAMPLES.glob("contrapro/*.py"))))
    assert names and all(any(Path("data/mt").glob(f"{name}.en*")) for name in names)


def test_the_untrained_choice_gets_its_running_text(start):
    _, _, source, reference, *_ = start("contrapro/untrained.sh data out", "pronouns")
    assert len(Path(source).read_text("utf-8").splitlines()) == len(Path(reference).read_text("utf-8").splitlines()) > 1
