"""Reading a translator's checkpoint, ours or stock fairseq's."""

import os
import pickle
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fairseq import checkpoint_utils
from fairseq.data import Dictionary
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.logging.meters import AverageMeter, StopwatchMeter, TimeMeter
from omegaconf import DictConfig, OmegaConf

from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.pretrained.weights import allowing, verify_checksums
from fairseq_coref.translation.spec import TranslatorSpec

_NUMPY_PARTS = {"_reconstruct": np.zeros(0).__reduce__()[0], "scalar": np.int64(0).__reduce__()[0]}
# What stock training stores beside tensors: its flags, the numpy counts of `--eval-bleu`, and old meter objects.
STOCK_CLASSES: list[Any] = [
    *(Namespace, np.ndarray, np.dtype, type(np.dtype(np.int64)), type(np.dtype(np.float64))),
    *((part, f"numpy.{core}.multiarray.{name}") for name, part in _NUMPY_PARTS.items() for core in ("core", "_core")),
    *((kind, f"fairseq.meters.{kind.__name__}") for kind in (AverageMeter, StopwatchMeter, TimeMeter)),
]


@dataclass(frozen=True)
class Checkpoint:
    path: str
    model_config: dict[str, Any]
    weights: dict[str, Any]
    spec: TranslatorSpec | None  # a stock checkpoint has none
    data: str | None = None  # where it was trained
    is_untouched: bool = False  # a Hugging Face model as it came

    @classmethod
    def read(cls, path: AnyPath) -> "Checkpoint":
        if not Path(path).is_file():
            raise InputError(
                f"{path}: {'is a folder; name a checkpoint in it' if Path(path).is_dir() else 'no such file'}"
            )
        verify_checksums(Path(path))
        try:
            with allowing(STOCK_CLASSES):
                content = checkpoint_utils.load_checkpoint_to_cpu(os.fspath(path))
            cfg = content.get("cfg") or convert_namespace_to_omegaconf(content["args"])
            model_config, weights = _plain(cfg.model), content["model"]
        except pickle.UnpicklingError as error:
            raise InputError(f"{path}: is no checkpoint, or one that cannot be loaded without running code") from error
        except (RuntimeError, EOFError, LookupError, AttributeError, TypeError, ValueError, OSError) as error:
            raise InputError(f"{path}: is not a fairseq checkpoint, or is damaged") from error
        spec = TranslatorSpec.from_state(content.get("task_state") or {}, os.fspath(path))
        return cls(os.fspath(path), model_config, weights, spec, getattr(cfg.task, "data", None))

    @property
    def arch(self) -> str:
        return self.model_config["_name"]

    def load_into(self, model: Any, model_cfg: Any = None) -> None:
        try:
            model.load_state_dict(self.weights, strict=True, model_cfg=model_cfg)
        except RuntimeError as error:
            causes = [line.strip() for line in str(error).splitlines()[1:]]
            misfit = "its weights do not fit these sizes, labels, annotation or dictionaries"
            raise InputError(f"{self.path}: {misfit}: {causes[0]}") from error

    def require_vocabulary_of(self, data: TranslatorSpec) -> None:
        """A stock checkpoint has no dictionaries. Their sizes show in its weights, and its data may still be there."""
        if self.spec is not None:
            self.spec.vocabulary.require_same(data.vocabulary, self.path)
            return
        sides = zip(("encoder", "decoder"), data.languages, data.vocabulary.text_symbols, strict=True)
        for side, language, symbols in sides:
            embedding = self.weights.get(f"{side}.embed_tokens.weight")
            original = Path(self.data or "", f"dict.{language}.txt")
            if (embedding is not None and len(embedding) != len(symbols)) or (
                self.data and original.is_file() and Dictionary.load(str(original)).symbols != symbols
            ):
                raise InputError(
                    f"{self.path} was trained with another {language} dictionary; {data.vocabulary.advice}"
                )


def _plain(cfg: Namespace | DictConfig) -> dict[str, Any]:
    options: Any = vars(cfg) if isinstance(cfg, Namespace) else OmegaConf.to_container(cfg, enum_to_str=True)
    plain = {name: value for name, value in options.items() if isinstance(value, str | int | float | list | None)}
    return {**plain, "_name": plain.get("_name") or plain["arch"]}
