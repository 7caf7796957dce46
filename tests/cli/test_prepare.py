import json
import pickle
import random

import pytest

from fairseq_coref.api.preparation import pipeline, workers
from fairseq_coref.augment import Passage, PreparedFolder, make_windows, read_passages
from fairseq_coref.augment.corpus import chunks
from fairseq_coref.cli import main
from fairseq_coref.errors import InputError
from tests.augment.helpers import plain, write_corpus
from tests.launch import run

DOCUMENT_LENGTHS = [1, 3, 23, 2, 6]
WORDS = ["Ana", "Öz", "lamp", "saw", "the", "red", "old", "house"]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    """So that chunks begin in the middle of documents."""
    for module in (chunks, pipeline):
        monkeypatch.setattr(module, "CHUNK_SENTENCES", 5)


@pytest.fixture
def corpus(tmp_path):
    """Every document's repeats of a word are a cluster."""
    rng = random.Random(0)
    documents = [[rng.choices(WORDS, k=rng.randint(2, 5)) for _ in range(length)] for length in DOCUMENT_LENGTHS]
    records = []
    for sentences in documents:
        words = [word for sentence in sentences for word in sentence]
        clusters = [[[n, n] for n, each in enumerate(words) if each == word] for word in sorted(set(words))]
        records.append({"sentences": sentences, "clusters": clusters})
    lines = [" ".join(sentence) for sentences in documents for sentence in sentences]
    docids = [str(number) for number, length in enumerate(DOCUMENT_LENGTHS) for _ in range(length)]
    return write_corpus(
        tmp_path / "c", en=lines, de=[line[::-1] for line in lines], docids=docids, clusters_jsonl=records
    )


def prepare(output, *arguments):
    return main(["prepare", str(output), "-s", "en", "-t", "de", *map(str, arguments)])


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("kind, context", [("sentencepiece", 3), ("subword-nmt", 1)])
def test_stored_windows_are_those_of_translation_time(tmp_path, corpus, kind, context):
    assert (
        prepare(tmp_path / "out", "--train", corpus, "--subwords", kind, "--vocab-size", 50, "--context", context) == 0
    )
    folder = PreparedFolder(tmp_path / "out")
    split = pickle.loads(pickle.dumps(folder.split("train")))
    passages = read_passages(f"{corpus}.en", "docids", f"{corpus}.clusters.jsonl", f"{corpus}.docids")
    expected = [
        plain(window) for windows in make_windows(passages, folder.source_tokenizer, context) for window in windows
    ]
    assert [plain(split.window(n)) for n in range(len(split))] == expected
    assert sum(bool(clusters) for _, clusters in expected) > 20
    assert [len(sentences) for sentences, _ in expected[:5]] == [1, 1, 2, min(3, context + 1), 1]
    assert (split.positions == 0).nonzero()[0].tolist() == [0, 1, 4, 27, 29]
    for n in range(len(split)):
        assert folder.target_tokenizer.decode(split.target(n)) == split.target_text(n) == split.source_text(n)[::-1]


def test_corpora_of_several_kinds_mix(tmp_path, corpus, capsys):
    voita = write_corpus(tmp_path / "v", en=["a _eos b", "c"], de=["A _eos B", "C"])
    loose = write_corpus(tmp_path / "l", en="abcde", de="ABC E")
    assert prepare(tmp_path / "out", "--train", voita, loose, f"{loose}:sentences", corpus) == 0
    split = PreparedFolder(tmp_path / "out").split("train")
    assert split.positions.tolist()[:16] == [0, 1, 0, 0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 1]
    assert (split.target_sizes[6], split.has_clusters) == (1, True)
    assert capsys.readouterr().out.splitlines()[2].split()[:3] == ["train", "48", "14"]


def test_workers_and_shards_give_the_same_bytes(tmp_path, corpus):
    assert prepare(tmp_path / "one", "--train", corpus) == 0
    assert prepare(tmp_path / "workers", "--train", corpus, "--workers", 2) == 0
    for shard in (2, 0, 1):
        with pytest.raises(InputError, match="finish"):
            PreparedFolder(tmp_path / "shards")
        assert prepare(tmp_path / "shards", "--train", corpus, "--num-shards", 3, "--shard-id", shard) == 0
    assert content(tmp_path / "one") == content(tmp_path / "workers") == content(tmp_path / "shards")


