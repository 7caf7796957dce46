"""A trained resolver as a teacher: what it makes of each training document, computed once and kept in a folder."""

import hashlib
import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from torch import Tensor
from torch.nn import functional

from fairseq_coref.coref.batch import collate, fill_batches
from fairseq_coref.coref.decoding import check_finite, follow_links
from fairseq_coref.coref.examples import Example
from fairseq_coref.coref.network import Ranking
from fairseq_coref.coref.precision import for_inference
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.training.corpus import Corpus
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.output import atomic_path

log = logging.getLogger(__name__)

MAX_DOCUMENT_WORDS = 30_000  # the teacher reads a document in one pass, and an epoch takes one crop of it
VECTOR_SCALE = 24  # of a normalised vector in 8 bits
_VERSION = 1  # of the kept lessons; it is part of their files' names
_SPANS, _CHOICES = 4, 4  # kept for each first word, and for each of those spans
_FILE_WORDS, _BATCH_SUBWORDS, _GROUP_SUBWORDS = 50_000, 4096, 2048


class Lesson(NamedTuple):
    """A row for each word, so that it is cropped and batched with them. Its spans are those that begin there."""

    vectors: Any  # (words, dim) int8
    mention_logits: Any  # (words, widths)
    widths: Any  # (words, spans) in words; 0 where there are fewer spans
    chains: Any  # (words, spans) the chain that each is in, counted from 1 in its document
    choices: Any  # (words, spans, choices) the chains that it most likely continues
    shares: Any  # (words, spans, choices) their probabilities

    def as_inputs(self) -> dict[str, Any]:
        return {f"lesson.{name}": values for name, values in self._asdict().items()}

    @classmethod
    def among(cls, inputs: dict[str, Any]) -> "Lesson | None":
        return cls(*(inputs[f"lesson.{name}"] for name in cls._fields)) if "lesson.chains" in inputs else None

    def entities(self) -> list[Entity]:
        words, spans = np.nonzero(self.widths)
        chains: dict[int, list[Mention]] = {}
        for word, width, chain in zip(
            *(c.tolist() for c in (words, self.widths[words, spans], self.chains[words, spans])), strict=True
        ):
            chains.setdefault(chain, []).append(Mention.span(word, word + width - 1))
        return [Entity(sorted(mentions)) for mentions in chains.values() if len(mentions) > 1]


class Teacher:
    def __init__(self, name: str, folder: Path, device: torch.device) -> None:
        """`folder` keeps the lessons, so that a run that is resumed need not wait for them."""
        checkpoint = Checkpoint.read(name)
        if getattr(checkpoint.spec.config, "counts_subwords", False):
            raise InputError(f"--teacher {name}: its spans are not words; train on what `resolve` makes of the texts")
        self._digest = hashlib.sha256(json.dumps([_VERSION, vars(checkpoint.spec.config)]).encode())
        for _, weight in sorted(checkpoint.weights.items()):
            self._digest.update(weight.contiguous().view(-1).view(torch.uint8).numpy().data)
        predictor = for_inference(checkpoint, device, None)
        self._network, self._featurizer, self._device = predictor.network, predictor.featurizer, device
        self._folder, self.dim = folder, self._network.encoder.content_dim

    def teach(self, corpus: Corpus) -> Corpus:
        """The corpus with the teacher's entities and lessons."""
        for document in corpus.documents:
            if len(document.words) > MAX_DOCUMENT_WORDS:
                size = f"has {len(document.words)} words, and --teacher takes {MAX_DOCUMENT_WORDS}"
                raise InputError(f"{corpus.name}: {document.name} {size}; cut it into passages")
        lessons: list[Lesson] = []
        for run in fill_batches((len(document.words) for document in corpus.documents), _FILE_WORDS):
            lessons += self._kept_lessons(corpus.documents[run])
            log.info("%s: the teacher has read %d of %d documents", corpus.name, len(lessons), len(corpus.documents))
        documents = [each.with_entities(own.entities()) for each, own in zip(corpus.documents, lessons, strict=True)]
        return replace(corpus, documents=documents, word_inputs=[lesson.as_inputs() for lesson in lessons])

    def _kept_lessons(self, documents: list[Document]) -> list[Lesson]:
        digest = self._digest.copy()
        digest.update(json.dumps([[d.words, d.sentence_starts, d.speakers, d.genre] for d in documents]).encode())
        path = self._folder / f"{digest.hexdigest()[:32]}.safetensors"
        if not path.is_file():
            examples = [replace(self._featurizer(document), joins_parts=False) for document in documents]
            batches = fill_batches((len(example.subword_ids) for example in examples), _BATCH_SUBWORDS)
            columns = map(np.concatenate, zip(*(self._read(examples[run]) for run in batches), strict=True))
            with atomic_path(path) as scratch:
                save_file(Lesson(*columns)._asdict(), scratch)
        try:
            whole = Lesson(**load_file(path))
        except (SafetensorError, TypeError) as error:
            raise FormatError(path, None, "is damaged; delete it, and the teacher reads those texts again") from error
        edges = np.cumsum([len(document.words) for document in documents])[:-1]
        return [Lesson(*own) for own in zip(*(np.split(column, edges) for column in whole), strict=True)]

    @torch.inference_mode()
    def _read(self, examples: list[Example]) -> Lesson:
        batch = collate(examples, self._featurizer, _GROUP_SUBWORDS).to(self._device)
        ranking = self._network(batch)
        check_finite(ranking.spans, ranking.links)
        return Lesson(*(column.cpu().numpy() for column in lesson_of(ranking, self._network.cfg.link_bias)))


def lesson_of(ranking: Ranking, link_bias: float) -> Lesson:
    spans, links, contents = ranking.spans, ranking.links, ranking.words.contents.float()
    assert ranking.mention_logits is not None
    document = spans.traits.document
    chain = (
        1 + follow_links(spans, links, link_bias, spans.traits.position).root - torch.searchsorted(document, document)
    )
    of_links = functional.pad(links.scores[:, 1:], (1, 0), value=-link_bias).softmax(1)[:, 1:]
    # Each chain's first link on the shortlist takes the probability of all its links.
    is_same = chain[links.antecedents][:, :, None] == chain[links.antecedents][:, None]
    of_chains = (is_same * of_links[:, None]).sum(2) * ~is_same.tril(-1).any(2)
    shares, best = functional.pad(of_chains, (0, _CHOICES)).topk(_CHOICES)
    choices = functional.pad(chain[links.antecedents], (0, _CHOICES)).gather(1, best)

    order = spans.scores.argsort(descending=True, stable=True)
    order = order[spans.first_word[order].argsort(stable=True)]
    word = spans.first_word[order]
    slot = (torch.arange(len(word), device=word.device) - torch.searchsorted(word, word)).clamp(max=_SPANS)

    def by_word(values: Tensor, dtype: torch.dtype) -> Tensor:
        table = values.new_zeros(len(contents), _SPANS + 1, *values.shape[1:], dtype=dtype)
        table[word, slot] = values[order].to(dtype)
        return table[:, :_SPANS]

    vectors = functional.layer_norm(contents, contents.shape[1:]).mul(VECTOR_SCALE).round().clamp(-127, 127)
    return Lesson(
        vectors.to(torch.int8),
        ranking.mention_logits.half(),
        by_word(spans.traits.width, torch.int16),
        by_word(chain, torch.int16),
        by_word(choices, torch.int16),
        by_word(shares, torch.float16),
    )
