"""Coreference and context on top of a pretrained model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

import fairseq_coref.plugin  # noqa: F401
from fairseq_coref.api.translator import Translator
from fairseq_coref.errors import InputError
from fairseq_coref.translation.checkpoints import Checkpoint
from fairseq_coref.translation.decoding import best_ids
from tests import pretrained_kit as hub
from tests import translation_kit as kit
from tests.launch import run, run_on_two_workers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def build(family, *flags):
    """A new task and model, and some examples of the training split."""
    arguments = [hub.data(family), *kit.TASK, *kit.TRAINING, "--arch", "pretrained_seq2seq", "--save-dir", "unused"]
    parsed = options.parse_args_and_arch(options.get_training_parser(), list(map(str, [*arguments, *flags])))
    cfg = convert_namespace_to_omegaconf(parsed)
    task = tasks.setup_task(cfg.task)
    model = task.build_model(cfg.model).eval()
    task.load_dataset("train")
    return task, model, [task.dataset("train")[number] for number in range(12)]


def cadec(family):
    return ["--arch", "cadec", "--base-checkpoint", hub.folder(family), "--output-labels"]


def wake(model):
    """Give weight to the parts that start as no-ops."""
    torch.manual_seed(1)
    for weight in model.parameters():
        if not weight.any():
            torch.nn.init.normal_(weight, std=0.05)


def scores(task, model, examples):
    return [sums[0] for sums in task.build_decoding([model], {}, 1000).log_probabilities(examples)]


@pytest.mark.parametrize("family", ["t5", "mbart"])
@pytest.mark.parametrize("method", ["labels", "lora", "cadec"])
def test_new_parts_start_as_no_ops(family, method):
    flags = {"labels": ["--input-labels"], "lora": ["--lora-rank", 2], "cadec": cadec(family)}[method]
    assert scores(*build(family, *flags)) == pytest.approx(scores(*build(family)), rel=1e-5)


def test_concatenation_starts_as_the_sentences_side_by_side():
    task, model, examples = build("t5", "--concatenate", "both", "--concatenate-size", 1, "--input-labels")
    split, reference = task.dataset("train").split, hub.Reference(hub.folder("t5"), "t5")
    example = next(example for example in examples if split.positions[example.id] == 2)
    texts = (f"{text(example.id - 1)} {text(example.id)}" for text in (split.source_text, split.target_text))
    expected = reference.log_probs(*texts)[-len(example.targets[0]) :]
    assert scores(task, model, [example]) == pytest.approx([sum(expected)], rel=1e-5)


def test_annotation_may_quote_more_sentences_than_are_concatenated():
    _, _, annotated = build("t5", "--annotate")
    task, _, both = build(
        "t5", "--annotate", "--annotate-current-only", "--concatenate", "both", "--concatenate-size", 1
    )
    assert [each.source.ids.tolist() for each in both] == [each.source.ids.tolist() for each in annotated]
    assert any(task.spec.vocabulary.markers.start in each.source.ids for each in both)
    assert {(len(each.source_context), len(each.target_context)) for each in both} == {(0, 0), (1, 1)}
    for example in (each for each in both if each.source_context):
        assert example.source_context[0].ids.tolist() == both[example.id - 1].sentence.tolist()


def test_concatenation_can_be_limited():
    task, _, whole = build("t5", "--concatenate", "both")
    split, limit = task.dataset("train").split, 2 * max(len(each.sentence) for each in whole)
    _, _, short = build("t5", "--concatenate", "both", "--concatenate-max-pieces", limit)
    _, _, linked = build("t5", "--concatenate", "both", "--concatenate-linked-only")
    seen = set()
    for example, cut, gated in zip(whole, short, linked, strict=True):
        sizes = [len(source.ids) - 1 for source in (example.source, *reversed(example.source_context))]
        fitting = sum(sum(sizes[:stop]) <= limit for stop in range(2, len(sizes) + 1))
        assert len(cut.source_context) == len(cut.target_context) == fitting
        window = split.window(example.id)
        is_linked = any(each.sentence == len(window.sentences) - 1 for cluster in window.clusters for each in cluster)
        assert len(gated.source_context) == len(gated.target_context) == is_linked * len(example.source_context)
        if example.source_context:
            seen |= {("is cut", fitting < len(example.source_context)), ("is linked", is_linked)}
    assert len(seen) == 4


@pytest.mark.parametrize(
    "family, flags, trained",
    [
        ("marian", hub.METHODS["concatenated"], lambda name: "embed_positions" not in name),
        ("nllb", ["--freeze-embeddings"], lambda name: "shared" not in name),
        ("t5", hub.METHODS["annotated"], lambda name: "lora_" in name or "markers" in name),
        ("mbart", None, lambda name: ".base." not in name),
    ],
    ids=["all", "frozen embeddings", "lora", "cadec"],
)
def test_what_is_trained_always_gets_a_gradient(family, flags, trained):
    task, model, examples = build(family, *(flags or cadec(family)))
    batch = task.collater(examples[:1])  # which has neither context nor clusters
    model.train()(**batch["net_input"])[0].logsumexp(-1).sum().backward()
    for name, weight in model.named_parameters():
        assert weight.requires_grad == trained(name), name
        assert not weight.requires_grad or weight.grad.isfinite().all(), name


def test_dropout_can_be_switched_off():
    for flags, is_random in (([], True), (["--dropout", 0], False)):
        task, model, examples = build("marian", *flags)
        net_input = task.collater(examples)["net_input"]
        assert torch.equal(model.train()(**net_input)[0], model(**net_input)[0]) != is_random


@pytest.mark.parametrize("family, method", [("nllb", "concatenated"), ("t5", "concatenated"), ("mbart", "cadec")])
def test_training_scoring_and_search_are_one_function(family, method):
    task, model, examples = build(family, *hub.METHODS.get(method, cadec(family)))
    wake(model)
    examples = [example for example in examples if example.source_context]
    beam = task.build_decoding([model], {"beam": 3, "max_len_a": 0.3, "max_len_b": 2}, 1000)
    found = beam.translate([example.blind(own_context=False) for example in examples])
    forced = [replace(example, targets=(best_ids(found)[example.id],)) for example in examples]
    searched = [float(found[example.id][0]["positional_scores"].sum()) for example in examples]
    assert [sums[0] for sums in beam.log_probabilities(forced)] == pytest.approx(searched, rel=1e-4)

    for group in (forced[:1], forced) if method != "cadec" else [forced[:1]]:
        longest_draft = 2 * (len(group[0].source.ids) + 1) + 8  # as in validation, with mBART's tag
        greedy = task.build_decoding([model], {"beam": 1, "min_len": 0, "max_len_b": longest_draft - 1}, 1000)
        batch = task.collater(group)
        output = model(**batch["net_input"])
        total = output[0].log_softmax(-1).gather(-1, model.get_targets(batch, output)[..., None]).sum()
        assert total.item() == pytest.approx(sum(sums[0] for sums in greedy.log_probabilities(group)), rel=1e-4)


@pytest.mark.parametrize("family", ["t5", "mbart"])
def test_a_cadec_scores_candidates_together_as_it_does_one_by_one(family):
    task, model, examples = build(family, *cadec(family))
    wake(model)
    decoding = task.build_decoding([model], {"beam": 1, "max_len_a": 0, "max_len_b": 5}, 1000)
    examples = [
        replace(example, targets=(ids, np.delete(ids, 4), np.insert(ids, 5, ids[:3])))
        for example in examples
        for ids in example.targets
        if example.source_context and len(ids) > 6
    ]
    alone = [
        decoding.log_probabilities([replace(each, targets=(each.targets[n],)) for each in examples]) for n in range(3)
    ]
    assert len(examples) > 3
    np.testing.assert_allclose(decoding.log_probabilities(examples), np.hstack(alone), rtol=1e-4)


@pytest.mark.parametrize("family", ["t5", "flan_t5", "marian", "mbart"])
def test_kept_states_give_a_cadec_the_same_logits(family):
    (task, plain, examples), (_, keeping, _) = (build(family, *cadec(family), "--keep-base-gb", gb) for gb in (0, 1))
    wake(plain)
    keeping.load_state_dict(plain.state_dict())
    net_input = task.collater(examples)["net_input"]
    for _ in range(2):
        torch.testing.assert_close(keeping(**net_input)[0], plain(**net_input)[0], atol=1e-4, rtol=1e-4)


def test_a_cadec_changes_its_bases_scores_only_where_there_is_context():
    documents = [passage.windows(3) for passage in kit.documents(clusters=True)[:1]]
    passages = [window for windows in documents for window in windows]
    candidates = [["Sie ist rot."]] * len(passages)
    base, refined = (
        hub.on_torch(each).score_last(passages, None, candidates) for each in (hub.folder("t5"), hub.model("cadec"))
    )
    assert [ours == pytest.approx(its) for ours, its in zip(refined, base, strict=True)][:2] == [True, False]


def test_a_cadec_validates_and_translates_documents():
    flags = ["--path", hub.model("cadec"), "--max-tokens", 400, "--num-workers", 0, "--log-format", "json"]
    result = run("fairseq-validate", hub.data("t5"), *kit.TASK, *flags, "--valid-subset", "choices")
    assert "choices_contrapro" in result.stdout + result.stderr
    passage = kit.documents(clusters=True)[0]
    (translations,) = Translator.load(hub.model("cadec"), precision="bf16").translate([passage])
    assert len(translations) == len(passage.sentences)


def test_training_learns_on_two_workers_and_chooses_by_contrastive_accuracy(tmp_path):
    flags = ["--arch", "pretrained_seq2seq", *hub.METHODS["concatenated"], "--bf16-autocast", "--max-epoch", 2]
    flags += ["--valid-subset", "choices,valid", "--best-checkpoint-metric", "contrapro", "--save-dir", tmp_path]
    result = run_on_two_workers(hub.data("t5"), *kit.TASK, *kit.TRAINING, *flags)
    first, last = (float(record["valid_loss"]) for record in result.logs("valid"))
    assert last < first
    assert "choices_contrapro" in result.logs("choices")[0]
    assert (tmp_path / "checkpoint_best.pt").exists()


def test_fp16_trains_all_new_parts(tmp_path):
    flags = [*hub.METHODS["concatenated"], "--fp16", "--fp16-init-scale", 1, "--max-update", 2]
    hub.train("mbart", tmp_path, *flags, "--lora-rank", 2)
    weights = Checkpoint.read(tmp_path / "checkpoint_last.pt").weights
    assert all(weight.isfinite().all() for weight in weights.values())
    assert all(weights[f"encoder.additions.{name}"].any() for name in ("markers", "context", "labels"))


def test_resuming_gives_the_same_weights(tmp_path):
    hub.train("t5", tmp_path, *hub.METHODS["tuned"], "--max-update", 3)
    assert "another --lora-rank" in hub.train("t5", tmp_path, "--lora-rank", 2, check=False).error
    hub.train("t5", tmp_path, *hub.METHODS["tuned"])
    resumed, straight = (
        Checkpoint.read(each).weights for each in (tmp_path / "checkpoint_last.pt", hub.model("tuned"))
    )
    assert all(torch.equal(weight, straight[name]) for name, weight in resumed.items())


def test_fine_tuning_may_add_labels_and_adapters(tmp_path):
    flags = ["--finetune-from-model", hub.model("tuned"), "--input-labels", "--lora-rank", 2]
    hub.train("t5", tmp_path, *flags, *hub.METHODS["untouched"])
    passages, candidates = kit.documents(clusters=True), [["Sie ist rot."]] * 8
    before, after = (
        [score for (score,) in Translator.load(each).score_last(passages, None, candidates)]
        for each in (hub.model("tuned"), tmp_path / "checkpoint_last.pt")
    )
    assert after == pytest.approx(before, rel=1e-5)


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--pretrained-model", "FOLDER"], "has another tokenizer than the data"),
        (["--lora-rank", 2, "--lora-targets", "nothing"], "--lora-targets nothing"),
        (["--lora-alpha", 2], "need --lora-rank"),
        (["--dropout", 1], "--dropout must be"),
        (["--mention-vectors"], "has no mention vectors"),
        (["--concatenate-size", 1], "needs --concatenate"),
        (["--arch", "transformer_coref_tiny"], "needs --arch pretrained_seq2seq"),
    ],
)
def test_a_bad_flag_is_named(flags, message):
    with pytest.raises(InputError, match=message):
        build("t5", *(hub.folder("marian") if flag == "FOLDER" else flag for flag in flags))


def test_data_with_other_subwords_gets_one_line(tmp_path):
    assert "prepare the data with --pretrained-model" in hub.train(None, tmp_path, check=False, folder=kit.data()).error
    result = run("fairseq-generate", hub.data("marian"), *kit.TASK, "--path", hub.model("tuned"), check=False)
    assert "another tokenizer, prefix or language tags" in result.error
    result = run("fairseq-generate", hub.data("marian"), *kit.TASK, "--path", kit.model("stock"), check=False)
    assert "prepared with --pretrained-model" in result.error
