"""Low-rank adapters, by peft. They are put into the model in place, and start as no-ops."""

from collections.abc import Callable
from typing import Any

from fairseq_coref.errors import InputError


def add_adapters(transformer: Any, rank: int, alpha: float | None, targets: str | None) -> Callable[[], object]:
    """Freeze all else. Returns the function that folds the adapters into the weights."""
    try:
        import peft
    except ImportError:
        raise InputError("a model with --lora-rank needs peft: pip install peft") from None

    modules = targets.split(",") if targets else "all-linear"
    config = peft.LoraConfig(r=rank, lora_alpha=alpha or 2 * rank, target_modules=modules)  # type: ignore[arg-type]
    head = transformer.get_output_embeddings()
    try:
        tuner = peft.LoraModel(transformer, config, "default")
    except ValueError as error:
        raise InputError(f"--lora-targets {targets}: {str(error).splitlines()[0]}") from error
    if transformer.get_output_embeddings() is not head:
        raise InputError(f"--lora-targets {targets}: the output projection takes no adapter")
    return tuner.merge_and_unload


def unadapted(name: str) -> str:
    """What a weight was called before its layer got an adapter."""
    return name.replace(".base_layer.", ".")
