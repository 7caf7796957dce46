"""What coreference and context add to a pretrained encoder's embeddings. All of it starts at zero."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_coref.augment import MARKER_SYMBOLS
from fairseq_coref.translation.models.huggingface.network import size_of
from fairseq_coref.translation.models.transformer import permute_labels, random_orders
from fairseq_coref.translation.options import InputOptions
from fairseq_coref.translation.vocabulary import Vocabulary

_BARE_SPACES = ("▁", "Ġ")  # of sentencepiece, and of byte-level BPE
# Adam moves a weight by about the learning rate in each update. At rates that suit pretrained weights, a new vector
# would need thousands of updates to grow as large as an embedding.
_GAIN = 10.0
_MENTION_GAIN = 2.0  # here, the steps of a whole row of weights add up


class SourceAdditions(nn.Module):
    stand_ins: Tensor

    def __init__(self, dim: int, options: InputOptions, vocabulary: Vocabulary) -> None:
        super().__init__()

        def zeros(rows: int, is_wanted: bool) -> nn.Parameter | None:
            return nn.Parameter(torch.zeros(rows, dim)) if is_wanted else None

        self.markers = zeros(len(MARKER_SYMBOLS), options.annotation is not None)
        self.context = zeros(1, options.concatenate != "none")
        self.labels = zeros(options.label_dim, options.input_labels)
        self.mentions = zeros(2 * options.vector_dim, options.vector_dim > 0)
        self._first_marker = len(vocabulary.source_tokenizer)
        if self.markers is not None:
            self.register_buffer("stand_ins", torch.tensor(_stand_ins(vocabulary)))

    def forward(
        self,
        src_tokens: Tensor,
        src_context: Tensor | None = None,
        src_labels: Tensor | None = None,
        src_mentions: dict[str, Tensor] | None = None,
    ) -> tuple[Tensor, Tensor | None]:
        """Ids that the pretrained model knows, and the additions (sentences, subwords, dim) for `Network.encode`."""
        places = torch.arange(src_tokens.size(1), device=src_tokens.device)[:, None]
        terms = []
        if self.markers is not None:
            marker = src_tokens - self._first_marker
            terms.append(_sum(marker[..., None] == torch.arange(len(self.markers), device=marker.device), self.markers))
            src_tokens = torch.where(marker < 0, src_tokens, self.stand_ins[marker.clamp(min=0)])
        if self.context is not None and src_context is not None:
            terms.append(_sum(places < src_context[:, None, None], self.context))
        if self.labels is not None and src_labels is not None:
            if self.training:
                src_labels = permute_labels(src_labels, random_orders(len(src_labels), len(self.labels), places.device))
            terms.append(_sum(src_labels, self.labels))
        if self.mentions is not None and src_mentions is not None:
            starts, stops = src_mentions["spans"][:, None].unbind(-1)  # (sentences, 1, mentions)
            vectors = F.normalize(src_mentions["vectors"].float(), dim=-1).to(self.mentions.dtype) @ self.mentions
            terms.append(((starts <= places) & (places < stops)).to(vectors.dtype) @ vectors * _MENTION_GAIN)
        return src_tokens, sum(terms[1:], terms[0]) if terms else None

    def marker_rows(self, embeddings: Tensor) -> Tensor:
        """The markers as further rows for this embedding matrix."""
        assert self.markers is not None
        return embeddings[self.stand_ins] + _GAIN * self.markers * size_of(embeddings[self.stand_ins])


def _stand_ins(vocabulary: Vocabulary) -> list[int]:
    """The subwords that the markers start as: an annotation reads "[the lamp, a gift] it", and a bare space ends it."""
    subwords = [vocabulary.source_tokenizer.encode(text).ids[-1] for text in "[,]"]
    known = vocabulary.source_dictionary.indices
    return [*subwords, next((known[space] for space in _BARE_SPACES if space in known), subwords[-1])]


def _sum(is_chosen: Tensor, rows: Tensor) -> Tensor:
    return is_chosen.to(rows.dtype) @ rows * _GAIN
