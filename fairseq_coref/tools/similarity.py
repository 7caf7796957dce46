"""How close an encoder puts the same text, and unrelated texts, in two languages (Hetzer 2022, A.5)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from fairseq_coref.augment.corpus.sentences import read_sentences
from fairseq_coref.coref.batch import collate, fill_batches
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.storage.exported import is_exported
from fairseq_coref.coref.training.loss import mean_pool
from fairseq_coref.coref.transformer import fetch_encoder_files
from fairseq_coref.documents import Document, document_from_text
from fairseq_coref.errors import InputError
from fairseq_coref.pretrained.names import identify

_BATCH_SUBWORDS = 4096

Pair = tuple[Document, Document]


class Similarity(NamedTuple):
    parallel: float
    non_parallel: float


def read_pairs(source: str, target: str, lines_per_document: int, max_documents: int) -> list[Pair]:
    """The first documents of two line-parallel files. Both files are read to the end, to check their lengths."""
    lines: list[tuple[str, str]] = []
    for sentence in read_sentences(source, target, "sentences"):
        pair = sentence.source, sentence.target
        if len(lines) < lines_per_document * max_documents and all(map(str.strip, pair)):
            lines.append(pair)
    groups = [lines[start : start + lines_per_document] for start in range(0, len(lines), lines_per_document)]
    if len(groups) < 2:
        raise InputError(f"{source}: too short for two documents of {lines_per_document} lines")
    texts = (["\n".join(side) for side in zip(*group, strict=True)] for group in groups)
    return [(document_from_text(one), document_from_text(other)) for one, other in texts]


def measure(model: str, pairs: Sequence[Pair], device: torch.device, segment_pieces: int) -> Similarity:
    """The mean cosine of pooled documents. The non-parallel partner of a document is the one half the corpus away.

    `model` is a resolver, or else an encoder, which then reads segments of `segment_pieces`.
    """
    path = identify(model).path
    if path.is_file() or path.suffix == ".pt" or is_exported(path):
        network, featurizer = Checkpoint.read(model).restore()
    else:
        spec = ModelSpec("coref_bert", NetworkConfig(segment_pieces=segment_pieces), fetch_encoder_files(model))
        network, featurizer = spec.build_network(weights_from=model), spec.build_featurizer()
    network.to(device).eval()
    sources, targets = (_pool(network, featurizer, side, device) for side in zip(*pairs, strict=True))
    unrelated = targets.roll(len(targets) // 2, dims=0)
    return Similarity(*(cosine_similarity(sources, others).mean().item() for others in (targets, unrelated)))


@torch.inference_mode()
def _pool(network: SpanRanker, featurizer: Featurizer, documents: Sequence[Document], device: torch.device) -> Tensor:
    examples = [featurizer(document) for document in documents]
    runs = fill_batches((len(example.subword_ids) for example in examples), _BATCH_SUBWORDS)
    batches = (collate(examples[run], featurizer).to(device) for run in runs)
    return torch.cat([mean_pool(network.encoder(batch), batch) for batch in batches])
