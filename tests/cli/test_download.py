"""`fairseq-coref download`, always against a local server."""

import gzip
import re
import runpy
import tarfile

import pytest

from fairseq_coref.api.benchmarks import read_benchmarks
from fairseq_coref.augment.corpus.sentences import group_documents, read_sentences
from fairseq_coref.cli import main
from fairseq_coref.contrastive.sets import read_examples
from fairseq_coref.documents import find_split, read_documents
from fairseq_coref.tools.download import SOURCES, contrastive, corpora, craft, fetching, ntrex, parallel, tne
from fairseq_coref.tools.download.benchmarks import GAP, WINOBIAS
from fairseq_coref.tools.download.contrapro import HOME, SUBTITLES
from fairseq_coref.tools.download.corpora import GERDRACOR, GUM, LITBANK
from tests import mirror
from tests.encoders import clusters_of
from tests.launch import ROOT


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Downloads into tmp_path/out, with some of the published files changed, and returns the exit status."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def download(corpus, changes=None):
        with mirror.serve(mirror.published() | (changes or {})) as address:
            return main(["download", corpus, str(tmp_path / "out"), "--mirror", address])

    return download


def names(folder, split):
    return [document.name for document in read_documents(find_split(folder, split))]


@pytest.mark.parametrize(
    ("corpus", "licence", "train", "valid", "test"),
    [
        ("gum", "LICENSE.txt", ["GUM_bio_a", "GUM_news_b"], "GUM_bio_d", "GUM_news_t"),
        ("ontogum", "LICENSE.txt", ["GUM_bio_a", "GUM_news_b"], "GUM_bio_d", "GUM_news_t"),
        ("litbank", "README.md", [f"{n}_book_brat" for n in range(2, 10)], "1_book_brat", "0_book_brat"),
        ("gerdracor", "LICENSE", [f"{play}_Act1" for play in "ABCDEFGHK"], "I_Act1", "J_Act1"),
    ],
)
def test_a_corpus_comes_in_its_splits_with_its_licence(download, tmp_path, corpus, licence, train, valid, test):
    assert download(corpus) == 0
    out = tmp_path / "out"
    assert [names(out, split) for split in ("train", "valid", "test")] == [train, [valid], [test]]
    assert all(document.entities for document in read_documents(find_split(out, "train")))
    assert (out / licence).read_text()
    notice = (out / "SOURCE.md").read_text(encoding="utf-8")
    assert SOURCES[corpus].licence in notice and SOURCES[corpus].home.commit in notice
    assert "\n- Source: https://github.com/" in notice


def test_litbank_has_every_fold(download, tmp_path):
    assert download("litbank") == 0
    assert [names(tmp_path / f"out/folds/{n}", "test") for n in range(10)] == [[f"{n}_book_brat"] for n in range(10)]


def test_gerdracor_has_scenes_and_says_which_brackets_it_left_out(download, tmp_path, caplog):
    assert download("gerdracor") == 0
    assert names(tmp_path / "out/scenes", "test") == ["J_Act1_Scene1", "J_Act1_Scene2"]
    assert "bracket" in caplog.text


def test_the_potsdam_corpus_gets_names_and_a_split(download, tmp_path):
    assert download("pcc") == 0
    assert [names(tmp_path / "out", split)[:2] for split in ("dev", "test")] == [
        ["maz-008", "maz-018"],
        ["maz-009", "maz-019"],
    ]
    assert (tmp_path / "out/README.md").read_text() == "CC BY-NC-SA"


def test_the_published_potsdam_files_give_the_shared_copy(download, tmp_path, shared_data):
    with tarfile.open(shared_data / "coref/pcc/coreference-conll.tar.gz") as archive:
        members = {f"top/{member.name}": archive.extractfile(member).read() for member in archive if member.isfile()}
    assert download("pcc", {corpora.POTSDAM.archive: mirror.zipped(members)}) == 0
    for split in ("train", "dev", "test"):
        fetched, shared = (
            [(each.name, each.sentences, clusters_of(each)) for each in read_documents(find_split(folder, split))]
            for folder in (tmp_path / "out", shared_data / "coref/pcc")
        )
        assert fetched == shared


