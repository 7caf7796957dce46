"""Building a model through fairseq's registry, which also knows stock models and those of a `--user-dir`."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from fairseq import models, quantization_utils
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_coref.errors import InputError
from fairseq_coref.translation.spec import TranslatorSpec


def build_model(config: Any, spec: TranslatorSpec, from_checkpoint: bool = False) -> Any:
    return quantization_utils.quantize_model_scalar(models.build_model(config, spec, from_checkpoint), config)


def rebuild_model(config: Mapping[str, Any], spec: TranslatorSpec) -> Any:
    """From a stored config, for a checkpoint to fill. Files that only gave the first weights may be gone by now."""
    arguments = Namespace(**{**config, "encoder_embed_path": None, "decoder_embed_path": None})
    return build_model(arguments, spec, from_checkpoint=True)


def require_spec(spec: object, arch: str) -> None:
    """Under any other --task, fairseq passes that task in place of a spec."""
    if not isinstance(spec, TranslatorSpec):
        raise InputError(f"--arch {arch} needs --task coref_translation")


class FineTunable(BaseFairseqModel):
    """For `--finetune-from-model`: once `is_fine_tuning` is set, it fills in the parts that a checkpoint lacks."""

    is_fine_tuning = False

    def completed_weights(self, saved: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Weights for this model under which it computes what the saved one did."""
        raise NotImplementedError

    def load_state_dict(self, state_dict: Mapping[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        weights = self.completed_weights(state_dict) if self.is_fine_tuning else state_dict
        return super().load_state_dict(weights, *args, **kwargs)
