"""What a translator reads beside the sentence. Each option is declared here once, and all else derives from that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairseq_coref.augment import AnnotationOptions, PreparedFolder
from fairseq_coref.augment.options import Flag, flags_of, option
from fairseq_coref.errors import InputError
from fairseq_coref.flags import check_range

Given = Mapping[Flag, Any]  # the flags of a command that are set, with their values


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """Stored in checkpoints: a new field needs a default that keeps the old behaviour."""

    context: int = option(
        0, "earlier sentences to use (default: as many as were prepared)", flag="context_size", least=0
    )
    resolver_context: int = 0  # earlier sentences in which clusters were sought
    concatenate: str = option(
        "none", "put the earlier sentences in front of the source, or of both sides", choices=("none", "source", "both")
    )
    concatenate_size: int | None = option(
        None, "earlier sentences to concatenate (default: --context-size)", needs="concatenate"
    )
    concatenate_max_pieces: int | None = option(
        None, "concatenate only as far as the source stays this short", needs="concatenate"
    )
    concatenate_linked_only: bool = option(
        False, "concatenate only before a sentence that has a mention of a cluster", needs="concatenate"
    )
    second_pass: bool = False  # the model is a CADec
    input_labels: bool = option(False, "join cluster labels to the encoder's embeddings")
    output_labels: bool = option(False, "join cluster labels to cadec's source memory")
    label_dim: int = option(18, "clusters labelled in one window (default: 18)")
    annotation: AnnotationOptions | None = option(
        None, "write coreferent mentions into the source", flag="annotate", is_switch=True
    )
    annotate_current_only: bool = option(
        False, "leave concatenated sentences without annotation", needs="annotate concatenate"
    )
    vector_dim: int = option(
        0,
        "add the resolver's vectors of its antecedents to each mention's embedding",
        flag="mention_vectors",
        is_switch=True,
    )
    max_source_positions: int = 1024
    max_target_positions: int = 1024
    left_pad_source: bool = True

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> InputOptions:
        annotation = stored["annotation"] and AnnotationOptions(**stored["annotation"])
        return cls(**{**stored, "annotation": annotation})

    @classmethod
    def from_flags(cls, given: Given, folder: PreparedFolder) -> InputOptions:
        """What the flags ask for, on this data."""
        own, annotation = ({f.field: given[f] for f in flags if f in given} for flags in (_OWN, _OF_ANNOTATION))
        if own.get("annotation"):
            own["annotation"] = AnnotationOptions(**annotation)
        if own.get("vector_dim"):
            if not folder.vector_dim:
                advice = "prepare it with --resolver and --mention-vectors"
                raise InputError(f"{folder.path}: has no mention vectors; {advice}")
            own["vector_dim"] = folder.vector_dim
        options = cls(**{"context": folder.context, "resolver_context": folder.context, **own})
        options._check_combination()
        return options

    @property
    def has_labels(self) -> bool:
        return self.input_labels or self.output_labels

    @property
    def needs_clusters(self) -> bool:
        return self.has_labels or self.annotation is not None or self.vector_dim > 0 or self.concatenate_linked_only

    @property
    def source_context(self) -> int:
        """The earlier sentences that reach the model whole."""
        return (self.concatenate_size or self.context) if self.second_pass or self.concatenate != "none" else 0

    @property
    def target_context(self) -> int:
        return self.source_context if self.second_pass or self.concatenate == "both" else 0

    @property
    def window_context(self) -> int:
        """The earlier sentences that have any influence, be it through the resolver."""
        return self.resolver_context if self.needs_clusters else self.source_context

    def as_flags(self) -> dict[Flag, Any]:
        """The value of every flag that would give these options."""
        spelled_out = replace(self, concatenate_size=self.source_context if self.concatenate != "none" else None)
        values = {flag: getattr(spelled_out, flag.field) for flag in _OWN}
        values |= {flag: getattr(self.annotation or AnnotationOptions(), flag.field) for flag in _OF_ANNOTATION}
        return {flag: bool(value) if flag.unset is False else value for flag, value in values.items()}

    def contrary(self, given: Given) -> list[Flag]:
        own = self.as_flags()
        return [flag for flag, value in given.items() if value != own[flag]]

    def limited(self, source_positions: int, target_positions: int) -> InputOptions:
        return replace(
            self,
            max_source_positions=min(self.max_source_positions, source_positions),
            max_target_positions=min(self.max_target_positions, target_positions),
        )

    def in_effect(self) -> InputOptions:
        """Equal for options that make the same input of any text that is short enough."""
        return replace(
            self.limited(0, 0),
            context=self.window_context and self.context,
            resolver_context=self.window_context,
            concatenate_size=self.source_context,
            label_dim=self.label_dim if self.has_labels else 0,
            left_pad_source=True,
        )

    def _check_combination(self) -> None:
        if self.context > self.resolver_context:
            prepared = self.resolver_context
            raise InputError(
                f"--context-size must be from 0 to {prepared}, as the data was prepared; not {self.context}"
            )
        if (size := self.concatenate_size or 0) > self.context:
            raise InputError(f"--concatenate-size is {size}, but the context has {self.context} sentences")
        if self.annotate_current_only and self.input_labels:
            raise InputError(
                "--input-labels link the annotations of all sentences, so leave out --annotate-current-only"
            )
        if self.vector_dim and self.annotation is not None:
            raise InputError("--mention-vectors stand in place of --annotate; choose one")


_OWN = tuple(flags_of(InputOptions))
_OF_ANNOTATION = tuple(flags_of(AnnotationOptions, prefix="annotate_", needs="annotate"))
FLAGS = (*_OWN, *_OF_ANNOTATION)


def given_flags(cfg: Any) -> Given:
    """From a config that has an entry for each of `FLAGS`."""
    values: Given = {flag: str(getattr(cfg, flag.name)) if flag.choices else getattr(cfg, flag.name) for flag in FLAGS}
    given = {flag: value for flag, value in values.items() if value != flag.unset}
    for flag, value in given.items():
        if flag.unset is None:
            check_range(flag.name, value, flag.least)
        for needed in FLAGS:
            if needed.name in flag.needs.split() and needed not in given:
                raise InputError(f"{flag.spelled} needs {needed.spelled}")
    return given
