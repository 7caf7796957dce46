"""Replacing a function of fairseq, and telling our runs from those of its own tasks."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Original = Callable[..., Any]


def wrap(owner: Any, name: str, repair: Original) -> None:
    """Replace `owner.name` by `repair`, which gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original, updated=())
    def repaired(*args: Any, **kwargs: Any) -> Any:
        return repair(original, *args, **kwargs)

    setattr(owner, name, repaired)


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Within the block, `owner.name` is `value`."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def is_command() -> bool:
    """Whether one of fairseq's commands is running, and not a user's own script."""
    return Path(sys.argv[0]).name.startswith("fairseq-")


def is_ours(kind: type) -> bool:
    """Whether a class is ours, or derives from one of ours."""
    return any(base.__module__.startswith("fairseq_coref.") for base in kind.__mro__)