def test_resuming_encodes_only_what_is_missing(tmp_path, corpus, monkeypatch):
    encode, calls = workers.ChunkJob.__call__, []

    def interrupted_once(job, chunk, path):
        calls.append(path.name)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return encode(job, chunk, path)

    assert prepare(tmp_path / "one", "--train", corpus) == 0
    monkeypatch.setattr(workers.ChunkJob, "__call__", interrupted_once)
    assert [prepare(tmp_path / "out", "--train", corpus) for _ in range(3)] == [130, 0, 0]
    assert calls == [f"{number}.npz" for number in (0, 1, 2, 3, 3, 4, 5, 6)]
    assert content(tmp_path / "out") == content(tmp_path / "one")


def test_splits_can_be_added_and_replaced(tmp_path, corpus):
    assert prepare(tmp_path / "out", "--train", corpus, "--context", 2, "--separate-vocabularies") == 0
    before = content(tmp_path / "out")
    assert before["dict.en.txt"] != before["dict.de.txt"]
    for line in ("Ana saw", "the lamp"):
        assert prepare(tmp_path / "out", "--split", "ted", write_corpus(tmp_path / "t", en=[line], de=["anA"])) == 0
        folder = PreparedFolder(tmp_path / "out")
        assert (folder.split_names, folder.context, folder.split("ted").source_text(0)) == (["train", "ted"], 2, line)
    del before["prepared.json"]
    assert before.items() <= content(tmp_path / "out").items()
    corpus.with_suffix(".clusters.jsonl").unlink()  # they are English
    backwards = ["-s", "de", "-t", "en", "--subwords-from", tmp_path / "out"]
    assert prepare(tmp_path / "back", "--test", corpus, *backwards) == 0
    assert content(tmp_path / "back")["test.de-en.de.bin"] == before["train.en-de.de.bin"]


def test_a_contrastive_set(tmp_path, corpus):
    example = {"source": "the lamp", "correct": "pmal", "incorrect": ["der dlo", ""]}
    longer = {
        **example,
        "source_context": ["Ana", "old lamp"],
        "target_context": ["dlo"],
        "clusters": [[[1, 0, 8], [2, 4, 8]]],
    }
    write_corpus(tmp_path / "set", jsonl=[example, longer])
    assert prepare(tmp_path / "out", "--train", corpus, "--contrastive", "dev", tmp_path / "set.jsonl") == 0
    folder = PreparedFolder(tmp_path / "out")
    split = folder.split("dev")
    assert split.example_sentences.tolist() == [0, 3]
    assert [folder.target_tokenizer.decode(ids) for ids in split.candidates(3)] == ["pmal", "der dlo", ""]
    assert [split.target_text(n) for n in (1, 2, 3)] == ["", "dlo", "pmal"]
    assert [mention.text for mention in split.window(3).clusters[0]] == ["old lamp", "lamp"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--test", "{c}", "--vocab-size", "60"], "prepared with other subwords"),
        (["--test", "{c}", "--context", "1"], "prepared with --context 3"),
        (["--test", "{c}", "--context", "4"], "from 0 to 3"),
        (["--train", "{c}", "{c}"], "learned from other training text"),
        (["--test", "{c}.en"], "c.en.en: no such file"),
        (["--test", "{c}:group"], "after a colon may come one of"),
        (["--split", "../up", "{c}"], "letters, digits"),
        (["--test", "{c}", "--split", "test", "{c}"], "its own name"),
        (["--test", "{c}", "--num-shards", "2", "--shard-id", "2"], "--shard-id from 0"),
        (["--test", "{c}", "--dictionary", "{c}.en"], "needs the --subword-model"),
        (["--test", "{c}", "--resolver", "absent.pt"], "absent.pt: No such file"),
        ([], "nothing to prepare"),
    ],
)
def test_refusals_leave_the_folder_as_it_was(tmp_path, corpus, capsys, arguments, message):
    assert prepare(tmp_path / "out", "--train", corpus) == 0
    before = content(tmp_path / "out")
    assert prepare(tmp_path / "out", *(each.format(c=corpus) for each in arguments)) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert content(tmp_path / "out") == before