def test_democrat_comes_as_published(download, tmp_path):
    assert download("democrat") == 0
    documents = [each for path in sorted((tmp_path / "out").glob("*.jsonlines")) for each in read_documents(path)]
    assert [(each.name, clusters_of(each)) for each in documents] == [
        (split, [[(0, 0), (3, 3)]]) for split in ("dev", "test")
    ]


def test_contrapro_gets_its_context_from_the_subtitles(download, tmp_path):
    assert download("contrapro") == 0
    late, early = read_examples(tmp_path / "out/contrapro.json")
    assert (late.source_context, late.target_context) == (mirror.FILM[2:5], mirror.FILM_DE[2:5])
    assert (early.source_context, early.target_context) == (["The lamp fell."], ["Die Lampe fiel."])
    candidates = (tmp_path / "out/contrapro.text.de").read_text(encoding="utf-8")
    assert candidates == "Er bellt.\nEs bellt.\nSie zerbrach.\nEs zerbrach.\n"
    assert (tmp_path / "out/LICENSE").read_text() == "MIT"


@pytest.mark.parametrize(("corpus", "sizes"), [("gap", [1, 1, 1]), ("winobias", [4, 4]), ("winogender", [1])])
def test_a_benchmark_comes_ready_to_evaluate(download, tmp_path, caplog, corpus, sizes):
    assert download(corpus) == 0
    assert [len(benchmark.documents) for benchmark in read_benchmarks(tmp_path / "out")] == sizes
    assert (tmp_path / "out/LICENSE").read_text() == "Licence" and "WARNING" not in caplog.text


@pytest.mark.parametrize(
    ("corpus", "documents", "cluster"),
    [
        ("tne", ["tne_9", "tne_10"], ["Zoë", "she"]),
        ("craft", ["craft_101"], ["Mice", "they"]),
        ("gap", ["development-1"], ["Bo", "he"]),
        ("winobias", [f"winobias_{number}" for number in range(4)], ["cook", "he"]),
    ],
)
def test_the_recipe_of_the_english_model_reads_what_is_fetched(download, tmp_path, corpus, documents, cluster):
    assert download(corpus) == 0
    found = list(runpy.run_path(ROOT / "examples/en/corpora.py")[f"read_{corpus}"](tmp_path / "out"))
    assert [document.name for document in found] == documents
    assert [found[0].words[mention.last_word] for mention in found[0].entities[0].mentions] == cluster


def pairs_in(prefix):
    """The documents of a parallel corpus."""
    source, target = (next(prefix.parent.glob(f"{prefix.name}.{language}*")) for language in ("en", "de"))
    docids = prefix.with_suffix(".docids")
    sentences = read_sentences(source, target, "docids" if docids.exists() else "sentences", docids)
    return [[sentence[:2] for sentence in document] for document in group_documents(sentences)]


@pytest.mark.parametrize(
    ("corpus", "split", "documents"),
    [
        ("ted", "train", [[2, 3, 4, 5]]),
        ("ted", "dev", [[0, 1]] * 8),
        ("ted-pronoun-passages", "train", [[0, 1, 2, 3, 4], [2, 3, 4, 5]]),
        ("tatoeba", "train", [[0], [1], [2], [3], [4], [5]]),
        ("chat-bcontrast", "test", [[0, 1], [1]]),
        ("chat-wmt24", "dev", [[0, 1], [1]]),
        ("opensubtitles", "dev", [[0, 1], [2, 3, 4, 5]]),
    ],
)
def test_parallel_text_comes_in_documents_from_english_to_german(download, tmp_path, corpus, split, documents):
    assert download(corpus) == 0
    expected = [[(mirror.FILM[line], mirror.FILM_DE[line]) for line in lines] for lines in documents]
    assert pairs_in(tmp_path / "out" / split) == expected


