"""What coreference does for a model: it gives the clusters that the model reads, or chooses the model's pronouns."""

import logging
import os
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from fairseq_coref.api.resolver import Resolver
from fairseq_coref.errors import InputError
from fairseq_coref.languages import language, translator_source
from fairseq_coref.pretrained.names import DEFAULT_RESOLVER
from fairseq_coref.translation.compatibility import require_same_resolver
from fairseq_coref.translation.engine import Engine
from fairseq_coref.translation.pronouns.chooser import PronounChooser
from fairseq_coref.translation.spec import TranslatorSpec

log = logging.getLogger(__name__)

_LOADING = threading.Lock()  # from Python 3.12, `cached_property` lets several threads load at once


def cluster_resolver(spec: TranslatorSpec, resolver: Any, device: torch.device, precision: str | None) -> Any:
    """For a model that reads clusters. None if its passages are to bring their own."""
    resolver = _loaded(resolver, device, precision)
    if spec.inputs.vector_dim and isinstance(resolver, Resolver):
        require_same_resolver(spec, resolver.signature(), "the given one")
    return resolver


def pronoun_chooser(
    engine: Engine, resolver: Any, device: torch.device, precision: str | None
) -> PronounChooser | None:
    """With `en`, unless a resolver is given. Where no pronoun can be chosen, it warns and gives None."""
    source, target = engine.spec.languages
    choice = language(target).pronoun_choice
    if engine.spec.inputs.window_context:
        log.warning("the model reads earlier sentences itself, so the resolver is not used")
    elif translator_source(source).code != "en" or choice is None:
        log.warning("pronouns are not chosen from %s to %s, so each sentence is translated alone", source, target)
    else:
        return PronounChooser(engine, choice, _loaded(resolver, device, precision) or _ReadyResolver(device, precision))
    return None


def _loaded(resolver: Any, device: torch.device, precision: str | None) -> Any:
    return Resolver.load(resolver, device, precision) if isinstance(resolver, str | os.PathLike) else resolver


@dataclass(frozen=True)
class _ReadyResolver:
    """`en`, loaded for the first text that has a pronoun to choose."""

    device: torch.device
    precision: str | None

    def predict(self, *arguments: Any, **options: Any) -> Any:
        with _LOADING:
            resolver = self._resolver
        return resolver.predict(*arguments, **options)

    @cached_property
    def _resolver(self) -> Resolver:
        try:
            return Resolver.load(DEFAULT_RESOLVER, self.device, self.precision)
        except InputError as error:
            raise InputError(f"{error}; or translate with --no-coreference") from error
