import shutil

import pytest
import torch
from safetensors.torch import load_file

from fairseq_coref.api.resolver import Resolver
from fairseq_coref.documents import write_documents
from tests.encoders import FAMILIES, clusters_of, document, save_encoder, story
from tests.launch import USER_DIR, run
from tests.training import changed, train, weights

ENCODER = "network.encoder.transformer."


def pretrained_weights(encoder, dtype=torch.float32):
    return {ENCODER + name: weight.to(dtype) for name, weight in load_file(encoder / "model.safetensors").items()}


def encoder_weights(folder):
    return {name: weight for name, weight in weights(folder).items() if name.startswith(ENCODER)}


def test_it_learns_and_keeps_the_best_checkpoint(trained):
    path, result = trained
    logs = result.logs("valid")
    scores = [float(log["valid_conll_f1"]) for log in logs]
    assert scores[0] < 90 < max(scores)
    assert torch.load(path, weights_only=False)["extra_state"]["val_loss"] == max(scores)
    for log in logs:
        mean = sum(float(log[f"valid_{metric}_f1"]) for metric in ("muc", "bcub", "ceafe")) / 3
        assert float(log["valid_conll_f1"]) == pytest.approx(mean, abs=0.01)
        assert float(log["valid_mention_recall"]) <= float(log["valid_pruning_recall"]) + 0.01
    assert set(torch.serialization.get_unsafe_globals_in_checkpoint(path)) <= {"argparse.Namespace"}


def test_fairseq_validate_repeats_the_score(trained, stories):
    path, training = trained
    flags = ["--task", "coref", "--path", path, "--log-format", "json", "--model-overrides", {"data": str(stories)}]
    result = run("fairseq-validate", stories, "--user-dir", USER_DIR, *flags)
    assert result.logs("valid")[0]["valid_conll_f1"] == training.logs("valid")[-1]["valid_best_conll_f1"]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_trains_with_the_fewest_flags_and_resolves_without_its_folder(family, stories, tmp_path):
    encoder = save_encoder(tmp_path / "model", family)
    flags = f"--task coref --arch coref_bert --pretrained-encoder {encoder} --segment-pieces 64 --max-update 2"
    run("fairseq-train", stories, "--user-dir", USER_DIR, *flags.split(), cwd=tmp_path)
    assert changed(pretrained_weights(encoder), encoder_weights(tmp_path / "checkpoints"))
    shutil.rmtree(encoder)
    (resolved,) = Resolver.load(tmp_path / "checkpoints/checkpoint_best.pt").resolve([story(1)], given_mentions=True)
    assert sorted(span for cluster in clusters_of(resolved) for span in cluster) == [(0, 0), (2, 2), (4, 4), (9, 9)]


@pytest.mark.parametrize("precision", ["", "--fp16 --fp16-init-scale 1"])
def test_an_encoder_rate_of_zero_moves_only_the_head(precision, stories, tiny_encoder, tmp_path):
    result = train(stories, tiny_encoder, tmp_path, f"--encoder-lr 0 --lr 1e-3 --max-update 8 {precision}")
    dtype = torch.float16 if precision else torch.float32
    assert not changed(
        pretrained_weights(tiny_encoder, dtype), {n: w.to(dtype) for n, w in encoder_weights(tmp_path).items()}
    )
    assert weights(tmp_path)["network.linker.coarse.weight"].any()  # it starts at zero
    assert ("train_loss_scale" in result.logs("train")[0]) == bool(precision)


def test_rates_warm_up_and_decay_to_the_last_epoch(stories, tiny_encoder, tmp_path):
    flags = "--lr 0.01 --encoder-lr 0.001 --batch-size 1 --update-freq 2 --max-epoch 2 --warmup-share 0.34"
    result = train(stories, tiny_encoder, tmp_path, f"{flags} --log-interval 1 --keep-last-epochs 1")
    rates = [float(log["lr"]) for log in result.logs("train_inner")]  # each is that of the next update
    assert rates == pytest.approx([0.005, 0.0075, 0.01, 0.01, *(0.01 * left / 8 for left in range(7, -1, -1))])


def test_frozen_weights_stay_and_the_others_move_with_checkpointing(stories, tiny_encoder, tmp_path):
    train(stories, tiny_encoder, tmp_path / "layer", "--freeze-layers 1 --gradient-checkpointing --max-update 2")
    train(stories, tiny_encoder, tmp_path / "words", "--freeze-embeddings --max-update 2")
    before = pretrained_weights(tiny_encoder)
    moved = changed(before, encoder_weights(tmp_path / "layer"))
    assert moved
    assert all("layer.1." in name for name in moved)
    moved = changed(before, encoder_weights(tmp_path / "words"))
    assert ENCODER + "embeddings.word_embeddings.weight" not in moved
    assert ENCODER + "embeddings.position_embeddings.weight" in moved


def test_fp16_survives_an_overflow(stories, tiny_encoder, tmp_path):
    result = train(stories, tiny_encoder, tmp_path, "--fp16 --fp16-init-scale 65536 --max-update 3 --refinements 1")
    assert "overflow detected" in result.stdout
    assert all(weight.isfinite().all() for weight in weights(tmp_path).values())


def test_bf16_autocast_is_close_to_fp32_but_not_the_same(stories, tiny_encoder, tmp_path):
    runs = [
        train(stories, tiny_encoder, tmp_path / str(n), f"--max-update 3 {flag}")
        for n, flag in enumerate(["", "--bf16-autocast"])
    ]
    exact, rough = (float(result.logs("valid")[0]["valid_loss"]) for result in runs)
    assert rough != exact
    assert rough == pytest.approx(exact, rel=0.05)