@pytest.mark.parametrize(
    ("corpus", "name", "context", "right"),
    [
        ("discevalmt-en-fr", "anaphora.json", "The lamp fell.", "Elle casse."),
        ("contrapro-en-fr", "OpenSubs.current.src.gz", "The lamp fell.", "Il dit qu'elle casse."),
        ("mt-geneval", "geneval-context-wikiprofessions-2to1-test.en_de.en.gz", "She came.", "Die Köchin gewann."),
    ],
)
def test_a_contrastive_set_comes_ready_to_score(download, tmp_path, corpus, name, context, right):
    assert download(corpus) == 0
    [example] = read_examples(tmp_path / "out" / name)
    assert (example.source_context[-1], example.candidates[0]) == (context, right)


CUT_PAGE = {name: page.replace("}];", "};") for name, page in mirror.tne_pages().items()}
WINOBIAS_FILE = WINOBIAS.file("WinoBias/wino/data/pro_stereotyped_type2.txt.test")
LAST_OF_GUM = GUM.file("dep/GUM_news_t.conllu")
RUCOR = corpora.COREFUD_COPY.file("data/ru/CorefUD_Russian-RuCor/ru_rucor-corefud-dev.conllu")
TED_FILE = parallel.TED.file("data/IWSLT2017/concatenated_en2de_test_de.txt")
FRENCH_FILE = contrastive.FRENCH.file("OpenSubs/extracted/OpenSubs.c3.context.trg")
GENEVAL_FILE = contrastive.GENEVAL.file("data/context/geneval-context-wikiprofessions-2to1-test.en_es.en")
FAULTS = {
    "no talks": ("ted", TED_FILE, b"<html>", r"test_\*\.txt: are no parallel text: they have 5 and 1 lines"),
    "no sentences": ("tatoeba", parallel.TATOEBA.file("deu-eng.zip"), mirror.zipped({"a": ""}), "has no deu.txt"),
    "no dialogues": ("chat-bcontrast", parallel.BCONTRAST.file("dev.json"), b"<html>", "dev.json: does not hold"),
    "no chats": ("chat-wmt24", parallel.WMT24_CHAT.file("valid/en-de.csv"), b"<html>\n<p>", r"csv:2: is no row"),
    "no context": ("contrapro-en-fr", FRENCH_FILE, b"<html>", "has 1 lines, but the set needs 6"),
    "no separator": ("mt-geneval", GENEVAL_FILE, b"<html>", "expected the context, <sep>"),
    "no blocks": ("discevalmt-en-fr", contrastive.DISCEVALMT.file("test-sets/anaphora.json"), b"<p>", "anaphora.json"),
    "no commentaries": ("pcc", corpora.POTSDAM.archive, mirror.zipped({"top/README": ""}), "names no documents"),
    "no CoNLL-U": ("corefud-dev", RUCOR, b"<html>Log in</html>", "ru_rucor-corefud-dev"),
    "not parallel": ("ntrex", ntrex.HOME.file(ntrex.FILES["dev.de"]), b"<html>", "310 and 1 lines"),
    "missing": ("gum", LAST_OF_GUM, None, r"GUM_news_t\.conllu: the server answered 404"),
    "cut off": ("gum", LAST_OF_GUM, lambda request: request.answer(b"# newdoc", 99), "the download failed"),
    "empty": ("gum", GUM.file("dep/GUM_bio_a.conllu"), b"", "hold 1 documents, not 2"),
    "a web page": ("litbank", LITBANK.file("coref/conll/0_book_brat.conll"), b"<html>Log in</html>", "test.conll"),
    "no listing": ("gum", GUM.file("splits.md"), b"<html>", "names no documents for train"),
    "no archive": ("gerdracor", GERDRACOR.archive, b"<html>", "is not a sound zip archive"),
    "no JSON": ("contrapro", HOME.file("contrapro.json"), b"[1, 2", "is not valid JSON"),
    "short film": ("contrapro", SUBTITLES, mirror.zipped(mirror.subtitles(mirror.FILM[:4])), "line 6 of 1999_12_34"),
    "other film": ("contrapro", SUBTITLES, mirror.zipped(mirror.subtitles(mirror.FILM[::-1])), "2 examples differ"),
    "no table": ("gap", GAP.file("gap-test.tsv"), b"<html>", r"gap-test\.tsv\.gz:1: has no header"),
    "no brackets": ("winobias", WINOBIAS_FILE, b"<html>", r"type2\.txt\.test:1: expected a number"),
    "cut page": ("tne", tne.HOME.archive, mirror.zipped(CUT_PAGE), r"9\.html: has no readable value of nps"),
    "no pages": ("tne", tne.HOME.archive, mirror.zipped({"top/LICENSE": ""}), "no pages in data_interface/train"),
    "no articles": ("craft", craft.HOME.file("articles/ids/craft-pmids.txt"), b"<html>", "is no list of PubMed ids"),
    "short article": ("craft", craft.HOME.file("articles/txt/101.txt"), b"<html>", "marks more text than"),
    "no ids": ("contrapro", SUBTITLES, mirror.zipped({"README": ""}), r"0 files named \*\.de-en\.ids"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_download_leaves_nothing(download, tmp_path, capsys, fault):
    corpus, url, content, message = FAULTS[fault]
    assert download(corpus, {url: content}) == 1
    assert re.search(message, capsys.readouterr().err)
    assert not list(tmp_path.iterdir())


def test_a_busy_server_is_asked_again(download):
    answers = [lambda request: request.answer(mirror.conllu("GUM_news_t")), lambda request: request.send_error(503)]
    assert download("gum", {LAST_OF_GUM: lambda request: answers.pop()(request)}) == 0
    assert not answers


def test_names_in_an_archive_never_become_paths(download, tmp_path):
    strays = {"../stray": "x", "top/../../stray": "x", str(tmp_path / "stray"): "x"}
    assert download("gerdracor", {GERDRACOR.archive: mirror.zipped(mirror.dramas() | strays)}) == 0
    assert not [*tmp_path.rglob("stray"), *tmp_path.parent.glob("stray")]


@pytest.mark.parametrize(
    ("content", "message"),
    [(bytes(20_000), "is larger than"), (mirror.zipped({"zeros": bytes(20_000)}), "unpacks to more than")],
    ids=["packed", "unpacked"],
)
def test_an_archive_has_a_size_limit(download, monkeypatch, capsys, content, message):
    monkeypatch.setattr(fetching, "MAX_ARCHIVE_BYTES", 10_000)
    assert download("gerdracor", {GERDRACOR.archive: content}) == 1
    assert message in capsys.readouterr().err


def test_a_folder_with_files_is_left_alone(download, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine").write_text("kept")
    assert download("gum") == 1
    assert "exists already" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["mine"]


def test_the_real_plays_get_the_split_of_the_shared_copy(download, tmp_path, shared_data):
    """Only each act's first sentences are served, which is enough to place it."""
    members, expected = {}, {}
    for split in ("train", "dev", "test"):
        text = gzip.decompress((shared_data / f"coref/gerdracor/acts-{split}.conll.gz").read_bytes()).decode()
        acts = re.findall(r"#begin document \((.+?)\)(.+?\r\n\r\n)", text, re.DOTALL)
        expected[split] = [name for name, _ in acts]
        for name, start in acts:
            for file in (name, name.replace(".part", "_Scene1.part")):
                members[f"top/conll/part/{file}"] = f"#begin document ({file}){start}#end document\r\n"
    assert download("gerdracor", {GERDRACOR.archive: mirror.zipped(members)}) == 0
    assert {split: names(tmp_path / "out", split) for split in expected} == expected
