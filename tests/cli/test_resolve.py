import json
import os
import subprocess
import sys

import pytest
import torch

from fairseq_coref.api.resolver import Resolver
from fairseq_coref.documents import document_from_text, read_documents, write_documents
from tests.encoders import clusters_of, document, story
from tests.launch import run


@pytest.fixture(scope="module")
def model(trained):
    return trained[0]


def resolve(model, *arguments, **options):
    result = run("fairseq-coref", "resolve", model, *arguments, **options)
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_raw_text_gets_exact_offsets_and_progress(model):
    text = "Dr. Öz (1901--77) left.\r\n\n\nAna  saw Tom. She saw a 🦊 fox.\tHe left."
    result = run("fairseq-coref", "resolve", model, "-", stdin=text)
    output = json.loads(result.stdout)
    words = [word for sentence in output["sentences"] for word in sentence]
    assert output["text"] == text
    assert output["clusters"]
    for by_word, by_char in zip(output["clusters"], output["char_clusters"], strict=True):
        for (first, last), (start, end) in zip(by_word, by_char, strict=True):
            assert "".join(text[start:end].split()) == "".join(words[first : last + 1])
    assert "resolving" in result.stderr
    assert "WARNING" not in result.stderr


def test_heads_come_from_the_tree_where_there_is_one(model):
    heads = {}
    for name, parents in {"tree": [1, -1, 1, 1], "none": None}.items():
        text = document(["Ana saw Tom ."], parents=parents)
        (resolved,) = Resolver.load(model).resolve([text], singletons=True)
        heads[name] = {mention.head_word for entity in resolved.entities for mention in entity.mentions}
    assert heads == {"tree": {None}, "none": {0, 2}}


