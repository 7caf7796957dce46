"""The worker that times one of our models. The model and the encoder alone take turns, so that drift hits both."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from benchmarking.timing import Figures, Job, Stopwatch, serve
from fairseq_coref import Resolver
from fairseq_coref.coref.batch import collate, fill_batches
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.cpu.kernels import use_fast_layers
from fairseq_coref.coref.encoder import TransformerEncoder, segment_groups
from fairseq_coref.coref.examples import Example, Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.spans import gold_entities
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.subwords import spell
from fairseq_coref.coref.training import loss
from fairseq_coref.coref.transformer import fetch_encoder_files, freeze
from fairseq_coref.documents import Document, Entity, Mention

CPU = torch.device("cpu")
_TURN_WORDS = 20_000
_FLOOR_SUBWORDS = 2048  # in a call of the encoder, which suits a CPU's cache
_WARM_UP_WORDS = 1000


def measure(job: Job) -> Figures:
    torch.set_num_threads(job["threads"])
    torch.manual_seed(1)
    checkpoint, documents = build(job), list(map(_document, job["documents"]))
    figures = (
        train(*checkpoint.restore(), documents, job) if job.get("training") else resolve(checkpoint, documents, job)
    )
    return figures | {"parameters": sum(weight.numel() for weight in checkpoint.weights.values())}


def build(job: Job) -> Checkpoint:
    """A trained model, or else an untrained `coref_bert` with the job's settings."""
    if job.get("model"):
        return Checkpoint.read(job["model"])
    spec = ModelSpec("coref_bert", NetworkConfig(**job["settings"]), fetch_encoder_files(job["encoder"]))
    return Checkpoint(Path("untrained"), spec, spec.build_network(job["encoder"]).state_dict())


def resolve(checkpoint: Checkpoint, documents: list[Document], job: Job) -> Figures:
    """All that calling a `Resolver` does. The floor is the encoder as transformers runs it."""
    resolver = Resolver(checkpoint, CPU, job.get("precision"))
    network, featurizer = resolver._predictor.network, resolver._predictor.featurizer
    transformer, plain = _trained_transformer(network), None
    if job.get("floor") and transformer:
        plain = checkpoint.restore()[0].encoder.transformer.eval()

    def as_given(turn: list[Document]) -> list[Any]:
        return ["".join(spell(each.words, each.sentence_starts)) for each in turn] if job.get("raw") else turn

    resolver(as_given([_beginning(documents[0])]))
    total, encoder, floor = Stopwatch(job), Stopwatch(job), Stopwatch(job)
    encoder.follow(transformer or network.encoder)

    @torch.inference_mode()
    def encode_alone(turn: list[Document], watch: Stopwatch) -> None:
        if plain is not None:
            calls = list(segment_groups(collate(list(map(featurizer, turn)), featurizer, _FLOOR_SUBWORDS)))
            with watch:
                for inputs in calls:
                    plain(**inputs)

    encode_alone([_beginning(documents[0])], Stopwatch(job))
    for _ in range(job["repeats"]):
        resolved = []
        for turn in _turns(documents):
            texts = as_given(turn)
            with total:
                resolved += [each.document for each in resolver(texts, language=job.get("language"))]
            encode_alone(turn, floor)
    return {
        "words": sum(len(document.words) for document in documents),
        "seconds": total.seconds / job["repeats"],
        "encoder_seconds": encoder.seconds / job["repeats"],
        "floor_seconds": floor.seconds / job["repeats"] or None,
        "precision": resolver.precision,
        "clusters": [
            sorted(sorted((m.first_word, m.last_word) for m in entity.mentions) for entity in document.entities)
            for document in resolved
        ],
    }


def train(network: SpanRanker, featurizer: Featurizer, documents: list[Document], job: Job) -> Figures:
    """Updates of one cropped document, from collation to Adam's step. The floor is the encoder's two passes alone."""
    if transformer := _trained_transformer(network):
        freeze(transformer, embeddings=True, layers=0)
    elif network.encoder.transformer is not None:
        network.encoder.transformer.requires_grad_(False)
    network.train()
    if in_bf16 := job.get("precision") == "bf16":
        network.use_plain_attention()  # as --bf16-autocast does
    plain = _plain_copy(transformer) if transformer and job.get("floor") else None
    use_fast_layers(network)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=1e-6, fused=True)
    blocks = 50 if network.encoder.transformer is None else 11  # the defaults of --max-train-segments
    examples = [featurizer(document).crop(0, blocks) for document in documents]
    autocast = torch.autocast("cpu", torch.bfloat16, enabled=in_bf16)
    total, floor = Stopwatch(job), Stopwatch(job)
    for number, example in enumerate([examples[0], *examples * job["repeats"]]):
        with total if number else Stopwatch(job):  # the first warms up
            optimizer.zero_grad()
            batch = collate([example], featurizer)
            with autocast:
                ranking = network(batch)
                gold = gold_entities(batch, ranking.mention_logits.size(1))
                both = loss.ranking_loss(ranking, gold) + loss.mention_loss(ranking.mention_logits, gold)
            both.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
        if plain is not None:
            optimizer.zero_grad()
            with floor if number else Stopwatch(job):
                with autocast:
                    states = [plain(**inputs).last_hidden_state for inputs in segment_groups(batch)]
                torch.autograd.backward(states, [each.detach() for each in states])
    return {
        "words": sum(map(_count_words, examples)),
        "seconds": total.seconds / job["repeats"],
        "floor_seconds": floor.seconds / job["repeats"] or None,
    }


def _plain_copy(transformer: Any) -> Any:
    """It shares the weights, and keeps torch's own layers when the network gets ours."""
    return copy.deepcopy(transformer, {id(weight): weight for weight in transformer.parameters()})


def _count_words(example: Example) -> int:
    subword_word = example.word_inputs.get("document_word")  # where the network counts subwords as words
    return example.num_words if subword_word is None else int(subword_word.max()) + 1


def _trained_transformer(network: SpanRanker) -> Any:
    return network.encoder.transformer if isinstance(network.encoder, TransformerEncoder) else None


def _document(entries: dict[str, Any]) -> Document:
    entities = [Entity([Mention.span(*span) for span in cluster]) for cluster in entries["clusters"]]
    return Document(**{name: value for name, value in entries.items() if name != "clusters"}, entities=entities)


def _beginning(document: Document) -> Document:
    starts = [start for start in document.sentence_starts if start < _WARM_UP_WORDS]
    return replace(document, words=document.words[:_WARM_UP_WORDS], sentence_starts=starts, entities=[], speakers=None)


def _turns(documents: list[Document]) -> Iterator[list[Document]]:
    return (documents[run] for run in fill_batches((len(each.words) for each in documents), _TURN_WORDS))


if __name__ == "__main__":
    serve(measure)
