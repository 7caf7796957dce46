"""Train a small F-coref checkpoint with the fastcoref package, for the benchmark. Run it in fastcoref's environment.

The model, the data loader, the trainer and the saved folder are fastcoref's own, at its default sizes. It is made for
tens of epochs on a GPU. So that it finds real clusters after one on a CPU, it gets a head start, a mention loss and
more updates here. None of them changes what inference costs.
"""

import argparse
import json
import os
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import spacy
import torch
from fastcoref import CorefTrainer, TrainingArgs
from torch.nn import functional


def head_start(model: Any, resolver: Path) -> None:
    """Take the encoder's weights from a resolver of ours, and start the head as `coref_s2e` starts its own."""
    with torch.serialization.safe_globals([argparse.Namespace]):
        trained = torch.load(resolver, weights_only=True)["model"]
    names = model.base_model.state_dict()
    model.base_model.load_state_dict({name: trained[f"network.encoder.transformer.{name}"] for name in names})
    model.base_model.get_input_embeddings().requires_grad_(False)
    for layer in model.base_model.encoder.layer:
        layer.attention.self.dropout_prob = layer.attention.self.dropout.p = 0.0
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if name.endswith("_mlp.layer_norm.weight"):
                weight.fill_(len(weight) ** -0.5)
        for alike in (model.antecedent_s2s_classifier, model.antecedent_e2e_classifier):
            alike.weight.diagonal().add_(4.0)
        model.mention_start_classifier.bias.fill_(-4.0)


def halves(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Without speakers, which fastcoref reads in training only."""
    middle, start = len(document["sentences"]) // 2, 0
    for sentences in (document["sentences"][:middle], document["sentences"][middle:]):
        stop = start + sum(map(len, sentences))
        inside = (
            [[a - start, b - start] for a, b in spans if start <= a <= b < stop] for spans in document["clusters"]
        )
        if clusters := [spans for spans in inside if spans]:
            yield {"sentences": sentences, "clusters": clusters}
        start = stop


def add_mention_loss(model: Any, bf16: bool) -> None:
    forward = model.forward

    def with_mention_loss(batch: Any, gold_clusters: torch.Tensor, return_all_outputs: bool) -> tuple[torch.Tensor]:
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            loss, starts, _, square, _ = forward(batch, gold_clusters=gold_clusters, return_all_outputs=True)
        first, last = gold_clusters[gold_clusters[..., 0] >= 0].T
        is_mention = torch.zeros(square.shape[1:])
        is_mention[first, last] = 1
        is_candidate = square[0] > -5000
        misses = functional.binary_cross_entropy_with_logits(
            square[0][is_candidate].float(), is_mention[is_candidate], reduction="sum"
        )
        return (loss + 0.5 * misses / starts.size(1),)

    model.forward = with_mention_loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="JSON lines, as `fairseq-coref convert` writes them")
    parser.add_argument("resolver", type=Path, help="a checkpoint of examples/ontogum/train.sh")
    parser.add_argument("out", type=Path)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--bf16", action="store_true", help="for CPUs that have bf16 instructions")
    args = parser.parse_args()
    os.environ["WANDB_MODE"] = "disabled"

    with tempfile.TemporaryDirectory() as scratch:
        documents = [json.loads(line) for line in args.train.read_text(encoding="utf-8").splitlines()]
        rows = [half for document in documents for half in halves(document)]
        train_file = Path(scratch, "train.jsonl")
        train_file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        settings = TrainingArgs(
            args.encoder,
            output_dir="benchmark",
            cache_dir=None,
            device="cpu",
            epochs=args.epochs,
            learning_rate=1e-4,
            head_learning_rate=1e-3,
            adam_epsilon=1e-8,
            dropout_prob=0.0,
            max_tokens_in_batch=1,  # one document an update
            logging_steps=20,
        )
        trainer = CorefTrainer(settings, str(train_file), nlp=spacy.blank("en"))
        trainer.train_sampler = list(trainer.train_sampler)
        random.shuffle(trainer.train_sampler)  # it comes sorted by length
        head_start(trainer.model, args.resolver)
        add_mention_loss(trainer.model, args.bf16)
        trainer.train()
    trainer.model.save_pretrained(args.out)
    trainer.tokenizer.save_pretrained(args.out)


if __name__ == "__main__":
    main()
