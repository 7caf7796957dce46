"""The flags of `--task coref_translation`. It has all of stock `translation`'s, too."""

import json
from dataclasses import asdict, dataclass, fields, make_dataclass
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks.translation import TranslationConfig

from fairseq_coref.augment.options import Flag
from fairseq_coref.errors import InputError
from fairseq_coref.flags import flag, flag_of
from fairseq_coref.translation.options import FLAGS

# ruff: noqa: UP045  (fairseq cannot parse `int | None`)

_UNSUPPORTED = ("load_alignments", "left_pad_target", "upsample_primary", "truncate_source", "num_batch_buckets")
_TargetContext: Any = ChoiceEnum(["own", "reference"])


def _field(each: Flag) -> tuple[str, Any, Any]:
    kind = ChoiceEnum(list(each.choices)) if each.choices else bool if each.unset is False else Optional[int]
    return each.name, kind, flag(each.unset, each.meaning)


# What the model reads. A checkpoint keeps these, so generation does not repeat them.
_InputConfig: Any = make_dataclass("_InputConfig", map(_field, FLAGS), bases=(TranslationConfig,))


@dataclass
class CorefTranslationConfig(_InputConfig):
    target_context: _TargetContext = flag("own", "in generation, the earlier translations that the model reads")
    bf16_autocast: bool = flag(False, "compute in bfloat16, with float32 weights")


def json_flag(cfg: CorefTranslationConfig, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads(getattr(cfg, name)))
    except (ValueError, TypeError):
        raise InputError(f"{flag_of(name)} must be a JSON object, not {getattr(cfg, name)!r}") from None


def check_flags(cfg: CorefTranslationConfig) -> None:
    defaults = asdict(GenerationConfig())
    for name, value in json_flag(cfg, "eval_bleu_args").items():
        if name not in defaults:
            raise InputError(f"--eval-bleu-args: fairseq-generate has no setting {name!r}")
        if isinstance(defaults[name], int | float) and not isinstance(value, int | float):
            raise InputError(f"--eval-bleu-args: {name!r} must be like {json.dumps(defaults[name])}, not {value!r}")
    json_flag(cfg, "eval_bleu_detok_args")
    for option in fields(TranslationConfig):
        if option.name in _UNSUPPORTED and getattr(cfg, option.name) != option.default:
            raise InputError(f"--task coref_translation does not support {flag_of(option.name)}")
