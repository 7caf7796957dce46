"""`--finetune-from-model` into a model that has more parts than the checkpoint."""

from collections.abc import Mapping
from typing import Any

from fairseq.models import BaseFairseqModel
from torch import Tensor


class FineTunable(BaseFairseqModel):
    """fairseq loads strictly. Once `is_fine_tuning` is set, the model fills in what a checkpoint lacks."""

    is_fine_tuning = False

    def completed_weights(self, saved: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Weights for this model under which it computes what the saved one did."""
        raise NotImplementedError

    def load_state_dict(self, state_dict: Mapping[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        weights = self.completed_weights(state_dict) if self.is_fine_tuning else state_dict
        return super().load_state_dict(weights, *args, **kwargs)
