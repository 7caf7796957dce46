"""What a score depends on, besides the two files."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Literal, get_args, get_type_hints

from fairseq_coref import __version__
from fairseq_coref.documents import Document
from fairseq_coref.errors import InputError


@dataclass(frozen=True)
class Settings:
    """How a response is compared with a key. The defaults are those of the CoNLL-2012 reference scorer.

    Attributes:
        match: A response mention stands for a key mention if it has the same words (`exact`), lies within it and covers
            its head (`partial`), or has the same head (`head`).
        singletons: Whether entities of one mention count, in key and response alike.
        zeros: Mentions headed by an empty node are paired by their dependencies first (`dependent`), by their place
            alone (`linear`), or left out (`drop`).
        missing_heads: A mention that states no head is headed by its highest word in the dependency tree (`tree`), or
            by its first word as in the CorefUD scorer (`first`). A response without a tree borrows the key's. Under
            `tree`, a key with neither heads nor a tree makes the first word the head on both sides; one with heads
            alone lends them to the response's mentions of the same words.
        blanc: BLANC leaves out a kind of link that the key lacks (`conll`), or one that both sides lack (`corefud`).
    """

    match: Literal["exact", "partial", "head"] = "exact"
    singletons: Literal["keep", "drop"] = "keep"
    zeros: Literal["dependent", "linear", "drop"] = "linear"
    missing_heads: Literal["first", "tree"] = "tree"
    blanc: Literal["conll", "corefud"] = "conll"

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value not in CHOICES[name]:
                raise InputError(f"{name} must be one of {', '.join(CHOICES[name])}, not {value!r}")

    @classmethod
    def official(cls, key: Document) -> Settings:
        """The defaults of the official scorer for the format that `key` was read from, but for `missing_heads`."""
        if key.source is not None and key.source.format == "conllu":
            return cls(match="head", singletons="drop", zeros="dependent", blanc="corefud")
        return cls()

    @property
    def signature(self) -> str:
        """One line to print beside a score, so that others can reproduce it."""
        parts = {**asdict(self), "version": __version__}
        return "|".join(f"{name.replace('_', '-')}:{value}" for name, value in parts.items())


CHOICES = {name: get_args(kind) for name, kind in get_type_hints(Settings).items()}
