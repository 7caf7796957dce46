"""The flags of `--task coref_translation`. It has all of stock `translation`'s, too."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks.translation import TranslationConfig

from fairseq_coref.augment import AnnotationOptions, PreparedFolder
from fairseq_coref.errors import InputError
from fairseq_coref.plugin.translation.inputs import DEFAULT_LABEL_DIM, InputOptions

# ruff: noqa: UP045, RUF009  (fairseq cannot parse `int | None`; `flag` is `dataclasses.field`)

_UNSUPPORTED = ("load_alignments", "left_pad_target", "upsample_primary", "truncate_source", "num_batch_buckets")
_Concatenation: Any = ChoiceEnum(["none", "source", "both"])
_TargetContext: Any = ChoiceEnum(["own", "reference"])


def flag(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass
class CorefTranslationConfig(TranslationConfig):
    # What the model reads. A checkpoint keeps these, so generation does not repeat them.
    context_size: Optional[int] = flag(None, "earlier sentences to use (default: as many as were prepared)")
    concatenate: _Concatenation = flag("none", "put the earlier sentences in front of the source, or of both sides")
    concatenate_size: Optional[int] = flag(None, "earlier sentences to concatenate (default: --context-size)")
    concatenate_max_pieces: Optional[int] = flag(None, "concatenate only as far as the source stays this short")
    concatenate_linked_only: bool = flag(False, "concatenate only before a sentence that has a mention of a cluster")
    input_labels: bool = flag(False, "join cluster labels to the encoder's embeddings")
    output_labels: bool = flag(False, "join cluster labels to cadec's source memory")
    label_dim: Optional[int] = flag(None, f"clusters labelled in one window (default: {DEFAULT_LABEL_DIM})")
    annotate: bool = flag(False, "write coreferent mentions into the source")
    annotate_heads: bool = flag(False, "insert only the head words of mentions")
    annotate_no_pronouns: bool = flag(False, "never insert a pronoun")
    annotate_reversed: bool = flag(False, "insert the latest mention first")
    annotate_own_sentence: bool = flag(False, "also insert earlier mentions from the same sentence")
    annotate_max_mentions: Optional[int] = flag(None, "insert at most this many mentions before each, the nearest")
    annotate_max_pieces: Optional[int] = flag(None, "stop inserting at this sentence length (default: what fits)")
    annotate_current_only: bool = flag(False, "leave concatenated sentences without annotation")
    mention_vectors: bool = flag(False, "add the resolver's vectors of its antecedents to each mention's embedding")

    target_context: _TargetContext = flag("own", "in generation, the earlier translations that the model reads")
    bf16_autocast: bool = flag(False, "compute in bfloat16, with float32 weights")


def json_flag(cfg: CorefTranslationConfig, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads(getattr(cfg, name)))
    except (ValueError, TypeError):
        raise InputError(f"--{name.replace('_', '-')} must be a JSON object, not {getattr(cfg, name)!r}") from None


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
            raise InputError(f"--task coref_translation does not support --{option.name.replace('_', '-')}")


def input_options(cfg: CorefTranslationConfig, folder: PreparedFolder) -> InputOptions:
    """The options that the flags ask for, on this data."""
    prepared_context = folder.context
    for name in (
        "label_dim",
        "concatenate_size",
        "concatenate_max_pieces",
        "annotate_max_mentions",
        "annotate_max_pieces",
    ):
        if (value := getattr(cfg, name)) is not None and value < 1:
            raise InputError(f"--{name.replace('_', '-')} must be at least 1, not {value}")
    context = prepared_context if cfg.context_size is None else cfg.context_size
    if not 0 <= context <= prepared_context:
        raise InputError(
            f"--context-size must be from 0 to {prepared_context}, as the data was prepared; not {context}"
        )
    annotation = AnnotationOptions(
        heads_only=cfg.annotate_heads,
        drop_pronouns=cfg.annotate_no_pronouns,
        reverse=cfg.annotate_reversed,
        own_sentence=cfg.annotate_own_sentence,
        max_mentions=cfg.annotate_max_mentions,
        max_pieces=cfg.annotate_max_pieces,
    )
    if not cfg.annotate and (annotation != AnnotationOptions() or cfg.annotate_current_only):
        raise InputError("the --annotate-* flags need --annotate")
    _check_combination(cfg, context, folder)
    return InputOptions(
        context=context,
        resolver_context=prepared_context,
        concatenate=str(cfg.concatenate),
        concatenate_size=cfg.concatenate_size,
        concatenate_max_pieces=cfg.concatenate_max_pieces,
        concatenate_linked_only=cfg.concatenate_linked_only,
        input_labels=cfg.input_labels,
        output_labels=cfg.output_labels,
        label_dim=cfg.label_dim or DEFAULT_LABEL_DIM,
        annotation=annotation if cfg.annotate else None,
        annotate_current_only=cfg.annotate_current_only,
        vector_dim=folder.vector_dim if cfg.mention_vectors else 0,
        max_source_positions=cfg.max_source_positions,
        max_target_positions=cfg.max_target_positions,
        left_pad_source=cfg.left_pad_source,
    )


def _check_combination(cfg: CorefTranslationConfig, context: int, folder: PreparedFolder) -> None:
    if str(cfg.concatenate) == "none" and (cfg.concatenate_size or cfg.annotate_current_only):
        raise InputError("--concatenate-size and --annotate-current-only need --concatenate")
    if str(cfg.concatenate) == "none" and (cfg.concatenate_max_pieces or cfg.concatenate_linked_only):
        raise InputError("--concatenate-max-pieces and --concatenate-linked-only need --concatenate")
    if (cfg.concatenate_size or 0) > context:
        raise InputError(f"--concatenate-size is {cfg.concatenate_size}, but the context has {context} sentences")
    if cfg.annotate_current_only and cfg.input_labels:
        raise InputError("--input-labels link the annotations of all sentences, so leave out --annotate-current-only")
    if cfg.mention_vectors and cfg.annotate:
        raise InputError("--mention-vectors stand in place of --annotate; choose one")
    if cfg.mention_vectors and not folder.vector_dim:
        raise InputError(f"{folder.path}: has no mention vectors; prepare it with --resolver and --mention-vectors")
