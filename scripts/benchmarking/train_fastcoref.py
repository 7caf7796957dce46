"""Train a small F-coref checkpoint with the fastcoref package, for the benchmark. Run it in fastcoref's environment.

The model, the data loader, the trainer and the saved folder are fastcoref's own, at its default sizes. It is made for
tens of epochs on a GPU. So that it finds real clusters after three on a CPU, it gets a calmer start, a mention loss and
bf16 autocast here. None of them changes what inference costs.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import spacy
import torch
from fastcoref import CorefTrainer, TrainingArgs
from torch.nn import functional


def calm_start(model: Any) -> None:
    """Start all scores near zero, and train what a short run can use."""
    for name, weight in model.named_parameters():
        if name.endswith("_mlp.layer_norm.weight"):
            torch.nn.init.constant_(weight, 0.125)
        elif name.endswith("_classifier.weight"):
            torch.nn.init.zeros_(weight)
    torch.nn.init.constant_(model.mention_start_classifier.bias, -4.0)
    model.base_model.get_input_embeddings().requires_grad_(False)
    for layer in model.base_model.encoder.layer:
        layer.attention.self.dropout_prob = layer.attention.self.dropout.p = 0.0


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
    parser.add_argument("out", type=Path)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--bf16", action="store_true", help="for CPUs that have bf16 instructions")
    args = parser.parse_args()
    os.environ["WANDB_MODE"] = "disabled"

    with tempfile.TemporaryDirectory() as scratch:
        documents = [json.loads(line) for line in args.train.read_text(encoding="utf-8").splitlines()]
        rows = [{"sentences": d["sentences"], "clusters": d["clusters"]} for d in documents if d["clusters"]]
        train_file = Path(scratch, "train.jsonl")  # without speakers, which fastcoref reads in training only
        train_file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        settings = TrainingArgs(
            args.encoder,
            output_dir="benchmark",
            cache_dir=None,
            device="cpu",
            epochs=args.epochs,
            learning_rate=2e-4,
            head_learning_rate=1e-3,
            dropout_prob=0.1,
            max_tokens_in_batch=1,  # one document an update
            logging_steps=20,
        )
        trainer = CorefTrainer(settings, str(train_file), nlp=spacy.blank("en"))
        calm_start(trainer.model)
        add_mention_loss(trainer.model, args.bf16)
        trainer.train()
    trainer.model.save_pretrained(args.out)
    trainer.tokenizer.save_pretrained(args.out)


if __name__ == "__main__":
    main()