def test_degenerate_texts_give_one_result_each_alone_and_beside_a_long_one(model, tmp_path):
    texts = ["", " \n", "Hi", "Ana saw Tom. She left. " * 1000, "Hi .", "Rain fell."]
    paths = [tmp_path / f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    outputs = resolve(model, *paths)
    assert [output["text"] for output in outputs] == texts
    assert any(cluster[-1][0] - cluster[0][0] > 24 for cluster in outputs[3]["clusters"])  # across segments
    resolver = Resolver.load(model)
    for text, output in zip(texts, outputs, strict=True):
        alone = clusters_of(*resolver.resolve([document_from_text(text)]))
        assert alone == sorted([tuple(span) for span in cluster] for cluster in output["clusters"])


@pytest.mark.parametrize("name", ["out.conll", "out.jsonl.gz", "out.conllu"])
def test_evaluate_equals_resolve_then_score_and_the_validation(name, trained, stories, tmp_path):
    model, training = trained
    key = stories / "dev.jsonl.gz"
    resolve(model, key, "-o", tmp_path / name)
    scored = json.loads(run("fairseq-coref", "score", key, tmp_path / name, "--json").stdout)
    evaluated = json.loads(run("fairseq-coref", "evaluate", model, key, "--json").stdout)
    assert scored["conll"] == evaluated["conll"]
    assert scored["conll"] == pytest.approx(float(training.logs("valid")[-1]["valid_best_conll_f1"]), abs=0.01)


def test_gold_mentions_are_all_kept_however_wide(model, tmp_path):
    wide = document(["Ana saw Tom .", "She saw a fox .", "He left ."], [[(0, 0), (4, 4)], [(1, 10)]], name="wide")
    write_documents([wide, document(["Rain fell ."]), story(21, scenes=2)], tmp_path / "key.jsonl")
    flags = ["--gold-mentions", "--json", "-o", tmp_path / "out.jsonl"]
    scores = json.loads(run("fairseq-coref", "evaluate", model, tmp_path / "key.jsonl", *flags).stdout)
    assert scores["mentions"]["recall"] == scores["mentions"]["precision"] == 100
    assert clusters_of(list(read_documents(tmp_path / "out.jsonl"))[2]) == clusters_of(story(21, scenes=2))


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_positions_stay_exact_in_half_precision(model, precision):
    long = story(5, scenes=200)
    (resolved,) = Resolver.load(model, precision=precision).resolve([long])
    late = {span for cluster in clusters_of(resolved) for span in cluster if span[0] > 2048}
    assert any(first % 2 for first, _ in late)
    assert late <= {span for cluster in clusters_of(long) for span in cluster}


def test_documents_are_read_a_batch_at_a_time(model):
    read = []
    documents = (read.append(seed) or story(seed) for seed in range(100))
    resolved = Resolver.load(model).resolve(documents, max_tokens=30)
    assert next(resolved).name == "story0"
    assert len(read) == 3
    assert [each.name for each in resolved] == [f"story{seed}" for seed in range(1, 100)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux reports it")
def test_memory_grows_linearly_and_fairseq_is_not_imported(model):
    script = f"""
import sys
from pathlib import Path
from fairseq_coref.api.resolver import Resolver
from tests.encoders import story
resolver = Resolver.load({str(model)!r})
for scenes in (1, 4200, 8400):
    list(resolver.resolve([story(1, scenes)]))
    print(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
assert "fairseq" not in sys.modules
"""
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.run([sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE, check=True).stdout
    idle, half, whole = map(int, output.split())
    assert whole - idle < min(3 * (half - idle), 1_000_000)  # kB; a matrix of spans by spans would take 6 GB


def test_scores_that_overflow_are_refused(model, stories, tmp_path):
    content = torch.load(model, weights_only=False)
    content["model"]["network.linker.scorer.first.weight"] *= 1e6
    torch.save(content, tmp_path / "large.pt")
    arguments = ["resolve", tmp_path / "large.pt", stories / "train.conll", "--precision", "fp16"]
    assert "not finite" in run("fairseq-coref", *arguments, check=False).error


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("evaluate key.jsonl -o key.jsonl", "is also an input"),
        ("evaluate key.jsonl -o out.txt", "the name tells no format"),
        ("resolve story.txt --gold-mentions -o out.jsonl", "has no mentions"),
        ("resolve story.txt --max-tokens -5", "1 or more"),
        ("resolve story.txt --device nowhere", "cannot use the device"),
    ],
)
def test_a_bad_flag_gets_one_line_and_writes_nothing(arguments, message, model, tmp_path):
    write_documents([story(1)], tmp_path / "key.jsonl")
    (tmp_path / "story.txt").write_text("Ana left.")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    command, *rest = arguments.split()
    assert message in run("fairseq-coref", command, model, *rest, cwd=tmp_path, check=False).error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def flip_a_weight(path, content):
    data, weight = path.read_bytes(), content["model"]["network.linker.coarse.weight"].numpy().tobytes()
    path.write_bytes(data.replace(weight, weight[::-1]))


@pytest.mark.parametrize(
    "edit, damage, message",
    [
        (lambda c, _: c["model"].pop("network.linker.coarse.weight"), None, "linker.coarse.weight is missing"),
        (lambda c, _: c["model"].update({"network.extra": torch.ones(1)}), None, "extra does not fit"),
        (lambda c, _: c["task_state"]["coref"].update(format_version=99), None, "has format 99"),
        (lambda c, _: c["task_state"]["coref"].pop("genres"), None, "damaged"),
        (lambda c, _: c["task_state"].clear(), None, "not a checkpoint of `fairseq-train --task coref`"),
        (lambda c, folder: c.update(trap=Trap(str(folder / "ran"))), None, "unsafe to load"),
        (None, lambda path, _: path.write_bytes(path.read_bytes()[:9999]), "cut short"),
        (None, flip_a_weight, "wrong checksum"),
        (None, lambda path, _: path.unlink(), "No such file"),
    ],
)
def test_a_damaged_checkpoint_gets_one_line(edit, damage, message, model, stories, tmp_path):
    content, path = torch.load(model, weights_only=False), tmp_path / "model.pt"
    if edit:
        edit(content, tmp_path)
    torch.save(content, path)
    if damage:
        damage(path, content)
    result = run("fairseq-coref", "resolve", path, stories / "train.conll", "-o", tmp_path / "out.jsonl", check=False)
    assert f"{path}: " in result.error
    assert message in result.error
    assert len(result.stderr.splitlines()) == 1
    assert {file.name for file in tmp_path.iterdir()} <= {"model.pt"}


def test_shards_deal_out_every_document_once(model, stories):
    corpus = stories / "train.conll"
    whole = resolve(model, corpus)
    assert resolve(model, corpus, "--num-shards", 5, "--shard-id", 1) == whole[1::5]
    result = run("fairseq-coref", "resolve", model, corpus, "--num-shards", 2, "--shard-id", 2, check=False)
    assert "must be below --num-shards 2, not 2" in result.error


def test_the_window_and_the_link_bias_are_flags(model, tmp_path):
    write_documents([story(3, scenes=10)], path := tmp_path / "long.jsonl")
    assert len(resolve(model, path, "--window-words", 30)[0]["clusters"]) == 2
    assert len(resolve(model, path, "--window-words", 30, "--no-link-windows")[0]["clusters"]) > 4
    assert resolve(model, path, "--link-bias", -99)[0]["clusters"] == []


def test_of_a_page_the_model_reads_only_the_prose(model, tmp_path):
    page = '<script>Eva saw Eva.</script><p><a href="Tom">Ana</a> saw <b>Tom</b>. <i>She</i> saw a fox. He left.</p>'
    (tmp_path / "a.html").write_text(page)
    (tmp_path / "a.txt").write_text("Ana saw Tom. She saw a fox. He left.")
    marked, plain = resolve(model, tmp_path / "a.html", tmp_path / "a.txt")
    assert (marked["text"], marked["sentences"], marked["clusters"]) == (page, plain["sentences"], plain["clusters"])
    assert [page[start:end] for start, end in marked["char_clusters"][0]] == ["Ana", "She"]
    (record,) = resolve(model, "-", "--text-field", "body", "--layout", "html", stdin=json.dumps({"body": page}))
    assert record["char_clusters"] == marked["char_clusters"]
