import math
import shutil

import pytest
import torch

from fairseq_coref.api.translator import Translator
from tests import translation_kit as kit
from tests.launch import run, run_on_two_workers


def load(path):
    return torch.load(path, weights_only=True)


def assert_same_weights(one, other):
    assert one.keys() == other.keys()
    weights = [name for name in one if not name.endswith("_float_tensor")]  # the official fairseq never fills these
    assert [name for name in weights if not torch.equal(one[name], other[name])] == []


def test_without_options_training_is_stock_fairseqs(tmp_path):
    flags = ["--encoder-normalize-before", "--decoder-normalize-before", "--required-batch-size-multiple", 1]
    for name in ("plain", "stock"):
        run("fairseq-train", *kit.arguments(name, tmp_path / name), *flags, "--max-update", 25)
    assert_same_weights(*(load(tmp_path / name / "checkpoint_last.pt")["model"] for name in ("plain", "stock")))


@pytest.mark.parametrize(
    "name, backend",
    [
        ("marked", "pytorch_ddp"),
        ("concatenated", "legacy_ddp"),
        ("cadec", "legacy_ddp"),
        ("cadec_marked", "pytorch_ddp"),
    ],
)
def test_fp16_on_two_workers(name, backend, tmp_path):
    """With validation in mid-epoch, whose batch then fills in for the worker that runs out."""
    sentences = sum(len(document.sentences) - name.startswith("cadec") for document in kit.documents())
    three_batches = ["--train-subset", "test", "--batch-size", -(-sentences // 3), "--max-tokens", 10_000]
    result = run_on_two_workers(
        *kit.arguments(name, tmp_path),
        *three_batches,
        *("--fp16", "--fp16-init-scale", 4, "--ddp-backend", backend, "--max-epoch", 1),
        *("--required-batch-size-multiple", 1, "--validate-interval-updates", 1, "--valid-subset", "choices"),
    )
    assert result.logs("train")[-1]["train_num_updates"] == "2"
    assert math.isfinite(float(result.logs("train")[-1]["train_loss"]))
    assert math.isfinite(float(result.logs("choices")[-1]["choices_loss"]))
    weight = load(tmp_path / "checkpoint_last.pt")["model"]["decoder.output_projection.weight"]
    assert torch.equal(weight, weight.half().float())


def test_two_workers_count_what_one_does(tmp_path):
    """The metrics also match those of the commands that users run afterwards."""
    flags = ["--finetune-from-model", kit.model("cadec"), "--lr", 1e-9, "--max-update", 1, "--batch-size-valid", 3]
    flags += ["--valid-subset", "choices,test", "--best-checkpoint-metric", "contrapro", "--eval-bleu"]
    flags += ["--eval-bleu-args", '{"beam": 2, "lenpen": 0.6, "max_len_a": 2, "max_len_b": 20}']
    one = run("fairseq-train", *kit.arguments("cadec", tmp_path / "one"), *flags)
    two = run_on_two_workers(*kit.arguments("cadec", tmp_path / "two"), *flags)
    for subset, metric in (("choices", "contrapro"), ("choices", "loss"), ("test", "bleu"), ("test", "loss")):
        assert one.logs(subset)[0][f"{subset}_{metric}"] == two.logs(subset)[0][f"{subset}_{metric}"]

    assert f"BLEU = {float(one.logs('test')[0]['test_bleu']):.2f}" in kit.generate(path=kit.model("cadec")).stdout
    checkpoint = load(tmp_path / "two" / "checkpoint_best.pt")
    assert b"numpy" not in (tmp_path / "two" / "checkpoint_best.pt").read_bytes()  # `weights_only` would refuse it
    assert checkpoint["cfg"]["checkpoint"]["maximize_best_checkpoint_metric"]
    assert checkpoint["extra_state"]["best"] == float(one.logs("choices")[0]["choices_contrapro"])


def test_resuming_is_exact_even_when_the_base_is_gone(tmp_path):
    """Dropout, drafts and label orders are all random."""
    base = shutil.copy(kit.model("marked"), tmp_path / "base.pt")

    def train(folder, updates):
        flags = ["--base-checkpoint", base, "--max-update", updates, "--disable-validation"]
        run("fairseq-train", *kit.arguments("cadec_marked", tmp_path / folder), *flags)
        return load(tmp_path / folder / "checkpoint_last.pt")["model"]

    straight = train("straight", 6)
    train("resumed", 3)
    base.unlink()
    assert_same_weights(straight, train("resumed", 6))


def test_cadec_keeps_its_base_unchanged_inside():
    base, cadec = (load(kit.model(name))["model"] for name in ("marked", "cadec_marked"))
    assert_same_weights(base, {name: cadec[f"encoder.base.model.{name}"] for name in base})


def test_cadec_on_a_stock_base_works_without_data_or_base(tmp_path):
    data, base = shutil.copytree(kit.data(), tmp_path / "data"), shutil.copy(kit.model("stock"), tmp_path / "base.pt")
    flags = [*kit.TASK, *kit.TRAINING, "--arch", "cadec", "--base-checkpoint", base, "--output-labels"]
    run(
        "fairseq-train", data, *flags, "--cadec-layers", 2, "--max-update", 1, "--save-dir", tmp_path, "--bf16-autocast"
    )
    shutil.rmtree(data)
    base.unlink()
    path = tmp_path / "checkpoint_last.pt"
    document = kit.documents(clusters=True)[0]
    (translation,) = Translator.load(path).translate([document])
    (first,) = Translator.load(kit.model("stock"), data=kit.data()).translate([document.sentences[:1]])
    assert len(translation) == len(document.sentences)
    assert translation[:1] == first


def test_stock_checkpoints_with_bleu_meters_or_in_the_old_format_can_be_bases(tmp_path):
    bleu = ["--eval-bleu", "--eval-bleu-args", '{"beam": 1, "max_len_b": 5}', "--best-checkpoint-metric", "bleu"]
    run("fairseq-train", *kit.arguments("stock", tmp_path), *bleu, "--max-update", 1)
    saved = load(kit.model("stock"))
    torch.save({**saved, "args": saved.pop("cfg")["model"], "cfg": None}, tmp_path / "old.pt")
    for base in ("checkpoint_last.pt", "old.pt"):
        flags = ["--base-checkpoint", tmp_path / base, "--max-update", 1, "--disable-validation"]
        result = run("fairseq-train", *kit.arguments("cadec", tmp_path / f"on-{base}"), *flags)
        assert math.isfinite(float(result.logs("train")[0]["train_loss"]))


def test_a_stock_base_with_another_dictionary_is_refused(tmp_path):
    """Even one of the same size, as long as the base's data is there to tell."""
    saved, symbols = load(kit.model("stock")), (kit.data() / "dict.en.txt").read_text("utf-8").splitlines(True)
    (tmp_path / "dict.en.txt").write_text("".join(reversed(symbols)), "utf-8")
    saved["cfg"]["task"]["data"] = str(tmp_path)
    torch.save(saved, tmp_path / "base.pt")
    flags = [*kit.arguments("cadec", tmp_path), "--base-checkpoint", tmp_path / "base.pt"]
    assert "was trained with another en dictionary" in run("fairseq-train", *flags, check=False).error


def test_fairseq_validate_reads_the_checkpoints_settings():
    flags = ["--path", kit.model("cadec_marked"), "--valid-subset", "choices", "--log-format", "json"]
    result = run("fairseq-validate", kit.data(), *kit.TASK, *flags, "--max-tokens", 300, "--num-workers", 0)
    assert "choices_contrapro" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "name, flags, message",
    [
        ("cadec", ["--input-labels"], "--input-labels needs a base that was trained with --input-labels"),
        ("cadec", ["--annotate"], "--annotate needs a base that was trained with --annotate"),
        ("cadec", ["--context-size", 0], "cadec needs context"),
        ("cadec", ["--base-checkpoint", "absent.pt"], "absent.pt: no such file"),
        ("cadec", ["--base-checkpoint", __file__], "not a checkpoint"),
        ("cadec_marked", ["--label-dim", 5], "the base has --label-dim 4, not 5"),
        ("cadec_marked", ["--annotate", "--annotate-heads"], "needs a base that was trained with --annotate-heads"),
        ("plain", ["--output-labels"], "--output-labels is for --arch cadec"),
        ("plain", ["--annotate-heads"], "--annotate-heads needs --annotate"),
        ("plain", ["--context-size", 4], "--context-size must be from 0 to 3"),
        ("plain", ["--best-checkpoint-metric", "contrapro"], "needs a contrastive split"),
        ("plain", ["--best-checkpoint-metric", "bleu"], "needs --eval-bleu"),
        ("plain", ["--truncate-source"], "does not support --truncate-source"),
    ],
)
def test_refusals(name, flags, message, tmp_path):
    assert message in run("fairseq-train", *kit.arguments(name, tmp_path), *flags, check=False).error


@pytest.mark.parametrize("base, message", [("concatenated", "single sentences"), ("cadec", "must be a transformer")])
def test_unsuitable_bases(base, message, tmp_path):
    flags = [*kit.arguments("cadec", tmp_path), "--base-checkpoint", kit.model(base)]
    assert message in run("fairseq-train", *flags, check=False).error