def test_a_fault_in_the_last_corpus_is_found_before_anything_is_written(tmp_path, corpus, capsys):
    short = write_corpus(tmp_path / "short", en="ab", de="a")
    assert prepare(tmp_path / "out", "--train", corpus, "--test", short) == 1
    assert "short.en:2: has no counterpart" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_damaged_and_newer_folders_are_refused(tmp_path, corpus):
    assert prepare(tmp_path / "out", "--train", corpus) == 0
    table, manifest = tmp_path / "out/side/train.mentions.bin", tmp_path / "out/prepared.json"
    table.write_bytes(table.read_bytes()[:-4])
    with pytest.raises(InputError, match=r"train\.mentions\.idx: is damaged"):
        PreparedFolder(tmp_path / "out").split("train")
    manifest.write_text(json.dumps({"version": 2}))
    with pytest.raises(InputError, match="has format 2"):
        PreparedFolder(tmp_path / "out")


def test_stock_fairseq_writes_the_same_files_and_trains_on_ours(tmp_path, corpus):
    out, stock = tmp_path / "out", tmp_path / "stock"
    assert prepare(out, "--train", corpus, "--valid", corpus, "--vocab-size", 50) == 0
    tokenizer = PreparedFolder(out).source_tokenizer
    texts = {lang: corpus.with_suffix(f".{lang}").read_text(encoding="utf-8").splitlines() for lang in ("en", "de")}
    subwords = {lang: [" ".join(tokenizer.segment(line)[0]) for line in lines] for lang, lines in texts.items()}
    dictionaries = ["--srcdict", out / "dict.en.txt", "--tgtdict", out / "dict.de.txt"]
    prefix = write_corpus(tmp_path / "subwords", **subwords)
    run("fairseq-preprocess", "-s", "en", "-t", "de", "--trainpref", prefix, "--destdir", stock, *dictionaries)
    tables = {name: data for name, data in content(stock).items() if name.startswith("train.")}
    assert len(tables) == 4
    assert tables.items() <= content(out).items()

    sizes = [
        f"--{side}-{size}" for side in ("encoder", "decoder") for size in ("layers=1", "embed-dim=8", "ffn-embed-dim=8")
    ]
    flags = ["--optimizer", "adam", "--max-tokens", 999, "--max-update", 1, "--no-save", "--log-format", "json"]
    [valid] = run("fairseq-train", out, "--arch", "transformer", *sizes, *flags, "--num-workers", 0).logs("valid")
    assert 0 < float(valid["valid_loss"]) < 20


@pytest.mark.parametrize(
    "given, loaded",
    [
        ([None, None, "fp32", "fp32"], [None, "fp32"]),
        (["fp32", None, "bf16", None], ["fp32", "bf16", None]),
    ],
)
def test_a_split_is_resolved_again_for_another_precision_but_stays_in_fp32(
    given, loaded, corpus, tmp_path, trained, monkeypatch
):
    from fairseq_coref.api.resolver import Resolver

    asked, load = [], Resolver.load
    monkeypatch.setattr(Resolver, "load", lambda path, **how: asked.append(how["precision"]) or load(path, **how))
    for precision in given:
        flags = ["--precision", precision] if precision else []
        assert prepare(tmp_path / "out", "--train", corpus, "--vocab-size", 60, "--resolver", trained[0], *flags) == 0
    assert asked == loaded


def test_the_resolver_gives_training_and_translation_the_same_windows(tmp_path, trained):
    from fairseq_coref.api.resolver import Resolver
    from tests.encoders import story

    documents = [[" ".join(words) for words in story(seed, scenes=3).sentences] for seed in (40, 41)]
    lines = [*documents[0], "", *documents[1]]
    prefix = write_corpus(tmp_path / "c", en=lines, de=lines)
    run(
        "fairseq-coref",
        "prepare",
        tmp_path / "out",
        "-s",
        "en",
        "-t",
        "de",
        "--train",
        prefix,
        "--resolver",
        trained[0],
    )
    folder = PreparedFolder(tmp_path / "out")
    split = folder.split("train")
    in_use = make_windows(map(Passage, documents), folder.source_tokenizer, 3, Resolver.load(trained[0]))
    stored = [plain(split.window(n)) for n in range(len(split))]
    assert stored == [plain(window) for windows in in_use for window in windows]
    assert any(clusters for _, clusters in stored)


def test_a_stray_blank_line_and_a_corpus_without_clusters_get_warnings(tmp_path, corpus, caplog):
    lines = ["a"] * 200 + [""] + ["b"] * 200
    assert prepare(tmp_path / "out", "--train", corpus, write_corpus(tmp_path / "stray", en=lines, de=lines)) == 0
    assert "stray: its documents are very long" in caplog.text
    assert "stray: has no cluster file" in caplog.text
