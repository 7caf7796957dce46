"""The networks and their batches, in this process."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from hypothesis import given
from hypothesis import strategies as st

import fairseq_coref.plugin  # noqa: F401
from fairseq_coref.errors import InputError
from fairseq_coref.translation.batches import Collater, groups_by_size
from fairseq_coref.translation.decoding import best_ids
from fairseq_coref.translation.models.cadec.drafts import Drafter
from tests import translation_kit as kit

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def build(name, *flags):
    """A new task and model, and the examples of the training split."""
    args = options.parse_args_and_arch(options.get_training_parser(), map_str(*kit.arguments(name, "unused"), *flags))
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    torch.manual_seed(1)
    model = task.build_model(cfg.model)
    task.load_dataset("train")
    return task, model, [task.dataset("train")[number] for number in range(60)]


def map_str(*values):
    return [str(value) for value in values]


@pytest.fixture(scope="module")
def cadec():
    task, model, examples = build("cadec_marked", "--cadec-init", "random")
    return task, model, [example for example in examples if example.source_context]


@pytest.mark.parametrize("name, flags", [("marked", []), ("cadec_marked", ["--cadec-init", "random"])])
def test_every_trainable_weight_gets_a_gradient(name, flags):
    task, model, examples = build(name, *flags)
    for batch in (examples, [examples[0]]):  # the second has no context at all
        model.train().zero_grad(set_to_none=True)
        model(**task.collater(batch)["net_input"])[0].logsumexp(-1).sum().backward()
        for weight, parameter in model.named_parameters():
            assert parameter.requires_grad == (".base." not in weight), weight
            assert not parameter.requires_grad or parameter.grad.isfinite().all(), weight


@pytest.mark.parametrize(
    "arch, layers, dim, heads, dropout",
    [("", 6, 512, 8, 0.1), ("_deep", 12, 512, 8, 0.1), ("_wide", 6, 768, 8, 0.1), ("_big", 12, 768, 12, 0.2)],
)
def test_sizes_of_the_variants(arch, layers, dim, heads, dropout):
    args = options.parse_args_and_arch(options.get_training_parser(), ["data", "--arch", f"transformer_coref{arch}"])
    assert (args.encoder_layers, args.encoder_embed_dim, args.encoder_attention_heads) == (layers, dim, heads)
    assert (args.decoder_layers, args.decoder_embed_dim, args.decoder_attention_heads) == (layers, dim, heads)
    assert (args.dropout, args.decoder_ffn_embed_dim, args.decoder_normalize_before) == (dropout, 2048, True)


def test_a_sentence_alone_keeps_only_clusters_that_it_mentions_twice():
    task, _, examples = build("plain", "--input-labels")
    split = task.dataset("train").split
    labelled = [bool(example.source.labels.any()) for example in examples]
    assert labelled == [bool(split.window(example.id).narrowed(0).clusters) for example in examples]
    assert 0 < sum(labelled) < sum(bool(split.window(example.id).clusters) for example in examples)


@pytest.mark.parametrize("name", ["plain", "marked", "concatenated", "cadec_marked"])
def test_an_epoch_has_every_sentence_once_in_batches_within_the_limit(name):
    task, _, _ = build(name)
    dataset = task.dataset("train")
    batches = dataset.batch_by_size(dataset.ordered_indices(), max_tokens=400, required_batch_size_multiple=8)
    wanted = np.flatnonzero(dataset.split.positions >= name.startswith("cadec"))
    assert sorted(np.concatenate(batches)) == wanted.tolist()
    for batch in (dataset.collater([dataset[number] for number in each]) for each in batches):
        assert max(batch["target"].numel(), batch["net_input"].get("src_tokens", batch["id"]).numel()) <= 400


def test_labels_are_permuted_in_training_only():
    task, model, examples = build("marked", "--dropout", 0)
    net_input = task.collater(examples)["net_input"]
    assert not torch.equal(model.train()(**net_input)[0], model(**net_input)[0])
    assert torch.equal(model.eval()(**net_input)[0], model(**net_input)[0])


def test_one_order_of_labels_serves_a_whole_window(cadec, monkeypatch):
    task, model, examples = cadec
    seen = []
    monkeypatch.setattr(model.encoder.source, "forward", lambda parts, _: seen.extend(parts))
    monkeypatch.setattr(model.decoder, "forward", lambda *_: None)
    model.train()(**task.collater(examples)["net_input"])

    def patterns(labels):
        """Which subwords each dimension marks, in whatever order the dimensions come."""
        return sorted(map(tuple, np.concatenate(labels).T.tolist()))

    moved = 0
    for number, example in enumerate(examples):
        rows = {
            int(part.distances[row]): part.features[row, part.is_real[row], -4:].bool().numpy()
            for part in seen
            for row in (part.examples == number).nonzero()[:, 0]
        }
        original = [source.labels for source in (*example.source_context, example.source)]
        assert patterns([rows[distance] for distance in sorted(rows, reverse=True)]) == patterns(original)
        moved += not np.array_equal(rows[0], original[-1])
    assert moved


def test_training_scoring_and_incremental_search_are_one_function(cadec):
    """Validation drafts greedily, and so does a beam of one, here with the same limit on length."""
    task, model, examples = cadec
    longest_draft = 2 * max(len(example.source.ids) for example in examples) + 8
    decoding = task.build_decoding([model], {"beam": 1, "max_len_b": longest_draft - 1}, 100)
    found = decoding.translate([example.blind(own_context=False) for example in examples])
    forced = [replace(example, targets=(ids,)) for example in examples for ids in [best_ids(found)[example.id]]]
    scored, batch = decoding.score(forced), task.collater(forced)
    with torch.no_grad():
        trained = model.eval()(**batch["net_input"])[0].log_softmax(-1).gather(-1, batch["target"][..., None])
    for example, row in zip(examples, trained[..., 0], strict=True):
        expected = found[example.id][0]["positional_scores"]
        torch.testing.assert_close(scored[example.id][0]["positional_scores"], expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(row[: len(expected)], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("base", ["plain", "stock"])  # pre-norm and post-norm
def test_without_context_a_new_cadec_predicts_like_its_base(base):
    task, model, examples = build("cadec", "--base-checkpoint", kit.model(base), "--cadec-layers", 1)
    alone = [examples[1].with_context(0)]
    expected, _ = model.base.model(**Collater(task.spec.inputs, task.spec.vocabulary)(alone)["net_input"])
    torch.testing.assert_close(model.eval()(**task.collater(alone)["net_input"])[0], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("share, kept", [(0, 0.8), (1, 0.9)])
def test_training_drafts(cadec, share, kept):
    """At temperature 0 a sample is the greedy translation, so that the noise can be counted."""
    task, model, examples = cadec
    base, group = model.base, task.collater(examples * 10)["net_input"]["sentences"][0]
    source = base.encode(group["encoder_input"]), group["encoder_input"]["src_tokens"] != task.spec.vocabulary.pad
    clean, noisy = (
        Drafter(share, 0, *noise).for_training(base, *source, group["translations"]) for noise in ((0, 0), (0.1, 0.2))
    )
    is_text = clean > task.spec.vocabulary.eos
    assert torch.equal(clean, group["translations"]) == (share == 0)
    assert ((noisy == task.spec.vocabulary.eos).sum(-1) == 1).all()
    assert torch.equal(clean[~is_text], noisy[~is_text])
    assert (clean == noisy)[is_text].float().mean() == pytest.approx(kept, abs=0.03)


def sentences_encoded(model):
    """A list that grows by the size of each batch that the base encodes."""
    sizes = []
    model.base.model.encoder.register_forward_hook(lambda _, __, out: sizes.append(out["encoder_out"][0].size(1)))
    return sizes


def test_kept_states_serve_any_later_batch():
    fixed = ["--cadec-init", "random", "--dropout", 0, "--draft-sampled-share", 0, "--draft-reference-noise", 0]
    (task, plain, examples), (_, keeping, _) = (build("cadec", *fixed, "--keep-base-gb", gb) for gb in (0, 1))
    encoded, counts = sentences_encoded(keeping), []
    for batch in map(task.collater, (examples[:30], examples[20:], examples[::-7])):
        ours, expected = (seeded_logits(model.train(), batch) for model in (keeping, plain))
        torch.testing.assert_close(ours, expected, atol=1e-4, rtol=0)
        counts.append(sum(encoded))
    assert 0 < counts[0] < counts[1] == counts[2] == len({example.source.ids.tobytes() for example in examples})


def seeded_logits(model, batch):
    """Of the real subwords, under one order of labels."""
    torch.manual_seed(1)
    return model(**batch["net_input"])[0][batch["target"] != model.base.vocabulary.pad]


@pytest.mark.parametrize("gb, is_kept", [(1, True), (1e-9, False)])
def test_a_sentence_keeps_its_noisy_draft_while_there_is_room(gb, is_kept):
    task, model, examples = build("cadec", "--cadec-init", "random", "--dropout", 0, "--keep-base-gb", gb)
    drafts, read = [], model.base.read
    model.base.read = lambda translations, states: drafts.append(translations) or read(translations, states)
    net_input = task.collater([example.with_context(0) for example in examples])["net_input"]
    for mode in (True, False, True):
        model.train(mode)(**net_input)
    assert torch.equal(drafts[0], drafts[2]) == is_kept
    assert not torch.equal(drafts[0], drafts[1])


def test_states_that_depend_on_labels_are_not_kept():
    with pytest.raises(InputError, match="--keep-base-gb needs a base that reads neither"):
        build("cadec_marked", "--keep-base-gb", 1)


def test_samples_follow_the_bases_distribution(cadec):
    task, model, examples = cadec
    base, encoder_input = model.base, task.collater.encoder_input([examples[0].source] * 2000)
    states = base.encode(encoder_input)
    firsts = base.sample(states, torch.ones(states.shape[:2], dtype=torch.bool), temperature=2, max_subwords=2)[:, 0]
    logits, _ = base.model(**encoder_input, prev_output_tokens=torch.full((2000, 1), task.spec.vocabulary.eos))
    expected = (logits[0, 0] / 2).softmax(-1)
    torch.testing.assert_close(firsts.bincount(minlength=len(expected)) / 2000, expected, atol=0.03, rtol=0)


def test_concatenation_predicts_only_the_current_sentence_and_drops_what_does_not_fit():
    task, _, examples = build("concatenated")
    example = next(example for example in examples if len(example.source_context) == 2)
    batch, separator = task.collater([example]), task.spec.vocabulary.separator
    assert batch["ntokens"] == len(example.targets[0])
    assert (batch["net_input"]["src_tokens"] == separator).sum() == 2
    assert (batch["net_input"]["prev_output_tokens"] == separator).sum() == 2

    room = len(example.source.ids) + len(example.source_context[1].ids)
    source, context = Collater(replace(task.spec.inputs, max_source_positions=room), task.spec.vocabulary).concatenate(
        example
    )
    assert (len(source.ids), context[:-1].tolist()) == (room, example.target_context[1][:-1].tolist())


@given(st.lists(st.integers(1, 300)), st.integers(1, 2000), st.booleans())
def test_groups_hold_everything_within_their_limit(sizes, limit, tight):
    groups = list(groups_by_size(sizes, int, limit, tight))
    assert [size for group in groups for size in group] == sorted(sizes)
    assert all(len(group) == 1 or max(group) * len(group) <= limit for group in groups)