def test_training_crops_anew_each_epoch_but_validates_whole(tiny_encoder, tmp_path):
    long = story(1, scenes=40)
    long.entities[0].mentions.append(document(["a"], [[(10, 55)]]).entities[0].mentions[0])
    write_documents([long], tmp_path / "train.jsonl")
    write_documents([long], tmp_path / "valid.jsonl")
    flags = "--max-train-segments 2 --max-epoch 6 --validate-interval 6 --save-interval 6 --num-workers 2"
    result = train(tmp_path, tiny_encoder, tmp_path / "out", flags)
    sizes = [float(log["train_wpb"]) for log in result.logs("train")]
    assert max(sizes) <= 2 * 22
    assert len(set(sizes)) > 1
    assert float(result.logs("valid")[0]["valid_wpb"]) == 480
    assert "161 mentions, without singletons; recall ceiling 99.4%" in result.stdout


def test_a_corpus_with_singletons_teaches_them(tiny_encoder, tmp_path):
    fox = document(["A fox saw Kim .", "She ran ."], [[(0, 1)], [(3, 3), (5, 5)], [(5, 5)]], name="foxdoc")
    write_documents([fox], tmp_path / "train.jsonl")
    flags = "--valid-subset train.jsonl --max-epoch 80 --validate-interval 80 --save-interval 80 --lr 2e-2 --dropout 0"
    result = train(tmp_path, tiny_encoder, tmp_path, flags)
    assert "foxdoc: 1 mentions repeat a span" in result.stdout
    resolver = Resolver.load(tmp_path / "checkpoint_best.pt")
    assert clusters_of(*resolver.resolve([fox])) == [[(0, 1)], [(3, 3), (5, 5)]]
    assert clusters_of(*resolver.resolve([fox], singletons=False)) == [[(3, 3), (5, 5)]]


def test_the_hydra_recipe_trains_like_the_defaults(stories, tiny_encoder, tmp_path):
    flags = f"--task coref --arch coref_bert --pretrained-encoder {tiny_encoder} --segment-pieces 64 --max-epoch 2"
    run("fairseq-train", stories, "--user-dir", USER_DIR, *flags.split(), "--save-dir", tmp_path / "flags")
    settings = f"task.data={stories} model.pretrained_encoder={tiny_encoder} +model.segment_pieces=64"
    settings += f" optimization.max_epoch=2 common.user_dir={USER_DIR} checkpoint.save_dir=hydra"
    recipe = ["--config-dir", USER_DIR / "recipes/coref", "--config-name", "coref_bert"]
    result = run("fairseq-hydra-train", *recipe, *settings.split(), cwd=tmp_path)
    assert not changed(weights(tmp_path / "flags"), weights(tmp_path / "hydra"))
    assert "best_conll_f1" in result.stdout + result.stderr


def test_polynomial_decay_ends_with_training_too(stories, tiny_encoder, tmp_path):
    result = train(stories, tiny_encoder, tmp_path, "--lr-scheduler polynomial_decay --max-epoch 2 --batch-size 1")
    assert [float(log["train_lr"]) for log in result.logs("train")] == pytest.approx([1.5e-4, 0])


def test_a_stock_optimizer_and_schedule_work(stories, tiny_encoder, tmp_path):
    flags = "--optimizer adam --lr-scheduler inverse_sqrt --warmup-updates 2 --lr 1e-3 --max-update 2"
    result = train(stories, tiny_encoder, tmp_path, flags)
    assert float(result.logs("train")[0]["train_lr"]) == pytest.approx(1e-3)
    assert "--encoder-lr has no effect" in result.stdout


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--train-subset absent", "absent"),
        ("--valid-subset test", "test"),
        ("--pretrained-encoder ./no/such/encoder", "./no/such/encoder: no such file or folder"),
        ("--segment-pieces 131", "--segment-pieces 131 is too long"),
        ("--spans-per-word 0", "--spans-per-word must be between"),
        ("--freeze-layers 3", "has 2 separate layers"),
        ("--memory-efficient-fp16", "use --fp16"),
        ("--bf16", "use --bf16-autocast"),
        ("--criterion cross_entropy", "needs --criterion span_ranking"),
        ("--finetune-from-model absent.pt", "absent.pt: No such file"),
        ("--best-checkpoint-metric valid/conll_f1", "is not logged"),
        ("--fp16 --bf16-autocast", "choose one"),
        ("--distributed-world-size 99", "torchrun"),
        ("--lr 0.25", "coref_bert.yaml"),
    ],
)
def test_a_bad_flag_gets_one_line(flags, message, stories, tiny_encoder, tmp_path):
    assert message in train(stories, tiny_encoder, tmp_path, flags, check=False).error


def test_an_unclosed_bracket_gets_one_line(stories, tiny_encoder, tmp_path):
    data = shutil.copytree(stories, tmp_path / "data")
    (data / "train.conll").write_text("#begin document (a); part 000\na 0 0 Ana (1\na 0 1 left -\n\n#end document\n")
    assert "train.conll:2:" in train(data, tiny_encoder, tmp_path, check=False).error


def test_an_encoder_that_lacks_a_weight_or_its_tokenizer_is_refused(stories, tiny_encoder, tmp_path):
    from safetensors.torch import save_file

    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    tensors = load_file(tiny_encoder / "model.safetensors")
    del tensors["encoder.layer.1.output.dense.weight"]
    save_file(tensors, encoder / "model.safetensors", {"format": "pt"})
    assert "layer.1.output.dense.weight" in train(stories, encoder, tmp_path, check=False).error
    for file in encoder.glob("tokenizer*"):
        file.unlink()
    assert "tokenizer" in train(stories, encoder, tmp_path, check=False).error
