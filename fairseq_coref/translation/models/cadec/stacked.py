"""CADec on a pretrained model. Its layers cannot be copied, so the second pass is stacked on its frozen decoder."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor, nn

from fairseq_coref.translation.batches import Batch, shift_right
from fairseq_coref.translation.models.cadec.base import FrozenBase
from fairseq_coref.translation.models.cadec.decoder import ContextLayers, Memories, Shape
from fairseq_coref.translation.models.huggingface.model import PretrainedSeq2Seq
from fairseq_coref.translation.models.huggingface.network import Encoding, size_of
from fairseq_coref.translation.vocabulary import Vocabulary

_LAYERS = 2
_HEAD_DIM = 64


class PretrainedBase(FrozenBase):
    """Its states and embeddings can be of any size, so the memories get them normalised."""

    def __init__(self, model: PretrainedSeq2Seq, vocabulary: Vocabulary) -> None:
        super().__init__(model, vocabulary)
        self.network = network = model.network
        self.frame = len(network.before), len(network.after)
        self.source_features = network.source_embedding.embedding_dim
        self.target_features = network.head.in_features + network.target_embedding.embedding_dim

    @property
    def shape(self) -> Shape:
        dim = self.network.head.in_features
        heads = next(count for count in range(max(dim // _HEAD_DIM, 2), 0, -1) if dim % count == 0)
        return Shape(dim, 4 * dim, heads, _LAYERS, True, "relu", dropout=0.1, attention_dropout=0, activation_dropout=0)

    def encode(self, encoder_input: Batch) -> Tensor:
        return self.model.encoder(**encoder_input).states

    def source_mask(self, sources: Tensor) -> Tensor:
        return self.network.source_mask(sources)

    def encoding(self, states: Tensor, is_real: Tensor) -> Encoding:
        return Encoding(states, is_real)

    stacked_encoding = encoding

    def second_decoder(self, shape: Shape) -> "StackedDecoder":
        return StackedDecoder(shape, self)

    def remembered(self, states: Tensor) -> Tensor:
        return _normalised(states)

    def last_states(self, translations: Tensor, states: Tensor, is_real: Tensor) -> Tensor:
        return self.model.decoder.last_states(shift_right(translations, self.vocabulary), Encoding(states, is_real))

    def read(self, translations: Tensor, last_states: Tensor) -> Tensor:
        return torch.cat([_normalised(last_states), _normalised(self.network.target_embedding(translations))], dim=-1)


class StackedDecoder(FairseqIncrementalDecoder):
    """CADec's layers read the base decoder's last states, and add a correction to them that starts at zero."""

    def __init__(self, shape: Shape, base: PretrainedBase) -> None:
        super().__init__(base.vocabulary.target_dictionary)
        self._base = (base.model.decoder,)  # in a tuple, so that its weights are not registered a second time
        self.layers, self.layer_norm = ContextLayers(shape), nn.LayerNorm(shape.dim)
        self.correction = nn.Linear(shape.dim, shape.dim, bias=False)
        nn.init.zeros_(self.correction.weight)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Memories,
        incremental_state: dict[str, Any] | None = None,
        predicted: Tensor | None = None,
        base_states: Tensor | None = None,
    ) -> tuple[Tensor, None]:
        """`base_states` are the base decoder's last ones for these subwords, if they are known."""
        (base,), refine = self._base, partial(self._refined, encoder_out, incremental_state)
        if base_states is not None:
            return base.project(refine(base_states), encoder_out.current, predicted), None
        return base(prev_output_tokens, encoder_out.current, incremental_state, predicted, refine)

    def score(self, inputs: Tensor, targets: Tensor, is_scored: Tensor, memories: Memories) -> Tensor:
        """See `PretrainedDecoder.score`."""
        state: dict[str, Any] = {}

        def refine(states: Tensor) -> Tensor:
            if state:  # from here on, each candidate has its own row
                rows = torch.arange(len(inputs), device=states.device)
                self.layers.reorder(state, rows.repeat_interleave(inputs.size(1)))
            return self._refined(memories, state, states)

        return self._base[0].score(inputs, targets, is_scored, memories.current, refine)

    def _refined(self, memories: Memories, incremental_state: dict[str, Any] | None, states: Tensor) -> Tensor:
        x = self.layers(_normalised(states), memories, incremental_state)
        return states + self.correction(self.layer_norm(x)) * size_of(states)

    def reorder_incremental_state_scripting(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        self._base[0].reorder_incremental_state_scripting(incremental_state, new_order)
        self.layers.reorder(incremental_state, new_order)


def _normalised(vectors: Tensor) -> Tensor:
    return F.layer_norm(vectors, vectors.shape[-1:], eps=1e-8 if vectors.dtype != torch.float16 else 1e-6)
